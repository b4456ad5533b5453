//! Which two commits a test plays.

use serde_json::json;

use crate::repository::*;
use crate::support::*;

/// `main` has one commit, and the project file.
fn add_project(place: &Place) {
    place.write("opposition.toml", TINY_STAGE);
    write_engine_with_bench(place, "echo 111 nodes");
    commit_all(place, "main", "Begin");
}

fn add_commit(place: &Place, branch: &str, file: &str) -> String {
    place.write(file, file);
    commit_all(place, branch, file);
    git(place, "rev-parse HEAD")
}

fn clone_of(upstream: &Place, options: &str) -> Place {
    let clone = Place::new();
    git(&clone, &format!("clone -q {options} file://{} .", upstream.path("").display()));
    clone
}

#[test]
fn the_base_is_where_the_branch_left_the_newest_main() {
    let upstream = Place::new();
    add_project(&upstream);
    let clone = clone_of(&upstream, "--no-tags");
    let (stale, fork_point) = (git(&clone, "rev-parse main"), add_commit(&upstream, "main", "gain"));
    git(&clone, "fetch -q");
    git(&clone, "checkout -q origin/main");
    assert!(clone.exits(2, "test").1.contains("has no commit that origin/main lacks"));
    let idea = add_commit(&clone, "idea", "idea");
    add_commit(&upstream, "main", "second gain");
    add_commit(&upstream, "main", "third gain");
    git(&clone, "fetch -q");

    let (out, remarks) = clone.exits(0, "test --json");
    assert_eq!(of_both_sides(&serde_json::from_str(&out).unwrap(), "commit"), json!([idea, fork_point]));
    assert!(remarks.contains("left origin/main: it is 1 commit ahead, and 2 behind"), "{remarks}");
    assert_eq!(of_both_sides(&clone.json("test --base main"), "commit"), json!([idea, stale]));

    let next = add_commit(&clone, "next", "next");
    assert_eq!(of_both_sides(&clone.json("test --base-branch idea"), "commit"), json!([next, idea]));
}

#[test]
fn commits_on_main_itself_meet_what_was_last_pushed() {
    let upstream = Place::new();
    add_project(&upstream);
    let clone = clone_of(&upstream, "--no-tags");
    let pushed = git(&clone, "rev-parse main");
    add_commit(&clone, "main", "one");
    let head = add_commit(&clone, "main", "two");
    add_commit(&upstream, "main", "gain");
    assert_eq!(of_both_sides(&clone.json("test"), "commit"), json!([head, pushed]));
    assert_eq!(git(&clone, "rev-parse origin/main"), pushed, "asking the origin moves no name");
}

#[test]
fn what_cannot_be_known_is_refused() {
    let upstream = Place::new();
    add_project(&upstream);
    add_commit(&upstream, "idea", "idea");
    git(&upstream, "tag idea main");
    assert!(upstream.exits(2, "test idea").1.contains("give refs/heads/idea or refs/tags/idea"));

    upstream.write("idea", "not committed");
    assert!(upstream.exits(2, "test").1.contains("idea has changes that are not committed"));
    assert_eq!(upstream.json("test HEAD")["stages"][0]["name"], "idea tiny");

    git(&upstream, "tag -d idea");
    let shallow = clone_of(&upstream, "--depth=1 --no-single-branch");
    assert!(shallow.exits(2, "test").1.contains("git fetch --unshallow"));
}

#[test]
fn a_test_from_the_page_has_the_fork_point_and_each_sides_own_network() {
    let repository = Place::new();
    repository.write("opposition.toml", format!("name = 'toy'\n[engine]\nnet = 'old.bin'\n{TINY_STAGE}"));
    write_engine_with_bench(&repository, "echo $(shell cat $(EVALFILE)) nodes");
    repository.write("old.bin", "111");
    commit_all(&repository, "main", "Bench: 111");
    let fork_point = git(&repository, "rev-parse HEAD");
    let coordinator = repository.coordinator("--token secret");
    let author = Place::client_of(&coordinator).with("OPPOSITION_TOKEN", "secret");
    author.text(&format!("project add {}", repository.path("opposition.toml").display()));

    repository.write("opposition.toml", repository.read("opposition.toml").replace("old.bin", "new.bin"));
    repository.write("new.bin", "222");
    commit_all(&repository, "idea", "Bench: 222");
    git(&repository, "checkout -q main");
    add_commit(&repository, "main", "gain");
    let _worker = author.spawn("worker --threads 1 --allow-engines");
    for run in 1..=2 {
        let request = json!({ "key": run, "project": "toy", "branch": "idea", "stages": [] });
        let (status, answer) = http_post(&coordinator.http, "/api/tests", "secret", &request);
        assert!((200..210).contains(&status), "{answer}");
        // A build with the other side's network would have the wrong bench, and fail the run.
        let test = author.json(&format!("test --resume {run}"));
        assert_eq!(of_both_sides(&test, "commit"), json!([git(&repository, "rev-parse idea"), fork_point]));
        assert_eq!((of_both_sides(&test, "bench"), &test["stages"][0]["games"]), (json!([222, 111]), &json!(2)));
    }
    assert_eq!(author.sql("select count(distinct opening) from game_pairs"), json!([[2]]));
}
