//! What a test costs, settings for one of its sides, and round robins.

use opposition_model::Artefact;
use serde_json::{Value, json};

use crate::misbehaving::engine;
use crate::repository::{commit_all, git, of_both_sides, write_engine_with_bench};
use crate::support::*;

#[test]
fn an_sprt_without_counts_says_what_it_will_cost() {
    let place = Place::new();
    let forecasts = place.json("stats --sprt -5,0 --beta 0.1")["forecasts"].take();
    let at = |elo: f64| forecasts.as_array().unwrap().iter().find(|forecast| forecast["elo"] == elo).unwrap();
    let percent = |elo| (100.0 * at(elo)["chance_to_pass"].as_f64().unwrap()).round();
    assert_eq!([percent(-5.0), percent(0.0)], [5.0, 90.0]);
    assert!(at(-2.5)["games"].as_u64() > at(0.0)["games"].as_u64());
    assert!(place.text("stats --sprt 0,5").starts_with("true normalised Elo  games to expect"));
    place.exits(2, "stats");
}

#[test]
fn a_commit_meets_itself_with_another_network_other_options_and_another_limit() {
    let place = Place::new();
    write_engine_with_bench(&place, "echo $(shell cat $(EVALFILE)) nodes 1000 nps");
    let stage = |name| format!("[stage.{name}]\nnodes = 20\ngames = 2\nsprt = [0, 5]\noptions = {{ Hash = 2 }}\n");
    place.write("opposition.toml", format!("[engine]\nnet = 'own.nnue'\n{}{}", stage("short"), stage("long")));
    place.write("own.nnue", "111");
    commit_all(&place, "main", "Bench: 111");
    place.write("new.nnue", "222");
    place.write("ignored.nnue", "111 ");
    let _holder = place.coordinator("");

    let sides = "--net new.nnue --dev-option Hash=4 --base-tc N=30";
    let (out, err) = place.exits(0, &format!("test {sides} --sprt none --seed 1 --json"));
    assert!(!err.contains("its bench is"), "{err}");
    let test: Value = serde_json::from_str(&out).unwrap();
    let [new, own] = ["222", "111"].map(|network| Artefact::of(network.as_bytes()).sha256);
    let networks = json!([{ "name": "new.nnue", "sha256": new }, { "name": "own.nnue", "sha256": own }]);
    assert_eq!((of_both_sides(&test, "network"), of_both_sides(&test, "bench")), (networks, json!([222, 111])));
    let conditions =
        format!("Conf  | N=20 against N=30 Hash=4 Net=new.nnue ({new:.8}) against Hash=2 Net=own.nnue ({own:.8})\n");
    assert_eq!(test["block"].as_str().unwrap().matches(&conditions).count(), 2, "{}", test["block"]);
    assert!(place.text("status 2").contains(&format!("network own.nnue ({own:.8})")));

    assert!(place.exits(2, "test").1.contains("has no commit that main lacks"));
    assert!(place.exits(2, "test --net ignored.nnue").1.contains("ignores EVALFILE"));
}

#[test]
fn a_build_is_tried_once_for_all_stages_and_tests_that_set_it_up_alike() {
    let place = Place::new();
    let log = place.path("heard.log");
    let script =
        format!("[ \"$1\" = bench ] && exec echo 1 nodes 9 nps\ntee -a '{}' | '{}'", log.display(), engine().display());
    place.write_program("engine.sh", &script);
    place.write("Makefile", "all:\n\tcp engine.sh $(EXE)\n");
    place.write("opposition.toml", "[stage.a]\nnodes = 20\nsprt = [0, 5]\n[stage.b]\nnodes = 20\n");
    commit_all(&place, "main", "Bench: 1");
    git(&place, "tag old");
    let _holder = place.coordinator("");
    let queue = |options: &str| {
        place.write("heard.log", "");
        let (_, err) = place.exits(0, &format!("test --base old --detach {options}"));
        (place.read("heard.log").matches("go nodes").count(), err)
    };

    let (of_two_stages, first_remarks) = queue("");
    assert!(first_remarks.contains("a: by the change's true Elo, expect about 2"), "{first_remarks}");
    let (searches, remarks) = queue("");
    assert_eq!(searches, 0);
    assert!(remarks.contains("games are deterministic") && remarks.contains("searched alike"), "{remarks}");
    assert_eq!(queue("--stages b --option Hash=2").0, of_two_stages);
    assert!(of_two_stages > 0 && queue("--nodes 21").0 > 0);
    for _ in 0..2 {
        assert!(queue("--option Fault=stateful").1.contains("keeps state"));
    }
}

#[test]
fn a_round_robin_rates_each_player_and_can_be_resumed_with_its_games() {
    let place = Place::new();
    let _holder = place.coordinator("");
    let players = "builtin,nodes=10 builtin,nodes=300,name=strong builtin --nodes 60 --round-robin";
    let queued = place.json(&format!("match {players} --games 16 --seed 1 --detach"));
    assert_eq!(queued["runs"], json!([1, 2, 3]));
    let result = place.json("match --resume 2 --pgn games.pgn");
    let ratings = result["ratings"].as_array().unwrap();
    let column = |key: &str| ratings.iter().map(|rating| rating[key].clone()).collect::<Value>();
    assert_eq!(column("name"), json!(["strong", "builtin moe C", "builtin moe A"]));
    assert_eq!(column("games"), json!([32, 32, 32]));
    assert!(ratings.iter().all(|rating| rating["elo_error"].as_f64() > Some(0.0)));
    assert_eq!(place.read("games.pgn").matches("[White \"builtin moe C\"]").count(), 16);

    assert!(place.exits(2, &format!("match {players} --sprt 0,5")).1.contains("give --games"));
    let idle = "match builtin,option.rook=400 builtin,option.rook=450 --option rook=500 --round-robin";
    assert!(place.exits(2, idle).1.contains("would have no effect"));
    let unlike = "match builtin builtin builtin,option.rook=400 --round-robin";
    assert!(place.exits(2, unlike).1.contains("same evaluator"));
}

/// The test engine, without these options.
fn write_engine_without(place: &Place, options: &str) {
    let script = format!("'{}' \"$@\" | grep --line-buffered -aEv 'option name ({options})'", engine().display());
    place.write_program("plain", &script);
}

#[test]
fn one_thread_is_taken_for_granted_but_not_chess960() {
    let place = Place::new();
    write_engine_without(&place, "Threads|UCI_Chess960");
    let _holder = place.coordinator("");
    let play = "match cmd=./plain builtin --nodes 20 --games 2 --seed 1";
    for preflight in ["", "--no-preflight"] {
        assert_eq!(place.json(&format!("{play} --option Threads=1 {preflight}"))["games"], 2);
    }
    assert!(place.exits(2, &format!("{play} --option Threads=2")).1.contains("has no option `Threads`"));

    place.write("book.epd", book_of(2) + "bqnbrkrn/pppppppp/8/8/8/8/PPPPPPPP/BQNBRKRN w GEge - 0 1\n");
    let (_, err) = place.exits(2, &format!("{play} --book book.epd"));
    assert!(err.contains("book.epd:3: ") && err.contains("has no option UCI_Chess960"), "{err}");
}

#[test]
fn genfens_is_given_the_book() {
    let place = Place::new();
    let genfens = "set -- $1; sed 's/^/info string genfens /' \"$6\"";
    place.write_program("maker", &format!("case $1 in genfens*) {genfens};; *) exec '{}';; esac", engine().display()));
    place.write("book.epd", book_of(1));
    let _holder = place.coordinator("");
    place.json("data generate --out games --player cmd=./maker --genfens --book book.epd --games 2 --depth 1 --seed 1");
    assert_eq!(place.sql("select opening from game_pairs"), json!([[book_of(1).trim()]]));
}
