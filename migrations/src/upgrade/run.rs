//! A spec of format 1, with its additions and its provenance, becomes a run of format 2.

use serde_json::{Value, json};

use super::player::{is_timed, limit, player};
use super::{items, optional};

/// Parameters of the built-in engine that were on by default, and are gone.
const RETIRED_SWITCHES: [&str; 3] = ["history_threats", "quiescence_trusts_table", "table_keeps_evaluations"];

pub(super) fn of_spec(spec: &Value) -> Option<Value> {
    if spec["format"] != 1 {
        return None;
    }
    let (rules, terms) = (&spec["rules"], &spec["additions"]["terms"]);
    let run_limit = limit(&rules["first"]["limit"]);
    let core = core(spec)?;
    let player_on = |side: &str| player(&rules[side], &terms[side], &core, &run_limit);
    let players = [player_on("first")?, player_on("second")?];
    let adjudication = &rules["adjudication"];
    Some(json!({
        "format": 2,
        "name": spec["name"],
        "seed": spec["seed"],
        "priority": spec["priority"],
        "games": spec["games"],
        "players": players,
        "limit": run_limit,
        "rules": {
            "adjudication": {
                "resign": adjudication["resign"],
                "draw": adjudication["draw"],
                "syzygy_pieces": optional(&adjudication["syzygy_pieces"]),
            },
            "chess960": rules["chess960"],
            "time_margin_ms": rules["time_margin_ms"],
            "reference_nps": optional(&rules["reference_nps"]),
            "cpu_features": items(&terms["cpu_features"]),
        },
        "arbiter_version": arbiter_version(spec),
        "openings": openings(spec),
        "deterministic": spec["deterministic"],
        "keep_all_games": spec["keep_all_games"],
        "kind": kind(spec)?,
        "origin": origin(spec)?,
    }))
}

/// With one of the retired switches off, the built-in engine is another than its signature says, so it gets none.
fn core(spec: &Value) -> Option<Value> {
    let rules = &spec["rules"];
    let settings = ["first", "second"].into_iter().flat_map(|side| items(&rules[side]["settings"]));
    let mut may_be_off = settings.filter(|setting| setting["value"] != "1").chain(items(&rules["tuned"]));
    let is_another_engine = may_be_off.any(|setting| RETIRED_SWITCHES.iter().any(|name| setting["name"] == *name));
    let signature = if is_another_engine { &json!(0) } else { spec["core"].get("bench_nodes")? };
    Some(json!({ "version": spec["core"]["version"], "signature": signature }))
}

/// Arbiter 2 changed clocks, what UCI engines are sent, and two-sided resignation. Other games are the same under both.
fn arbiter_version(spec: &Value) -> u64 {
    let rules = &spec["rules"];
    let meets_a_change = |player: &Value| player["engine"].get("uci").is_some() || is_timed(&limit(&player["limit"]));
    let would_differ = meets_a_change(&rules["first"])
        || meets_a_change(&rules["second"])
        || rules["adjudication"]["resign"]["two_sided"] == true;
    if spec["additions"]["terms"]["arbiter"] == 2 || !would_differ { 2 } else { 1 }
}

fn openings(spec: &Value) -> Value {
    let book = &spec["book"];
    if book.is_null() {
        return json!("generated");
    }
    json!({ "book": {
        "file": book["file"],
        "positions": book["positions"],
        "reserved": book["reserved"],
        "avoided": spec["additions"]["tuned_on_before"],
    } })
}

fn kind(spec: &Value) -> Option<Value> {
    Some(if !spec["tuning"].is_null() {
        json!({ "tune": tune(spec)? })
    } else if spec["is_self_play"] == true {
        let data_format = spec["provenance"]["data_format"].as_str().unwrap_or("records");
        json!({ "self_play": { "data_format": data_format } })
    } else {
        json!({ "match": { "sprt": spec["sprt"] } })
    })
}

fn tune(spec: &Value) -> Option<Value> {
    let (tuning, additions) = (&spec["tuning"], &spec["additions"]);
    let further_verifications: Vec<Value> = items(&additions["further_verifications"])
        .iter()
        .map(|further| json!({ "limit": limit(&further["limit"]), "games": further["games"], "cost": further["cost"] }))
        .collect();
    Some(json!({
        "method": tuning["method"],
        // Even SPSA differs between the two: the second revision rounds the real values of an answer.
        "optimiser_version": if additions["is_revised"] == true { 2 } else { 1 },
        "parameters": parameters(tuning, additions)?,
        "window": tuning["window"],
        "search": search(items(&additions["rungs"])),
        "progress_pairs": tuning["progress_pairs"],
        "verify_games": tuning["verify_games"],
        "sprt": spec["sprt"],
        "further_verifications": further_verifications,
        "from": tuning["from"],
    }))
}

/// Scales were listed by the parameter's place, and the words of a choice by its name.
fn parameters(tuning: &Value, additions: &Value) -> Option<Vec<Value>> {
    let choices = items(&additions["terms"]["choices"]);
    let tunable = |(place, old): (usize, &Value)| {
        let mut tunable = old.as_object()?.clone();
        if let Some(scale) = additions["scales"].get(place) {
            tunable.insert("scale".to_owned(), scale.clone());
        }
        if let Some(choice) = choices.iter().find(|choice| choice["name"] == old["name"]) {
            tunable.insert("words".to_owned(), choice["words"].clone());
        }
        Some(tunable.into())
    };
    tuning["parameters"].as_array()?.iter().enumerate().map(tunable).collect()
}

/// The first rung was the run's own limit once more.
fn search(rungs: &[Value]) -> Value {
    let Some((_, cheaper)) = rungs.split_first() else { return json!("at_one_limit") };
    let rung = |old: &Value| json!({ "limit": limit(&old["limit"]), "ratio": old["ratio"] });
    json!({ "ladder": { "cheaper_rungs": cheaper.iter().map(rung).collect::<Vec<_>>() } })
}

fn origin(spec: &Value) -> Option<Value> {
    let mut origin = spec["provenance"].as_object().cloned().unwrap_or_default();
    origin.remove("data_format");
    origin.insert("version".to_owned(), spec["core"].get("version")?.clone());
    Some(origin.into())
}
