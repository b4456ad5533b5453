//! The JSON routes. Scripts may rely on them too, so routes and keys are only added.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use opposition_proto::Core;
use opposition_proto::steer_request::Action;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard};
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::compression::predicate::SizeAbove;

use super::report::report;
use super::run_view::{Known, RunView};
use crate::access::Role;
use crate::app::Endpoint;
use crate::scheduler::RunId;
use crate::store::Store;
use crate::web::guard::{Refusal, caller};

/// Smaller answers are not worth compressing.
const COMPRESSED_FROM_BYTES: u16 = 32 << 10;

type Answer<T = Response> = Result<T, Refusal>;

struct Api {
    endpoint: Endpoint,
    core: Core,
    /// Pages read one at a time, so that however many are open, the scheduler waits for one query at most.
    turn: Mutex<()>,
}

type Shared = State<Arc<Api>>;

pub(super) fn router(endpoint: Endpoint, core: Core) -> Router {
    Router::new()
        .route("/access", get(access))
        .route("/runs", get(list_runs).post(submit))
        .route("/runs/{run}", get(show_run))
        .route("/runs/{run}/report", get(download_report))
        .route("/runs/{run}/steer", post(steer))
        .route("/workers", get(list_workers))
        .layer(
            CompressionLayer::new()
                .quality(CompressionLevel::Fastest)
                .compress_when(SizeAbove::new(COMPRESSED_FROM_BYTES)),
        )
        .with_state(Arc::new(Api { endpoint, core, turn: Mutex::new(()) }))
}

impl Api {
    /// The store, and the turn to read it.
    async fn reader(&self, headers: &HeaderMap) -> Answer<(&Store, MutexGuard<'_, ()>)> {
        let store = self.endpoint.app.reader(caller(&self.endpoint, headers)?)?;
        Ok((store, self.turn.lock().await))
    }
}

/// Never refuses, since a browser logs each refusal as an error.
async fn access(State(api): Shared, headers: HeaderMap) -> Json<Value> {
    let reader = caller(&api.endpoint, &headers).ok().filter(|caller| caller.require(Role::Reader).is_ok());
    Json(json!({ "role": reader.map(|caller| caller.role.name()) }))
}

async fn list_runs(State(api): Shared, headers: HeaderMap) -> Answer {
    let (store, turn) = api.reader(&headers).await?;
    let list = store.summaries().await?;
    let gains = store.latest_gains(RunId(list.runs.last().map_or(0, |oldest| oldest.progress.run))).await?;
    drop(turn);
    Ok(Json(json!({ "runs": list.runs, "unlisted": list.unlisted, "gains": gains })).into_response())
}

async fn show_run(State(api): Shared, Path(run): Path<u64>, Query(known): Query<Known>, headers: HeaderMap) -> Answer {
    let (store, turn) = api.reader(&headers).await?;
    let view = RunView::read(store, RunId(run), &known).await?;
    drop(turn);
    Ok(Json(view).into_response())
}

async fn download_report(State(api): Shared, Path(run): Path<u64>, headers: HeaderMap) -> Answer {
    let (store, turn) = api.reader(&headers).await?;
    let page = report(store, RunId(run)).await?;
    drop(turn);
    Ok(([(CONTENT_TYPE, "application/octet-stream")], page).into_response())
}

async fn list_workers(State(api): Shared, headers: HeaderMap) -> Answer {
    let (store, turn) = api.reader(&headers).await?;
    let workers = store.worker_rows().await?;
    drop(turn);
    Ok(Json(workers).into_response())
}

#[derive(Deserialize)]
struct Submission {
    /// Random. The same key gives the same run, so a submission whose answer was lost can be sent again.
    key: u64,
    spec: String,
}

async fn submit(State(api): Shared, headers: HeaderMap, Json(submission): Json<Submission>) -> Answer<Json<Value>> {
    let caller = caller(&api.endpoint, &headers)?;
    let (run, warnings) = api.endpoint.app.submit_typed(caller, submission.key, &submission.spec, &api.core).await?;
    Ok(Json(json!({ "run": run.0, "warnings": warnings })))
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Steering {
    Pause,
    Resume,
    Stop,
}

async fn steer(
    State(api): Shared,
    Path(run): Path<u64>,
    headers: HeaderMap,
    Json(steering): Json<Steering>,
) -> Answer<Json<Value>> {
    let action = match steering {
        Steering::Pause => Action::Pause,
        Steering::Resume => Action::Resume,
        Steering::Stop => Action::Stop,
    };
    api.endpoint.app.steer(caller(&api.endpoint, &headers)?, RunId(run), action, None).await?;
    Ok(Json(json!({ "run": run })))
}
