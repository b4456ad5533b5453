//! Players and limits, which the releases stored as the JSON of their protobuf messages.

use serde_json::{Value, json};

use super::{items, optional};

/// `terms` is the player's part of the spec's additions, and `core` the build that submitted the run.
pub(super) fn player(old: &Value, terms: &Value, core: &Value, run_limit: &Value) -> Option<Value> {
    Some(json!({
        "name": old["name"],
        "engine": engine(&old["engine"], terms, core)?,
        "options": items(&old["settings"]),
        "network": old["network"],
        "own_limit": Some(limit(&old["limit"])).filter(|own| own != run_limit),
        "nps": optional(&terms["nps"]),
    }))
}

fn engine(old: &Value, terms: &Value, core: &Value) -> Option<Value> {
    if let Some(builtin) = old.get("builtin") {
        return Some(json!({ "builtin": { "evaluator": builtin["evaluator"], "signature": core["signature"] } }));
    }
    if old.get("policy").is_some() {
        return Some(json!({ "policy": { "core": core } }));
    }
    let uci = old.get("uci")?;
    Some(json!({ "uci": {
        "source": source(&uci["source"], terms)?,
        "args": items(&terms["args"]),
        "restart": uci["restart"],
    } }))
}

fn source(old: &Value, terms: &Value) -> Option<Value> {
    if let Some(binary) = old.get("binary") {
        return Some(json!({ "binary": {
            "file": binary["file"],
            "path": binary["path"],
            "dir": optional(&terms["dir"]),
            "system": optional(&terms["system"]),
        } }));
    }
    let git = old.get("git")?;
    Some(json!({ "git": {
        "url": git["url"],
        "commit": git["revision"],
        "bench": optional(&git["bench"]),
        "dir": optional(&terms["dir"]),
        "make": items(&terms["make"]),
    } }))
}

pub(super) fn limit(old: &Value) -> Value {
    let clock = old.get("clock").filter(|clock| !clock.is_null()).map(|clock| {
        json!({ "base_ms": clock["base_ms"], "increment_ms": clock["increment_ms"], "moves": optional(&clock["moves"]) })
    });
    json!({
        "nodes": optional(&old["nodes"]),
        "depth": optional(&old["depth"]),
        "move_time_ms": optional(&old["move_time_ms"]),
        "clock": clock,
    })
}

/// Of a limit that has been rewritten.
pub(super) fn is_timed(limit: &Value) -> bool {
    !limit["clock"].is_null() || !limit["move_time_ms"].is_null()
}
