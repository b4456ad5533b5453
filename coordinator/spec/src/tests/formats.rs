//! Stored specs with every field set. A field that is renamed would be read as zero, and is then missing here.

use serde_json::Value;

use crate::Spec;
use crate::definition::{BuiltInNeed, Definition};

/// As the first release stores it.
const EVERY_FIELD: &str = include_str!("every-field.json");
const ADDITIONS: &str = include_str!("every-addition.json");

fn assert_reads_back_whole(stored: &Value) -> Definition {
    let definition = Definition::from_json(&stored.to_string()).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&definition.spec().to_json()).unwrap(), *stored);
    definition
}

fn every_field() -> Value {
    serde_json::from_str(EVERY_FIELD).unwrap()
}

#[test]
fn a_spec_of_the_first_release_reads_back_whole_and_needs_only_what_its_workers_offer() {
    let needs = assert_reads_back_whole(&every_field()).needs;
    assert_eq!((needs.arbiter, needs.features.len(), needs.built_in), (1, 0, BuiltInNeed::Nothing));

    for (engine, built_in) in [
        (serde_json::json!({ "builtin": { "evaluator": "moe" } }), BuiltInNeed::Engine { bench_nodes: 12_345 }),
        (serde_json::json!({ "policy": {} }), BuiltInNeed::SameBuild(Spec::from_json(EVERY_FIELD).unwrap().core)),
    ] {
        let mut stored = every_field();
        stored["rules"]["second"]["engine"] = engine;
        assert_eq!(assert_reads_back_whole(&stored).needs.built_in, built_in);
    }
}

#[test]
fn additions_read_back_whole_and_unknown_ones_are_refused() {
    let mut stored = every_field();
    stored["tuning"]["method"] = "guided".into();
    for (key, value) in [("start", 0.0), ("min", 0.0), ("max", 1.0)] {
        stored["tuning"]["parameters"][0][key] = value.into();
    }
    stored["additions"] = serde_json::from_str(ADDITIONS).unwrap();
    let needs = assert_reads_back_whole(&stored).needs;
    assert_eq!(
        needs.features,
        ["bench-clocks", "choices", "cpu:avx2", "engine-setup", "system:windows", "pair-limits"]
    );

    for place in ["/additions", "/additions/terms", "/additions/terms/first", "/additions/rungs/0"] {
        let mut newer = stored.clone();
        newer.pointer_mut(place).unwrap()["later"] = 1.into();
        assert!(Spec::from_json(&newer.to_string()).is_err(), "{place}");
    }
    stored["additions"]["format"] = 3.into();
    assert!(Spec::from_json(&stored.to_string()).unwrap_err().to_string().contains("upgrade"));
}
