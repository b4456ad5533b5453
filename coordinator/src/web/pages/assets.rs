//! The files of `coordinator/pages/`, compiled in.

use axum::Router;
use include_dir::{Dir, include_dir};
use opposition_site::Assets;

static PAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/pages");
static ASSETS: Assets = Assets::new(&PAGES);

pub(super) fn router() -> Router {
    ASSETS.router("/", "/pages")
}

/// The contents of a file that the code or a script names.
pub(super) fn text(name: &str) -> &'static str {
    ASSETS.text(name).unwrap_or_else(|| panic!("the pages have no file {name}"))
}
