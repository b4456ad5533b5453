//! A tune that is finished early, or carried on by another.

use serde_json::json;

use crate::fleet::let_a_liar_be_caught;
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
fn redo_ends_a_tune_where_finish_had_ended_it() {
    let host = Place::new();
    let coordinator = host.coordinator("");
    let client = Place::client_of(&coordinator);
    client.text("submit --games 1000000 --window 25 --verify 20 --nodes 30");
    let _workers = let_a_liar_be_caught(&coordinator, &client);
    client.text("finish 1");
    let tainted = client.json("status 1 --wait");
    assert_eq!(tainted["tainted_by"], json!(["liar"]));

    client.text("redo 1");
    let redone = client.json("status 1 --wait");
    assert_eq!((&redone["state"], &redone["tainted_by"]), (&json!("finished"), &json!([])));
    assert_eq!((&redone["games"], &redone["verification"]["games"]), (&tainted["games"], &json!(20)));
}

#[test]
fn a_tune_starts_from_a_paused_one_by_the_names_of_its_parameters() {
    let host = Place::new();
    let coordinator = host.coordinator("");
    let place = Place::client_of(&coordinator);
    place.write("first.txt", PIECES);
    place.text("submit --params first.txt --games 1000000 --window 25 --verify 0 --nodes 30 --optimiser spsa");
    let worker = place.spawn("worker --threads 1");
    wait_until("it has learnt something", || place.games(1) >= 400);
    place.text("pause 1");
    drop(worker);

    place.write("second.txt", "queen, 950, 100, 1500\nrook, 500, 100, 900\nknight, 900, 100, 900");
    place.text("submit --params second.txt --from 1 --games 50 --verify 0 --nodes 30");
    place.text("submit --params first.txt --from 1 --games 50 --verify 0 --nodes 30");
    let [mixed, same] = [2, 3].map(|run| place.json(&format!("status {run}"))["start"].clone());
    assert_eq!(mixed, json!({ "queen": 950, "rook": same["rook"], "knight": same["knight"] }));
    assert_ne!(same, place.json("status 1")["start"]);

    place.write("third.txt", "queen, 950, 100, 1500");
    assert!(place.exits(2, "submit --params third.txt --from 1").1.contains("other parameters"));
}
