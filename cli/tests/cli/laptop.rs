//! One machine keeps and plays its own queue.

use serde_json::{Value, json};

use crate::repository::*;
use crate::support::*;

const MATCH: &str = "match builtin,eval=classical builtin,option.knight=900 --nodes 50 --seed 1";

fn add_project(place: &Place, stages: &str) {
    commit_engine(place, "main", 800, 111);
    commit_engine(place, "good", 320, 222);
    place.write("opposition.toml", stages);
}

fn of_each_run(list: &Value, key: &str) -> Value {
    list["runs"].as_array().unwrap().iter().map(|run| run[key].clone()).collect()
}

#[test]
fn a_worker_builds_and_plays_a_test_that_is_not_pushed_and_ends_with_the_queue() {
    let (place, origin) = (Place::new(), Place::new());
    add_project(&place, &format!("{TINY_STAGE}[stage.second]\nnodes = 30\ngames = 2\n"));
    git(&origin, "init -q --bare");
    git(&place, &format!("remote add origin {}", origin.path("").display()));
    git(&place, "push -q origin main");
    let (_, err) = place.exits(0, "test --detach --no-preflight --seed 1");
    assert!(err.contains("to play the whole queue: opposition worker"), "{err}");
    std::fs::remove_dir_all(place.path("data/cache")).ok();

    let (out, err) = place.exits(0, "worker --threads 1 --json");
    let played: Value = serde_json::from_str(&out).unwrap();
    assert_eq!(of_each_run(&played, "name"), json!(["good second", "good tiny"]));
    assert_eq!((of_each_run(&played, "state"), &played["pairs"]), (json!(["finished", "finished"]), &json!(2)));
    assert!(err.contains("pages at ") && err.contains("run 2, good second: finished"), "{err}");
}

#[test]
fn a_worker_takes_the_folder_over_with_its_games_and_without_a_warning() {
    let place = Place::new();
    let holder = place.coordinator("");
    assert!(place.text("worker").contains("the queue is empty"));
    place.text(&format!("{MATCH} --games 1000000 --detach"));
    let worker = place.spawn("worker --threads 1 --name laptop");
    wait_until("it plays", || place.games(1) > 0);
    holder.process.signal(libc::SIGTERM);
    holder.process.wait();
    wait_until("it serves the pages", || worker.log().contains("pages at "));
    let games = place.games(1);
    wait_until("it plays on", || place.games(1) > games);
    assert_eq!(place.sql("select worker from worker_stats"), json!([["laptop"]]));

    place.text("stop 1");
    let (code, out, err) = worker.wait();
    assert!(code == Some(0) && out.contains("stopped"), "{out}{err}");
    assert!(!err.contains("WARN") && err.matches(" as laptop: ").count() == 1, "{err}");
}

#[test]
fn a_worker_runs_no_engine_unasked_from_a_queue_that_others_can_add_to() {
    let place = Place::new();
    let _holder = place.coordinator("");
    add_project(&place, TINY_STAGE);
    place.text("token create --role author --user ada");
    place.text("test --detach --no-preflight");
    let (_, err) = place.exits(1, "worker --threads 1");
    assert!(err.contains("run 1 stays in the queue") && err.contains("--allow-engines"), "{err}");
    assert_eq!(of_each_run(&place.json("worker --threads 1 --allow-engines"), "state"), json!(["finished"]));
}

#[test]
fn the_number_of_a_test_reaches_the_stage_that_is_playing() {
    let place = Place::new();
    let holder = place.coordinator("");
    add_project(&place, &format!("{TINY_STAGE}[stage.endless]\nnodes = 30\ngames = 1000000\n"));
    assert_eq!(place.json("test --detach --no-preflight --seed 1")["run"], 1);
    place.text("edit 1 --name renamed");
    let worker = place.spawn("worker --threads 1");
    wait_until("the second stage plays", || place.games(2) > 0);

    place.text("edit 1 --note later --priority 3");
    assert_eq!(place.text("pause 1"), "run 2, the test's present stage, is paused\n");
    assert_eq!(worker.wait().0, Some(0));
    let second = place.json("status 2");
    assert_eq!(json!([second["name"], second["note"], second["priority"]]), json!(["renamed", "later", 3]));
    assert!(place.exits(2, "delete 1 --yes").1.contains("run 2 has not ended"));

    let states = || of_each_run(&place.json("status"), "state");
    let press =
        |action| http_post(&holder.http, "/api/runs/1/steer", &holder.pages_token, &json!({ "action": action }));
    assert_eq!(press("resume").0, 200);
    assert!(states()[0] != "paused");
    assert_eq!(press("pause").0, 200);
    assert_eq!(states(), json!(["paused", "finished"]));
    place.text("resume 1");
    assert!(states()[0] != "paused");
    place.text("stop 1");
    assert_eq!(states(), json!(["stopped", "finished"]));
    assert_eq!(place.json("delete 1 --yes")["deleted"], json!([1, 2]));
}

#[test]
fn the_cause_of_a_wrong_bench_is_the_last_line_and_its_log_is_kept() {
    let place = Place::new();
    let _holder = place.coordinator("");
    place.write("opposition.toml", TINY_STAGE);
    write_engine_with_bench(&place, "seq 459; echo 111 nodes");
    commit_all(&place, "main", "Bench: 111");
    commit_all(&place, "idea", "Bench: 222");
    let (_, err) = place.exits(2, "test");
    let (cause, log) = err.lines().last().unwrap().split_once("; the whole log is in ").expect(&err);
    assert!(cause.contains("benches 111 nodes, not 222") && err.lines().count() < 10, "{err}");
    assert_eq!(std::fs::read_to_string(log).unwrap().lines().count(), 460);

    let (_, err) = place.exits(1, "test --no-preflight --threads 1");
    let cause = err.lines().last().unwrap();
    assert!(cause.contains("not 222") && cause.contains("`opposition logs 1`") && err.lines().count() < 20, "{err}");
    assert!(place.text("logs 1").lines().count() > 460);
    assert!(place.json("stop 1")["message"].as_str().unwrap().contains("not 222"));
}

#[test]
fn a_test_gives_each_warning_once() {
    let place = Place::new();
    let _holder = place.coordinator("");
    let stage = |name| format!("[stage.{name}]\nnodes = 20\ngames = 2\n");
    add_project(&place, &format!("[play]\nbook = 'small.epd'\n{}{}", stage("first"), stage("second")));
    place.write("small.epd", book_of(20).repeat(2));
    let (_, err) = place.exits(0, "test --detach");
    assert_eq!(err.matches("20 repeated openings are left out").count(), 1, "{err}");
}
