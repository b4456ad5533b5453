//! A run's page as one HTML file that loads nothing.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::assets;
use super::run_view::{Known, RunView};
use crate::scheduler::RunId;
use crate::store::{Store, StoreError};

const START: &str = "report.js";
/// What comes before the name of a module in every `import`.
const IMPORT: &str = r#" from "./"#;

pub(crate) async fn report(store: &Store, run: RunId) -> Result<String, StoreError> {
    let view = RunView::read(store, run, &Known::default()).await?;
    let title = escape(&view.status.name);
    let tune = view.detail.as_ref().and_then(|detail| detail.tune.as_ref());
    let values = tune.and_then(|tune| tune.exports.first()).map(|(_, text)| escape(text)).unwrap_or_default();
    // Without a `<`, no text can end the element that holds the data.
    let data = serde_json::to_string(&view).expect("a view is plain data").replace('<', "\\u003c");

    let import_map = json!({ "imports": modules() }).to_string();
    let start = module_address(assets::text(START));
    let style = [assets::text("base.css"), assets::text("style.css")].concat();
    let policy = format!(
        "default-src 'none'; script-src data: {}; style-src {}; img-src data:; base-uri 'none'; form-action 'none'",
        hash_source(&import_map),
        hash_source(&style)
    );
    let icon = STANDARD.encode(assets::text("icon.svg"));
    let version = env!("CARGO_PKG_VERSION");
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · opposition</title>
<link rel="icon" href="data:image/svg+xml;base64,{icon}">
<style>{style}</style>
<script type="importmap">{import_map}</script>
<script type="module" src="{start}"></script>
<main><noscript><h1>{title}</h1><p>The charts need JavaScript.</p><pre>{values}</pre></noscript></main>
<footer>A report by opposition {version}. It does not update.</footer>
<script type="application/json" id="run">{data}</script>
</html>
"#
    ))
}

/// The name and address of each module that the report imports, directly or through others.
fn modules() -> BTreeMap<&'static str, String> {
    let mut modules = BTreeMap::new();
    let mut unread = vec![START];
    while let Some(script) = unread.pop() {
        let imports = assets::text(script).split(IMPORT).skip(1).filter_map(|rest| Some(rest.split_once('"')?.0));
        // The other imports are of types, in comments.
        for name in imports.filter(|name| name.ends_with(".js")) {
            if modules.insert(name, module_address(assets::text(name))).is_none() {
                unread.push(name);
            }
        }
    }
    modules
}

/// A module inside an address has no folder, so it imports the others by their names in the import map.
fn module_address(script: &str) -> String {
    format!("data:text/javascript;base64,{}", STANDARD.encode(script.replace(IMPORT, r#" from ""#)))
}

fn hash_source(text: &str) -> String {
    format!("'sha256-{}'", STANDARD.encode(Sha256::digest(text)))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
