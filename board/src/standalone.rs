//! The board without a coordinator.

use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::from_fn;
use axum::response::Redirect;
use axum::routing::get;
use opposition_core::policy::Network;
use opposition_site::{HostNames, Refusal, protect};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

use crate::host::Host;
use crate::{Engine, GamesPage, Runs};

/// A run's engine. Runs are not for every account of the machine, so a board that has one needs a token.
pub struct TunedEngine {
    /// The run's number.
    pub run: u64,
    /// With the values that the run has reached.
    pub engine: Engine,
    /// What every request must show.
    pub token: String,
}

/// Serves the board alone, to this machine only.
pub async fn serve(listener: TcpListener, network: Network, tuned: Option<TunedEngine>) -> std::io::Result<()> {
    let router = crate::routes::with_host(Host::new(Some(network)), GivenRun(tuned))
        .route("/", get(async || Redirect::to("board/")))
        .layer(from_fn(|request, next| protect(HostNames::Loopback, request, next)));
    axum::serve(listener, router).await
}

/// The run that the board was started with, if any.
struct GivenRun(Option<TunedEngine>);

impl Runs for GivenRun {
    fn has_pages(&self) -> bool {
        false
    }

    fn admit(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let Some(tuned) = &self.0 else { return Ok(()) };
        // The time that comparing hashes takes says nothing about the token.
        let shown = headers.get(AUTHORIZATION).map(Sha256::digest);
        if shown == Some(Sha256::digest(format!("Bearer {}", tuned.token))) {
            return Ok(());
        }
        Err(Refusal::new(
            StatusCode::FORBIDDEN,
            "this board has a run's engine; open the address that `opposition play` printed",
        ))
    }

    async fn tunes(&self) -> Result<Vec<(u64, String)>, Refusal> {
        Ok(self.0.iter().map(|tuned| (tuned.run, String::new())).collect())
    }

    async fn engine(&self, run: u64) -> Result<Engine, Refusal> {
        match &self.0 {
            Some(tuned) if tuned.run == run => Ok(tuned.engine.clone()),
            _ => Err(no_runs()),
        }
    }

    async fn games(&self, _: u64, _: u64) -> Result<GamesPage, Refusal> {
        Err(no_runs())
    }
}

fn no_runs() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "this board has no runs; open a coordinator's board")
}
