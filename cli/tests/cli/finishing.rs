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

#[test]
fn tuned_values_reach_the_source() {
    let place = Place::new();
    place.write("spsa.txt", PIECES);
    let tuned = place.json("tune --params spsa.txt --games 1000 --seed 1 --verify 20 --nodes 30");
    assert_eq!(place.json("export 1 --at 0")["values"], tuned["start"]);
    assert_ne!(tuned["values"]["rook"], tuned["start"]["rook"]);

    let source = "// rook = 1\r\nconstexpr int rook = 100;  // caf\u{e9}\r\nint knight = 100;\r\nint knight = 200;\r\n";
    place.write("values.h", source);
    let expected = json!({ "changed": ["rook"], "unchanged": [], "not_found": ["bishop"], "ambiguous": ["knight"] });
    assert_eq!(place.json("apply 1 values.h --dry-run"), expected);
    assert_eq!(place.read("values.h"), source);
    assert_eq!(place.json("apply 1 values.h"), expected);
    let rook = format!("rook = {};", tuned["values"]["rook"]);
    assert_eq!(place.read("values.h"), source.replace("rook = 100;", &rook));
}
