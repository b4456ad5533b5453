//! A new run is new evidence.

use serde_json::json;

use crate::repository::*;
use crate::support::*;

const TUNE: &str = "tune --games 8 --nodes 20 --verify 0";

fn assert_no_opening_came_twice(place: &Place, pairs: u64) {
    assert_eq!(place.sql("select count(*), count(distinct opening) from game_pairs"), json!([[pairs, pairs]]));
}

#[test]
fn only_the_first_tune_has_the_usual_seed_and_a_printed_seed_repeats_a_run() {
    let place = Place::new();
    let _holder = place.coordinator("");
    let _worker = place.spawn("worker --threads 1");
    assert_eq!(place.json(TUNE)["seed"], 1);
    assert_ne!(place.json(TUNE)["seed"], 1);

    let a_match = "match builtin builtin --nodes 20 --games 4";
    let (_, remarks) = place.exits(0, a_match);
    place.text(a_match);
    let openings = |run: u64| place.sql(&format!("select opening from game_pairs where run = {run} order by pair"));
    assert_ne!(openings(3), openings(4));
    let seed = remarks.lines().find_map(|line| line.strip_prefix("seed ")).expect(&remarks);
    place.text(&format!("{a_match} --seed {seed}"));
    assert_eq!(openings(3), openings(5));
}

#[test]
fn tests_of_one_commit_share_no_opening_of_a_book() {
    let place = Place::new();
    place.write("book.epd", book_of(24));
    let stage =
        |name: &str, nodes: u32| format!("[stage.{name}]\nnodes = {nodes}\ngames = 8\noptions.Hash = {nodes}\n");
    place.write(
        "opposition.toml",
        format!("stages = ['a']\n[play]\nbook = 'book.epd'\n{}{}", stage("a", 20), stage("b", 30)),
    );
    write_engine_with_bench(&place, "echo 111 nodes");
    commit_all(&place, "main", "Begin");
    commit_all(&place, "idea", "Change nothing");
    for command in ["test --stages a", "test --stages b", "test --stages a"] {
        place.text(command);
    }
    // The second is queued before the first has played a game.
    for command in ["rerun 1 --detach", "rerun 1 --detach", "match --resume 4", "match --resume 5", "rerun 2"] {
        place.text(command);
    }
    assert_no_opening_came_twice(&place, 24);
}

#[test]
fn a_used_up_book_is_refused_only_where_it_would_repeat_games() {
    let place = Place::new();
    place.write("book.epd", book_of(3));
    let at = |nodes: u32| format!("match builtin,option.knight=300 builtin --book book.epd --games 4 --nodes {nodes}");
    assert_eq!([place.json(&at(20))["games"].take(), place.json(&at(20))["games"].take()], [4, 2]);
    assert_no_opening_came_twice(&place, 3);
    assert!(place.exits(2, &at(20)).1.contains("every opening of the book"));
    assert_eq!(place.json(&at(30))["games"], 4);
}

#[test]
fn options_that_would_have_no_effect_are_refused() {
    let place = Place::new();
    place.text(TUNE);
    assert!(place.exits(2, "rerun 1 --option Knight=300").1.contains("run 1 tunes Knight"));
    assert!(place.exits(2, "rerun 1 --alpha 0.1").1.contains("add --sprt"));
    assert!(place.exits(2, "tune --resume 1 --nodes 30").1.contains("keeps its spec"));
}

#[test]
fn a_projects_tune_is_for_its_last_stage() {
    let place = Place::new();
    place.write("opposition.toml", format!("{TINY_STAGE}[stage.long]\nnodes = 300\nsprt = [0, 5]\noptions.Hash = 7"));
    write_engine_with_bench(&place, "echo 111 nodes");
    place.write("spsa.txt", "Knight");
    commit_all(&place, "main", "Begin");
    place.write("spsa.txt", "Knight, 320, 200, 500");
    place.text("tune --params spsa.txt --detach");
    let spec = place.text("export 1 --format spec");
    assert!(spec.contains("for = \"N=300\"") && spec.contains("Hash = \"7\"") && !spec.contains("sprt"), "{spec}");

    place.write("Makefile", "");
    assert!(place.exits(2, "tune --params spsa.txt --detach").1.contains("Makefile has changes"));
}
