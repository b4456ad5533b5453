//! The board without a coordinator.

use axum::http::{HeaderMap, StatusCode};
use axum::middleware::from_fn;
use axum::response::Redirect;
use axum::routing::get;
use opposition_core::policy::Network;
use tokio::net::TcpListener;

use crate::host::Host;
use crate::site::{HostNames, Refusal, protect};
use crate::{Engine, GamesPage, Runs};

/// Serves the board alone, to this machine only. `tuned` is a run's number and its engine.
pub async fn serve(listener: TcpListener, network: Network, tuned: Option<(u64, Engine)>) -> std::io::Result<()> {
    let router = crate::routes::with_host(Host::new(Some(network)), GivenRun(tuned))
        .route("/", get(async || Redirect::to("board/")))
        .layer(from_fn(|request, next| protect(HostNames::Loopback, request, next)));
    axum::serve(listener, router).await
}

/// The run that the board was started with, if any.
struct GivenRun(Option<(u64, Engine)>);

impl Runs for GivenRun {
    fn has_pages(&self) -> bool {
        false
    }

    fn admit(&self, _: &HeaderMap) -> Result<(), Refusal> {
        Ok(())
    }

    async fn tunes(&self) -> Result<Vec<(u64, String)>, Refusal> {
        Ok(self.0.iter().map(|(run, _)| (*run, String::new())).collect())
    }

    async fn engine(&self, run: u64) -> Result<Engine, Refusal> {
        match &self.0 {
            Some((given, engine)) if *given == run => Ok(engine.clone()),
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
