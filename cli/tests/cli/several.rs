//! `test` with several revisions.

use serde_json::{Value, json};

use crate::misbehaving::engine;
use crate::repository::{TINY_STAGE, commit_all, git, write_engine_with_bench};
use crate::support::*;

/// `idea/a` and `idea/b` each add a file to `main`, `idea/broken` does not build, and `idea/none` changes nothing.
fn add_project(place: &Place, stages: &str) {
    place.write("opposition.toml", stages);
    write_engine_with_bench(place, "echo 111 nodes");
    commit_all(place, "main", "Begin");
    git(place, "branch idea/none");
    for (branch, file) in [("idea/a", "a"), ("idea/b", "b"), ("idea/broken", "Makefile")] {
        place.write(file, "all:\n\t@echo search.c:7: undeclared depth; false\n");
        commit_all(place, branch, "Change");
        git(place, "checkout -q main");
    }
}

fn of_each(result: &Value, pointer: &str) -> Value {
    result["tests"].as_array().unwrap().iter().map(|test| test.pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[test]
fn one_worker_plays_all_stages_of_all_that_build_and_nothing_else() {
    let place = Place::new();
    add_project(&place, &format!("{TINY_STAGE}[stage.second]\nnodes = 30\ngames = 2\n"));
    let _holder = place.coordinator("");
    place.text("match builtin builtin --nodes 20 --games 2 --detach");

    let (out, err) = place.exits(4, "test 'idea/*' --seed 1 --exit-status --json");
    let result: Value = serde_json::from_str(&out).unwrap();
    assert_eq!(of_each(&result, "/revision"), json!(["idea/a", "idea/b", "idea/broken"]));
    assert_eq!(of_each(&result, "/stages/1/state"), json!(["finished", "finished", null]));
    let broken = &result["tests"][2];
    assert_eq!((&broken["verdict"], &result["games_played"]), (&json!("undecided"), &json!(8)));
    assert!(broken["reason"].as_str().unwrap().contains("search.c:7: undeclared depth"), "{broken}");
    assert!(err.contains("skipping idea/none: it has no change of its own"), "{err}");
    let base = format!("building {:.10}", git(&place, "rev-parse main"));
    assert_eq!([&base[..], "preflight passed"].map(|line| err.matches(line).count()), [1, 2], "{err}");
    assert_eq!(place.sql("select pairs from worker_stats"), json!([[4]]));
    assert_eq!(place.games(1), 0);

    let (queued, err) = place.exits(0, "test 'idea/a' idea/broken --stages tiny --detach");
    assert!(!err.contains(&base), "a build that is in the cache is not announced: {err}");
    assert_eq!((queued + &err).matches("undeclared depth").count(), 1, "{err}");

    let table = place.text("test --resume 2 3 4");
    let first_words: Vec<_> = table.lines().take(4).map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(first_words, ["revision", "idea/a", "idea/b", "8"], "{table}");
    assert_eq!(table.matches("Penta |").count(), 4, "{table}");
}

#[test]
fn a_mistake_in_the_command_queues_nothing() {
    let place = Place::new();
    add_project(&place, TINY_STAGE);
    for (words, expected) in [
        ("idea/a idea/b --bench 111", "--bench is that of one revision"),
        ("idea/a typo", "no branch, tag or commit `typo`"),
        ("idea/a idea/b --stages tinny", "no stage `tinny`"),
        ("idea/a idea/b --base idea/broken", "search.c:7"),
        ("'idea/no*'", "nothing to test"),
    ] {
        let (_, err) = place.exits(2, &format!("test {words}"));
        assert!(err.lines().last().unwrap().contains(expected), "{words}: {err}");
    }
}

#[test]
fn an_interrupt_pauses_all_and_one_command_carries_on() {
    let place = Place::new();
    add_project(&place, "[stage.endless]\nnodes = 20\ngames = 1000000\n");
    let _holder = place.coordinator("");
    let states = || place.sql("select state from run_results order by run");

    let attached = place.spawn("test idea/a idea/b --alone --threads 1 --no-preflight");
    wait_until("both are queued", || attached.log().contains("run 2: "));
    attached.signal(libc::SIGINT);
    let (code, _, err) = attached.wait();
    assert!(code == Some(1) && err.contains("2 tests paused\nto carry on: opposition test --resume 1 2"), "{err}");
    assert_eq!(states(), json!([["paused"], ["paused"]]));

    let resumed = place.spawn("test --resume 1 2 --threads 1 --json");
    wait_until("both are resumed", || resumed.log().contains("run 2: "));
    for line in ["stop 1", "delete 1 --yes", "stop 2"] {
        place.text(line);
    }
    let (code, out, err) = resumed.wait();
    assert_eq!(code, Some(0), "{err}");
    let result = serde_json::from_str(&out).unwrap();
    assert_eq!(of_each(&result, "/reason"), json!(["run 1 has been deleted", null]));
    assert_eq!(of_each(&result, "/stages/0/state"), json!([null, "stopped"]));
}

#[test]
fn a_fleet_is_left_what_is_pushed_and_goes_on_without_what_it_cannot_build() {
    let (host, origin) = (Place::new(), Place::new());
    let coordinator = host.coordinator("");
    let author = Place::client_of(&coordinator);
    add_project(&author, TINY_STAGE);
    git(&origin, "init -q --bare");
    git(&author, &format!("remote add origin {}", origin.path("").display()));
    git(&author, "push -q origin main idea/a idea/broken");

    let queued = author.json("test 'idea/*' --no-preflight --detach");
    assert_eq!(of_each(&queued, "/run"), json!([1, null, 2]));
    assert!(queued["tests"][1]["reason"].as_str().unwrap().contains("not pushed"), "{queued}");

    let fleet = Place::client_of(&coordinator);
    let _worker = fleet.spawn("worker --threads 1 --allow-engines");
    let result = author.json("test --resume 1 2");
    assert_eq!(of_each(&result, "/stages/0/state"), json!(["finished", "failed"]));
    assert!(result["tests"][1]["reason"].as_str().unwrap().contains("search.c:7"), "{result}");
    assert_eq!(of_each(&author.json("test 'idea/[a]'"), "/stages/0/games"), json!([2]));
}

#[test]
fn what_has_been_built_and_tried_is_started_once_and_a_warning_names_its_revisions() {
    let place = Place::new();
    let log = place.path("starts.log");
    place.write("opposition.toml", format!("{TINY_STAGE}[stage.second]\nnodes = 30\ngames = 2\n"));
    place.write("Makefile", "all:\n\tcp engine.sh $(EXE)\n");
    for (branch, knight) in [("main", 300), ("same", 300), ("other", 900)] {
        let play = format!("echo {branch} >> '{}'\nexec '{}' Knight={knight}", log.display(), engine().display());
        place.write_program("engine.sh", &format!("[ \"$1\" = bench ] && exec echo 1 nodes 9 nps\n{play}"));
        commit_all(&place, branch, "Change");
    }
    let _holder = place.coordinator("");
    place.text("test same other --detach");

    place.write("starts.log", "");
    let (_, err) = place.exits(0, "test same other --detach");
    assert_eq!(place.read("starts.log"), "same\nmain\nother\n");
    assert!(err.contains("warning: same: both players searched alike"), "{err}");
}

#[test]
fn a_test_asks_to_share_games_unless_it_is_to_play_alone() {
    let place = Place::new();
    add_project(&place, TINY_STAGE);
    let _holder = place.coordinator("");
    let asks = |options: &str| {
        !place.json(&format!("test idea/a --no-preflight {options}"))["stages"][0]["standing"].is_null()
    };
    assert_eq!([asks(""), asks("--alone")], [true, false]);
}
