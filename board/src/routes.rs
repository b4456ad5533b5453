//! The routes under `/board/`.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use include_dir::{Dir, include_dir};
use opposition_site::Assets;
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::game::Line;
use crate::host::Host;
use crate::request::{Answer, Body};
use crate::{GamesPage, Runs, game, import, predictor};

const MAX_REQUEST_BYTES: usize = 2 << 20;

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/page");

type WithRuns<R> = State<(Arc<Host>, Arc<R>)>;

/// The board at `/board/`, with the built-in predictor. Put [`protect`](opposition_site::protect) around it.
pub fn router(runs: impl Runs) -> Router {
    with_host(Host::new(None), runs)
}

pub(crate) fn with_host<R: Runs>(host: Arc<Host>, runs: R) -> Router {
    let runs = Arc::new(runs);
    let about_runs = Router::new()
        .route("/setup", get(setup::<R>))
        .route("/search", post(search::<R>))
        .route("/games", post(games::<R>))
        .with_state((host.clone(), runs.clone()));
    let api = Router::new()
        .route("/game", post(game::describe))
        .route("/import", post(import::import))
        .route("/predict", post(predictor::predict))
        .route("/teach", post(predictor::teach))
        .route("/network", post(predictor::download))
        .with_state(host)
        .merge(about_runs)
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .route_layer(from_fn_with_state(runs, admit::<R>));
    Assets::new(&PAGE)
        .router("/board/", "/board")
        .route("/board", get(async || Redirect::permanent("board/")))
        .nest("/board/api", api)
}

async fn admit<R: Runs>(State(runs): State<Arc<R>>, request: Request, next: Next) -> Answer<Response> {
    runs.admit(request.headers())?;
    Ok(next.run(request).await)
}

async fn setup<R: Runs>(State((host, runs)): WithRuns<R>) -> Answer {
    let tunes: Vec<_> = runs.tunes().await?.iter().map(|(run, name)| json!({ "run": run, "name": name })).collect();
    // The page keeps its lessons under this name, since they fit only one network.
    let network = host.compute(|host| Ok(hex::encode(Sha256::digest(host.network().to_bytes())))).await?;
    Ok(Json(json!({ "coordinator": runs.has_pages(), "runs": tunes, "network": network })))
}

#[derive(Deserialize)]
struct SearchRequest {
    line: Line,
    nodes: u64,
    /// The run whose values the engine has.
    run: Option<u64>,
}

async fn search<R: Runs>(State((host, runs)): WithRuns<R>, Body(request): Body<SearchRequest>) -> Answer {
    let tuned = match request.run {
        Some(run) => Some(runs.engine(run).await?),
        None => None,
    };
    host.compute(move |_| {
        let game = request.line.replay()?;
        Ok(Json(tuned.unwrap_or_default().think(&game, request.nodes)))
    })
    .await
}

#[derive(Deserialize)]
struct GamesRequest {
    run: u64,
    /// The first pair wanted.
    from: u64,
}

async fn games<R: Runs>(State((_, runs)): WithRuns<R>, Body(request): Body<GamesRequest>) -> Answer<Json<GamesPage>> {
    runs.games(request.run, request.from).await.map(Json)
}
