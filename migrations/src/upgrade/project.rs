//! A registered project of format 1 becomes one of format 3. No release wrote format 2.

use serde_json::{Value, json};

use super::run;

pub(super) fn of_format_1(project: &Value) -> Option<Value> {
    if project["format"] != 1 {
        return None;
    }
    let stages: Vec<Value> = project["stages"].as_array()?.iter().map(run::of_spec).collect::<Option<_>>()?;
    Some(json!({
        "format": 3,
        "name": project["name"],
        "url": project["url"],
        "base": project["base"],
        "file": "opposition.toml",
        "net": stages.first()?["origin"]["networks"][0],
        // Format 1 has 0 wherever no speed was stated, which would leave clocks unscaled.
        "needs_reference_nps": true,
        "usual_stages": project["usual_stages"],
        "stages": stages,
    }))
}
