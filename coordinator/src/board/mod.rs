//! The board page: play the predictor or the engine, teach the predictor, and replay a run's games.
//!
//! The server keeps nothing between requests. The page sends the whole game each time, and every move is checked.

mod assets;
mod engine;
mod game;
mod predictor;
mod replay;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
pub use engine::Engine;
use opposition_core::policy::Network;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tonic::Status;

use crate::access::Role;
use crate::app::Endpoint;
use crate::web::guard::{self, Refusal};

const MAX_REQUEST_BYTES: usize = 2 << 20;
/// Requests that compute take turns on one thread, so that the board never starves a coordinator.
const MAX_WAITING: usize = 16;

type Answer<T = Json<Value>> = Result<T, Refusal>;

struct Host {
    /// `None` is the built-in network, which is then unpacked only when someone plays it.
    network: Option<Network>,
    /// A run's engine, for a board without a coordinator.
    tuned: Option<(u64, Engine)>,
    endpoint: Option<Endpoint>,
    waiting: Semaphore,
    turn: Arc<Semaphore>,
}

impl Host {
    fn new(network: Option<Network>, tuned: Option<(u64, Engine)>, endpoint: Option<Endpoint>) -> Arc<Host> {
        Arc::new(Host {
            network,
            tuned,
            endpoint,
            waiting: Semaphore::new(MAX_WAITING),
            turn: Arc::new(Semaphore::new(1)),
        })
    }

    fn network(&self) -> &Network {
        self.network.as_ref().unwrap_or_else(|| Network::built_in())
    }

    /// Only readers get this far.
    fn store(&self) -> Result<&crate::store::Store, Status> {
        let no_runs = || Status::not_found("this board has no runs; open a coordinator's board");
        Ok(self.endpoint.as_ref().ok_or_else(no_runs)?.app.reader(crate::access::Caller { role: Role::Reader })?)
    }

    async fn compute<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Host) -> Result<T, Status> + Send + 'static,
    ) -> Answer<T> {
        let busy = || Status::unavailable("the board is busy; try again in a moment");
        let _place = self.waiting.try_acquire().map_err(|_| busy())?;
        let (turn, host) = (self.turn.clone().acquire_owned().await.map_err(|_| busy())?, self.clone());
        let outcome = tokio::task::spawn_blocking(move || {
            // The turn lasts as long as the work, even if the page has stopped waiting.
            let _turn = turn;
            work(&host)
        });
        Ok(outcome.await.map_err(|error| Status::internal(error.to_string()))??)
    }
}

/// The board of a coordinator, which puts its own guard around it.
pub(crate) fn router(endpoint: Endpoint) -> Router {
    routes(Host::new(None, None, Some(endpoint)))
}

/// Serves the board alone, to this machine only. `tuned` is a run's number and its engine.
pub async fn serve(listener: TcpListener, network: Network, tuned: Option<(u64, Engine)>) -> std::io::Result<()> {
    let protect = from_fn(|request: Request, next: Next| guard::protect_site(false, request, next));
    let router = routes(Host::new(Some(network), tuned, None)).route("/", get(async || Redirect::to("board/")));
    axum::serve(listener, router.layer(protect)).await
}

fn routes(host: Arc<Host>) -> Router {
    Router::new()
        .route("/board/api/setup", get(setup))
        .route("/board/api/game", post(game::describe))
        .route("/board/api/import", post(game::import))
        .route("/board/api/predict", post(predictor::predict))
        .route("/board/api/teach", post(predictor::teach))
        .route("/board/api/network", post(predictor::download))
        .route("/board/api/search", post(engine::search))
        .route("/board/api/games", post(replay::games))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .route_layer(from_fn_with_state(host.clone(), admit_readers))
        .with_state(host)
        .merge(assets::router())
}

async fn admit_readers(State(host): State<Arc<Host>>, request: Request, next: Next) -> Answer<Response> {
    if let Some(endpoint) = &host.endpoint {
        guard::caller(endpoint, request.headers())?.require(Role::Reader)?;
    }
    Ok(next.run(request).await)
}

async fn setup(State(host): State<Arc<Host>>) -> Answer {
    let runs: Vec<_> = match &host.endpoint {
        Some(_) => (host.store()?.summaries().await?.runs.into_iter().map(|run| run.progress))
            .filter(|run| run.optimiser.is_some())
            .map(|run| json!({ "run": run.run, "name": run.name }))
            .collect(),
        None => host.tuned.iter().map(|(run, _)| json!({ "run": run, "name": "" })).collect(),
    };
    // The page keeps its lessons under this name, since they fit only one network.
    let network = host.compute(|host| Ok(hex::encode(Sha256::digest(host.network().to_bytes())))).await?;
    Ok(Json(json!({ "coordinator": host.endpoint.is_some(), "runs": runs, "network": network })))
}

/// A JSON body, refused in the same form as everything else.
struct Body<T>(T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Answer<Self> {
        let Json(body) =
            Json::from_request(request, state).await.map_err(|why| Status::invalid_argument(why.body_text()))?;
        Ok(Body(body))
    }
}
