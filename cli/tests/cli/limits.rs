//! Tunes at more than one limit, and claims that name theirs.

use serde_json::{Value, json};

use crate::misbehaving::engine;
use crate::support::*;

fn limits_of(list: &Value) -> Vec<(&str, u64)> {
    list.as_array().unwrap().iter().map(|of| (of["limit"].as_str().unwrap(), of["games"].as_u64().unwrap())).collect()
}

#[test]
fn a_uci_engines_tune_is_checked_at_more_nodes_and_every_claim_names_its_limit() {
    let (place, engine) = (Place::new(), engine().display());
    let _holder = place.coordinator("");
    place.write("spsa.txt", "Knight, 320, 100, 900");
    let tune = format!("tune --engine '{engine}' --params spsa.txt --nodes 50 --games 100 --verify 20 --seed 1");
    let tuned = place.json(&format!("{tune} --engine-log uci.log"));
    assert_eq!(limits_of(&tuned["verifications"]), [("N=50", 20), ("N=400", 20)]);
    assert_eq!((&tuned["limit"], &tuned["verifications"][0]["elo"]), (&json!("N=50"), &tuned["verification"]["elo"]));
    assert!(place.read("uci.log").contains("go nodes 400") && place.read("uci.log").contains("bestmove"));

    let text = place.text("status 1");
    assert!(text.contains("fresh openings at N=50: ") && text.contains("fresh openings at N=400: "), "{text}");
    assert!(text.contains(tuned["conclusion"].as_str().unwrap()), "{text}");
    let in_sql = place.sql(
        "select (select json_agg(json_build_array(game_limit, games, elo) order by game_limit desc) from run_ratings),
                (select json_agg(distinct phase || ' ' || game_limit) from game_pairs)",
    );
    let elo = |index: usize| &tuned["verifications"][index]["elo"];
    assert_eq!(in_sql[0][0][1][2].as_f64(), elo(1).as_f64());
    assert_eq!(in_sql[0][1], json!(["tune N=50", "verify N=50", "verify-at N=400"]));

    let unchecked = place.json(&format!("{tune} --verify-at none"));
    assert_eq!((limits_of(&unchecked["verifications"]), &unchecked["values"]), (vec![("N=50", 20)], &tuned["values"]));
}

#[test]
fn the_usual_check_of_a_tune_that_is_finished_early_is_sized_for_the_games_played() {
    let (place, engine) = (Place::new(), engine().display());
    let _holder = place.coordinator("");
    place.write("spsa.txt", "Knight");
    let options = "--params spsa.txt --nodes 20 --games 10000000 --window 25 --verify 20 --threads 1";
    let tune = place.spawn(&format!("tune --engine '{engine}' {options}"));
    wait_until("it has played", || place.games(1) > 0);
    place.text("finish 1");
    assert_eq!(tune.wait().0, Some(0));
    let tuned = place.json("status 1");
    let check = tuned["verifications"][1]["games"].as_u64().unwrap();
    assert!((20..=tuned["games"].as_u64().unwrap().max(1600) / 80).contains(&check), "{tuned}");
}

#[test]
fn values_that_are_weaker_than_the_engines_defaults_are_a_loss_whatever_their_start() {
    let (place, engine) = (Place::new(), engine().display());
    let _holder = place.coordinator("");
    place.write("spsa.txt", "Knight, 900, 850, 900\nBishop Value, 900, 850, 900");
    let options = "--params spsa.txt --nodes 50 --games 50 --verify 80 --verify-at none --seed 1";
    let tuned = place.json(&format!("tune --engine '{engine}' {options}"));
    assert_eq!(
        (limits_of(&tuned["verifications"]), &tuned["against_defaults"]["games"]),
        (vec![("N=50", 80)], &json!(80))
    );
    assert!(tuned["conclusion"].as_str().unwrap().contains("weaker than the engine's defaults"), "{tuned}");
    assert_eq!(place.sql("select against_defaults from run_ratings order by 1"), json!([[false], [true]]));

    place.write("pieces.h", "int knight = 320, bishopValue = 330;");
    assert!(place.exits(2, "apply 1 pieces.h").1.contains("give --force"));
    assert_eq!(place.json("apply 1 pieces.h --force")["changed"], json!(["Knight", "Bishop Value"]));
}

#[test]
fn a_tune_for_a_target_shows_its_rungs_and_repeats_after_a_kill() {
    const TUNE: &str = "tune --preset eval --for N=400 --games 200 --verify 20 --seed 1";
    let place = Place::new();
    let tuned = place.json(&format!("{TUNE} --threads 3"));
    assert_eq!((&tuned["games"], limits_of(&tuned["verifications"])), (&json!(200), vec![("N=400", 20)]));
    let [(target, at_target), (cheaper, at_cheaper)] = limits_of(&tuned["rungs"])[..] else { panic!("{tuned}") };
    assert_eq!((target, cheaper, at_target + at_cheaper / 4), ("N=400", "N=100", 200));

    let running = place.spawn(&format!("{TUNE} --threads 1"));
    wait_until("the tune has the folder", || running.log().contains("tuning for N=400, with cheaper games at N=100"));
    wait_until("it has played", || place.games(2) > 0);
    drop(running);
    let _holder = place.coordinator("");
    let resumed = place.json("tune --resume 2");
    assert_eq!((&resumed["values"], &resumed["rungs"]), (&tuned["values"], &tuned["rungs"]));

    assert!(place.text("status 1").contains("the tuning time went: "));
    let in_sql = place.sql(
        "select (select sum(games) from run_rungs where run = 1),
                (select 2 * count(*) from game_pairs where run = 1 and phase = 'tune' and game_limit = 'N=100'),
                (select bool_or(origin = 'opposite' and rung = 1 and game_limit = 'N=100') from population),
                (select bool_or(rung = 1) from history_archive)",
    );
    assert_eq!(in_sql, json!([[at_target + at_cheaper, at_cheaper, true, true]]));
    assert_eq!(place.json("tune --resume 2 --games 250")["games"], 250);
    assert_eq!(place.json("tune --from 1 --preset eval --for N=400 --games 50 --verify 0")["start"], tuned["values"]);
}

#[test]
fn a_run_without_a_limit_says_so_first_and_a_budget_in_hours_becomes_games() {
    let place = Place::new();
    let _holder = place.coordinator("");
    let (_, err) = place.exits(0, "submit");
    assert!(err.starts_with("tuning at N=1000; verifying at N=1000"), "{err}");
    assert_eq!(place.json("submit --for 40+0.4 --hours 100")["run"], 2);
    let queued = place.json("status 2");
    assert_eq!((&queued["games_total"], &queued["waiting"]), (&json!(2250), &json!("waiting for a worker")));
    place.exits(2, "submit --for 40+0.4 --nodes 100");
}
