//! The JSON routes. Scripts may rely on them too, so routes and keys are only added.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use opposition_proto::steer_request::Action;
use opposition_proto::{EditRequest, FindRunsRequest};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard};
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::compression::predicate::SizeAbove;

use super::queue_view::{Filter, QueueView};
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
    /// Pages read one at a time, so that however many are open, the scheduler waits for one query at most.
    turn: Mutex<()>,
}

type Shared = State<Arc<Api>>;

pub(super) fn router(endpoint: Endpoint) -> Router {
    Router::new()
        .route("/access", get(access))
        .route("/branches", get(list_branches))
        .route("/pools", get(list_pools))
        .route("/pools/{pool}", get(show_pool))
        .route("/projects", get(list_projects))
        .route("/queue", get(show_queue))
        .route("/tests", post(test_branch))
        .route("/runs", get(list_runs).post(submit))
        .route("/runs/{run}", get(show_run))
        .route("/runs/{run}/edit", post(edit))
        .route("/runs/{run}/logs", get(show_logs))
        .route("/runs/{run}/report", get(download_report))
        .route("/runs/{run}/rerun", post(rerun))
        .route("/runs/{run}/steer", post(steer))
        .route("/workers", get(list_workers))
        .layer(
            CompressionLayer::new()
                .quality(CompressionLevel::Fastest)
                .compress_when(SizeAbove::new(COMPRESSED_FROM_BYTES)),
        )
        .with_state(Arc::new(Api { endpoint, turn: Mutex::new(()) }))
}

impl Api {
    /// The store, and the turn to read it.
    async fn reader(&self, headers: &HeaderMap) -> Answer<(&Store, MutexGuard<'_, ()>)> {
        let store = self.endpoint.app.reader(&caller(&self.endpoint, headers)?)?;
        Ok((store, self.turn.lock().await))
    }
}

/// Never refuses, since a browser logs each refusal as an error.
async fn access(State(api): Shared, headers: HeaderMap) -> Json<Value> {
    let reader = caller(&api.endpoint, &headers).ok().filter(|caller| caller.require(Role::Reader).is_ok());
    let user = reader.as_ref().and_then(|caller| caller.user.as_deref());
    Json(json!({ "role": reader.as_ref().map(|caller| caller.role.to_string()), "user": user }))
}

#[derive(Deserialize)]
struct Search {
    user: Option<String>,
    search: Option<String>,
    verdict: Option<String>,
    since: Option<String>,
    limit: Option<u32>,
}

async fn list_runs(State(api): Shared, Query(search): Query<Search>, headers: HeaderMap) -> Answer {
    let Search { user, search, verdict, since, limit } = search;
    let (store, turn) = api.reader(&headers).await?;
    let list = store.find_runs(&FindRunsRequest { user, search, verdict, since, limit, ..Default::default() }).await?;
    let oldest = RunId(list.runs.last().map_or(0, |oldest| oldest.run));
    let gains = store.latest_progress_matches(oldest).await?;
    drop(turn);
    let mut answer = list.to_json();
    answer["gains"] = json!(gains);
    Ok(Json(answer).into_response())
}

async fn show_queue(State(api): Shared, Query(filter): Query<Filter>, headers: HeaderMap) -> Answer {
    let (store, turn) = api.reader(&headers).await?;
    let view = QueueView::read(store, filter).await?;
    drop(turn);
    Ok(Json(view).into_response())
}

async fn list_pools(State(api): Shared, headers: HeaderMap) -> Answer<Json<Value>> {
    let (store, turn) = api.reader(&headers).await?;
    let pools = store.open_pools().await?;
    drop(turn);
    Ok(Json(json!({ "pools": pools })))
}

async fn show_pool(State(api): Shared, Path(pool): Path<u64>, headers: HeaderMap) -> Answer {
    let (store, turn) = api.reader(&headers).await?;
    let pool = store.pool_status(pool).await?;
    drop(turn);
    Ok(Json(pool).into_response())
}

async fn show_logs(State(api): Shared, Path(run): Path<u64>, headers: HeaderMap) -> Answer {
    let (store, turn) = api.reader(&headers).await?;
    let logs = store.logs(RunId(run)).await?;
    drop(turn);
    Ok(Json(logs).into_response())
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
    let (run, warnings) = api.endpoint.app.submit_typed(&caller, submission.key, &submission.spec).await?;
    Ok(Json(json!({ "run": run.0, "warnings": warnings })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rerun {
    /// As in a [`Submission`].
    key: u64,
}

async fn rerun(
    State(api): Shared,
    Path(run): Path<u64>,
    headers: HeaderMap,
    Json(rerun): Json<Rerun>,
) -> Answer<Json<Value>> {
    let (run, warnings) = api.endpoint.app.rerun(&caller(&api.endpoint, &headers)?, rerun.key, RunId(run)).await?;
    Ok(Json(json!({ "run": run.0, "warnings": warnings })))
}

/// What is left out stays as it is.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    name: Option<String>,
    note: Option<String>,
    priority: Option<i32>,
}

async fn edit(
    State(api): Shared,
    Path(run): Path<u64>,
    headers: HeaderMap,
    Json(edit): Json<Edit>,
) -> Answer<Json<Value>> {
    let Edit { name, note, priority } = edit;
    api.endpoint.app.edit(&caller(&api.endpoint, &headers)?, &EditRequest { run, name, note, priority }).await?;
    Ok(Json(json!({ "run": run })))
}

async fn list_projects(State(api): Shared, headers: HeaderMap) -> Answer {
    Ok(Json(api.endpoint.app.projects(&caller(&api.endpoint, &headers)?).await?).into_response())
}

#[derive(Deserialize)]
struct OfProject {
    project: String,
}

async fn list_branches(State(api): Shared, Query(of): Query<OfProject>, headers: HeaderMap) -> Answer<Json<Value>> {
    let branches = api.endpoint.app.branches(&caller(&api.endpoint, &headers)?, &of.project).await?;
    Ok(Json(json!({ "branches": branches })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BranchTest {
    /// As in a [`Submission`].
    key: u64,
    project: String,
    branch: String,
    #[serde(default)]
    stages: Vec<String>,
    /// It shares no games.
    #[serde(default)]
    alone: bool,
}

async fn test_branch(State(api): Shared, headers: HeaderMap, Json(test): Json<BranchTest>) -> Answer<Json<Value>> {
    let caller = caller(&api.endpoint, &headers)?;
    let (run, warnings) =
        api.endpoint.app.test_branch(&caller, test.key, &test.project, test.branch, test.stages, test.alone).await?;
    Ok(Json(json!({ "run": run.0, "warnings": warnings })))
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Steering {
    Pause,
    Resume,
    Stop,
    Finish,
}

async fn steer(
    State(api): Shared,
    Path(run): Path<u64>,
    headers: HeaderMap,
    Json(steering): Json<Steering>,
) -> Answer<Json<Value>> {
    let (app, caller, id) = (&api.endpoint.app, caller(&api.endpoint, &headers)?, RunId(run));
    match steering {
        Steering::Pause => app.steer(&caller, id, Action::Pause, None).await?,
        Steering::Resume => app.steer(&caller, id, Action::Resume, None).await?,
        Steering::Stop => app.steer(&caller, id, Action::Stop, None).await?,
        Steering::Finish => app.finish(&caller, id).await?,
    }
    Ok(Json(json!({ "run": run })))
}
