//! The dashboard: its files, the JSON that they ask for, and the report that holds both.

mod api;
mod assets;
mod diff;
mod queue_view;
mod report;
mod run_view;
mod situation;
mod tune_view;

use axum::Router;
pub(crate) use report::report;

use crate::app::Endpoint;

pub(super) fn router(endpoint: Endpoint) -> Router {
    assets::router().nest("/api", api::router(endpoint))
}
