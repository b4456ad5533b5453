//! A page's files, compiled in. They hold no data, so they need no token.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use include_dir::{Dir, File, include_dir};

static SHARED: Dir = include_dir!("$CARGO_MANIFEST_DIR/shared");

const INDEX: &str = "index.html";

/// A page's own folder and this crate's `shared/`, as if they were one. So any script imports `./dom.js`.
#[derive(Clone, Copy)]
pub struct Assets {
    own: &'static Dir<'static>,
}

impl Assets {
    /// `own` holds an `index.html`, and no name that `shared/` has too.
    pub const fn new(own: &'static Dir<'static>) -> Self {
        Self { own }
    }

    /// The contents of the file with this name.
    pub fn text(self, name: &str) -> Option<&'static str> {
        self.own.get_file(name).or_else(|| SHARED.get_file(name))?.contents_utf8()
    }

    /// Serves `index.html` at the path `index`, and the scripts, styles and images in the path `folder`.
    pub fn router(self, index: &str, folder: &str) -> Router {
        let mut router = Router::new();
        for file in self.own.files().chain(SHARED.files()) {
            let Some(kind) = content_type(file) else { continue };
            let name = file.path().to_string_lossy();
            let path = if name == INDEX { index.to_owned() } else { format!("{folder}/{name}") };
            router = router.route(&path, get(async move || ([(CONTENT_TYPE, kind)], file.contents())));
        }
        router
    }
}

/// `None` for a file that no browser needs, such as the types of the scripts.
fn content_type(file: &File) -> Option<&'static str> {
    match file.path().extension()?.to_str()? {
        "html" => Some("text/html; charset=utf-8"),
        "css" => Some("text/css; charset=utf-8"),
        "js" => Some("text/javascript; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}
