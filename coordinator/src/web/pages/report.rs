//! A run's page as one HTML file that loads nothing.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, json};
use sha2::{Digest, Sha256};

use super::assets::{ICON, RUN_SCRIPTS, STYLE};
use super::run_view::{Known, RunView};
use crate::scheduler::RunId;
use crate::store::{Store, StoreError};

const START: &str = include_str!("../../../pages/report.js");

pub(crate) async fn report(store: &Store, run: RunId) -> Result<String, StoreError> {
    let view = RunView::read(store, run, &Known::default()).await?;
    let title = escape(&view.progress.progress.name);
    let tune = view.detail.as_ref().and_then(|detail| detail.tune.as_ref());
    let values = tune.and_then(|tune| tune.exports.first()).map(|(_, text)| escape(text)).unwrap_or_default();
    // Without a `<`, no text can end the element that holds the data.
    let data = serde_json::to_string(&view).expect("a view is plain data").replace('<', "\\u003c");

    let modules: Map<_, _> =
        RUN_SCRIPTS.iter().map(|script| (script.name.to_owned(), module_address(script.text).into())).collect();
    let (import_map, start) = (json!({ "imports": modules }).to_string(), module_address(START));
    let policy = format!(
        "default-src 'none'; script-src data: {}; style-src {}; img-src data:; base-uri 'none'; form-action 'none'",
        hash_source(&import_map),
        hash_source(STYLE)
    );
    let (icon, version) = (STANDARD.encode(ICON), env!("CARGO_PKG_VERSION"));
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · opposition</title>
<link rel="icon" href="data:image/svg+xml;base64,{icon}">
<style>{STYLE}</style>
<script type="importmap">{import_map}</script>
<script type="module" src="{start}"></script>
<main><noscript><h1>{title}</h1><p>The charts need JavaScript.</p><pre>{values}</pre></noscript></main>
<footer>A report by opposition {version}. It does not update.</footer>
<script type="application/json" id="run">{data}</script>
</html>
"#
    ))
}

/// A module inside an address has no folder, so it imports the others by their names in the import map.
fn module_address(script: &str) -> String {
    format!("data:text/javascript;base64,{}", STANDARD.encode(script.replace(r#" from "./"#, r#" from ""#)))
}

fn hash_source(text: &str) -> String {
    format!("'sha256-{}'", STANDARD.encode(Sha256::digest(text)))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
