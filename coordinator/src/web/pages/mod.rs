//! The dashboard: its files, the JSON that they ask for, and the report that holds both.

mod api;
mod assets;
mod report;
mod run_view;

use axum::Router;
use opposition_proto::Core;
pub(crate) use report::report;

use crate::app::Endpoint;

pub(super) fn router(endpoint: Endpoint, core: Core) -> Router {
    assets::router().nest("/api", api::router(endpoint, core))
}
