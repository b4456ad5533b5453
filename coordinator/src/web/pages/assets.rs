//! The files of `coordinator/pages/`, compiled in. They hold no data, so they need no token.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

pub(super) struct Asset {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! assets {
    ($($name:literal),* $(,)?) => {
        [$(Asset { name: $name, text: include_str!(concat!("../../../pages/", $name)) }),*]
    };
}

/// The modules that show one run, live or in a report.
pub(super) const RUN_SCRIPTS: &[Asset] = &assets![
    "chart.js",
    "dom.js",
    "format.js",
    "match.js",
    "parameters.js",
    "population.js",
    "results.js",
    "run.js",
    "tune.js",
    "values.js",
    "widgets.js",
];
const LIVE_SCRIPTS: &[Asset] =
    &assets!["api.js", "app.js", "live-run.js", "runs.js", "sign-in.js", "submit.js", "workers.js"];

pub(super) const STYLE: &str =
    concat!(include_str!("../../../pages/base.css"), include_str!("../../../pages/style.css"));
pub(super) const ICON: &str = include_str!("../../../pages/icon.svg");
const INDEX: &str = include_str!("../../../pages/index.html");

pub(super) fn router() -> Router {
    let file = |kind: &'static str, text: &'static str| get(async move || ([(CONTENT_TYPE, kind)], text));
    let router = Router::new()
        .route("/", file("text/html; charset=utf-8", INDEX))
        .route("/pages/style.css", file("text/css; charset=utf-8", STYLE))
        .route("/pages/icon.svg", file("image/svg+xml", ICON));
    RUN_SCRIPTS.iter().chain(LIVE_SCRIPTS).fold(router, |router, script| {
        router.route(&format!("/pages/{}", script.name), file("text/javascript; charset=utf-8", script.text))
    })
}
