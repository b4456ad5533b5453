//! What the coordinator serves over HTTP.

pub(crate) mod guard;
mod pages;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use opposition_site::HostNames;
pub(crate) use pages::report;

use crate::app::Endpoint;
use crate::leader::Leadership;
use crate::metrics::Metrics;

pub(crate) fn router(endpoint: Endpoint, names: HostNames, metrics: Arc<Metrics>) -> Router {
    let guard = axum::middleware::from_fn_with_state((endpoint.clone(), names), guard::protect);
    let guarded = pages::router(endpoint.clone()).merge(crate::board::router(endpoint.clone())).layer(guard);
    // Probes and scrapers carry no token, and these show nothing of any run.
    Router::new()
        .route("/healthz", get(health))
        .route("/readyz", get(readiness))
        .route("/metrics", get(render_metrics).with_state(metrics))
        .with_state(endpoint)
        .merge(guarded)
}

async fn health() -> &'static str {
    "ok\n"
}

/// Only the leader is ready, so that a load balancer sends workers to it.
async fn readiness(State(endpoint): State<Endpoint>) -> impl IntoResponse {
    match *endpoint.app.leader().leadership.borrow() {
        Leadership::Leading => (StatusCode::OK, "leading\n"),
        Leadership::Standby => (StatusCode::SERVICE_UNAVAILABLE, "standing by\n"),
        Leadership::Starting | Leadership::CutOff => (StatusCode::SERVICE_UNAVAILABLE, "waiting for the database\n"),
    }
}

async fn render_metrics(State(metrics): State<Arc<Metrics>>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], metrics.render())
}
