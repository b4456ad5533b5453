//! From a tune to the engine's source.

use serde_json::json;

use crate::support::*;

const PIECES: &str = "knight, 100, 100, 900\nbishop, 100, 100, 900\nrook, 100, 100, 900";

#[test]
fn a_tune_is_finished_early_and_verified() {
    let place = Place::new();
    let _coordinator = place.coordinator("");
    place.write("spsa.txt", PIECES);
    let tune = place.spawn("tune --params spsa.txt --games 1000000 --window 25 --verify 20 --nodes 30 --threads 1");
    wait_until("it has learnt something", || place.games(1) >= 400);
    place.text("finish 1");
    assert_eq!(tune.wait().0, Some(0));
    let tuned = place.json("status 1");
    assert_eq!((&tuned["state"], &tuned["verification"]["games"]), (&json!("finished"), &json!(20)));
    assert!(tuned["games"].as_u64() < Some(1_000_000));
}
