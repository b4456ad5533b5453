//! A tune draws on the earlier ones of its engine.

use serde_json::{Value, json};

use crate::support::*;

const SHORT_TUNE: &str = "tune --params second.txt --games 50 --nodes 20 --verify 0";

#[test]
fn a_tune_draws_on_earlier_ones_and_its_spec_repeats_it_without_them() {
    let place = Place::new();
    let _holder = place.coordinator("");
    let _worker = place.spawn("worker --threads 1");
    place.write("first.txt", "knight, 320, 100, 900\nbishop, 330, 100, 900");
    place.write("second.txt", "rook, 500, 200, 900\nKnight, 300, 100, 700");
    let first = place.json("tune --params first.txt --games 1500 --nodes 20 --verify 0");
    assert_eq!(first["drew_on"], Value::Null);

    // The survey has played 54 pairs, which is enough for at least one of the two.
    let errors = first["parameters"].as_array().unwrap().iter().filter_map(|each| each["importance_error"].as_f64());
    let error = errors.reduce(f64::max).unwrap();
    let in_view = place.sql("select max(importance_error) from parameter_values");
    assert!((in_view[0][0].as_f64().unwrap() - error).abs() < 1e-6, "{in_view}");
    assert!(place.text("status 1").contains(&format!("± {error:.0}")));

    let second = place.json(SHORT_TUNE);
    assert_eq!((&second["drew_on"], &second["start"]["knight"]), (&json!([1]), &json!(300)));
    assert!(place.text("status 2").contains("earlier tunes had learnt: run 1"));

    let seeded = place.json(&format!("{SHORT_TUNE} --seed {}", second["seed"]));
    assert_eq!(seeded["drew_on"], Value::Null);
    assert_ne!(seeded["parameters"], second["parameters"]);
    assert_eq!(place.json(&format!("{SHORT_TUNE} --no-memory"))["drew_on"], Value::Null);
    let asked = place.json(&format!("{SHORT_TUNE} --memory --seed {}", second["seed"]));
    assert_eq!(asked["parameters"], second["parameters"]);

    let spec = place.text("export 2 --format spec");
    place.text("delete 1 --yes");
    place.write("again.toml", &spec);
    assert_eq!(place.json("tune again.toml")["parameters"], second["parameters"]);

    place.write("broken.toml", spec.replace("steepness_error = ", "steepness_error = -"));
    let (_, refusal) = place.exits(2, "tune broken.toml");
    assert!(refusal.contains("broken.toml:") && refusal.contains("the lesson of \"knight\""), "{refusal}");
}
