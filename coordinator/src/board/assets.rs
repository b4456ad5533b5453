//! The page's files, compiled in. They hold no data, so they need no token.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::response::Redirect;
use axum::routing::get;

macro_rules! assets {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("assets/", $name)))),*]
    };
}

const STYLE: &str = concat!(include_str!("../../pages/base.css"), include_str!("assets/style.css"));
const SCRIPTS: &[(&str, &str)] = assets![
    "api.js",
    "board.js",
    "controls.js",
    "dom.js",
    "insight.js",
    "lessons.js",
    "main.js",
    "panel.js",
    "pieces.js",
    "replay.js",
    "storage.js",
    "table.js"
];

pub(super) fn router() -> Router {
    let file = |kind: &'static str, text: &'static str| get(async move || ([(CONTENT_TYPE, kind)], text));
    let router = Router::new()
        .route("/board", get(async || Redirect::permanent("board/")))
        .route("/board/", file("text/html; charset=utf-8", include_str!("assets/index.html")))
        .route("/board/style.css", file("text/css; charset=utf-8", STYLE))
        .route("/board/icon.svg", file("image/svg+xml", include_str!("assets/icon.svg")));
    SCRIPTS.iter().fold(router, |router, (name, text)| {
        router.route(&format!("/board/{name}"), file("text/javascript; charset=utf-8", text))
    })
}
