//! Whatever git can clone can be built: repositories as authors have them.

use std::io::Write;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::git_host::{AUTHORIZATION, GitHost};
use crate::repository::*;
use crate::support::*;

/// Its engine benches the number in the file `nodes`, which is 111 on the branch `base`.
fn project_on(base: &str) -> Place {
    let place = Place::new();
    place.write("opposition.toml", TINY_STAGE);
    write_engine_with_bench(&place, "echo $(shell cat nodes) nodes");
    commit_bench(&place, base, 111);
    place
}

fn commit_bench(place: &Place, branch: &str, nodes: u32) {
    place.write("nodes", nodes.to_string());
    commit_all(place, branch, "Change the search");
}

fn clone_of(upstream: &Place, options: &str) -> Place {
    let clone = Place::new();
    git(&clone, &format!("clone -q {options} file://{} .", upstream.path("").display()));
    clone
}

/// Finds and builds both sides as `test` does, but needs no database.
#[track_caller]
fn built_benches(place: &Place) -> Value {
    let engines = &place.json("bench speed --rounds 2")["engines"];
    json!([engines[0]["bench"], engines[1]["bench"]])
}

#[test]
fn a_relative_submodule_goes_by_the_clones_origin() {
    let (weights, upstream) = (project_on("main"), project_on("main"));
    let name = weights.path("").file_name().unwrap().display().to_string();
    git(&upstream, &format!("-c protocol.file.allow=always submodule -q add ../{name} weights"));
    write_engine_with_bench(&upstream, "echo $(shell cat nodes)$(shell cat weights/nodes) nodes");
    commit_all(&upstream, "main", "Keep the weights apart");
    // Nothing lies beside this clone.
    let home = Place::new();
    git(&home, &format!("clone -q {} deep/clone", upstream.path("").display()));
    home.write("deep/clone/nodes", "222");
    git(&home, "-C deep/clone commit -qam Change");
    let output = home.command("bench speed --rounds 2").current_dir(home.path("deep/clone")).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(text.contains("bench 222111") && text.contains("bench 111111"), "{output:?}");
}

#[test]
fn a_blobless_clone_builds_a_base_that_it_never_checked_out() {
    let upstream = project_on("main");
    git(&upstream, "config uploadpack.allowFilter true");
    commit_bench(&upstream, "idea", 222);
    let clone = clone_of(&upstream, "--filter=blob:none");
    assert!(git(&clone, "rev-list --objects --missing=print origin/main").contains('?'));
    commit_bench(&clone, "idea", 333);
    assert_eq!(built_benches(&clone), json!([333, 111]));
}

#[test]
fn another_users_clone_is_built_once_git_trusts_it() {
    let (place, tools) = (project_on("main"), Place::new());
    commit_bench(&place, "idea", 222);
    let top = git(&place, "rev-parse --show-toplevel");
    // This git takes every folder for another user's, and trusts those that it runs in outside the clone.
    let script = format!(
        "PATH=${{PATH#*:}}; export GIT_TEST_ASSUME_DIFFERENT_OWNER=1\n\
         [ \"$PWD\" = {top} ] && exec git \"$@\"\nexec git -c safe.directory=\"$PWD\" \"$@\""
    );
    tools.write_program("git", &script);
    let place = place
        .with("PATH", &format!("{}:{}", tools.path("").display(), std::env::var("PATH").unwrap()))
        .with("GIT_CONFIG_NOSYSTEM", "1")
        .with("GIT_CONFIG_GLOBAL", &tools.path("settings").display().to_string());
    assert!(place.exits(2, "test").1.contains("safe.directory"));
    tools.write("settings", format!("[safe]\ndirectory = {top}\n"));
    assert_eq!(built_benches(&place), json!([222, 111]));
}

#[test]
fn the_base_branch_need_not_be_main() {
    let (alone, upstream) = (project_on("master"), project_on("stable"));
    let clone = clone_of(&upstream, "--no-tags");
    for place in [&alone, &clone] {
        commit_bench(place, "idea", 222);
        assert_eq!(built_benches(place), json!([222, 111]));
    }
    git(&clone, "remote set-head origin --delete");
    assert_eq!(built_benches(&clone), json!([222, 111]), "the origin is asked");
    git(&clone, "rm -q opposition.toml");
    clone.text("init --project");
    assert!(clone.read("opposition.toml").contains("base = \"stable\""));
}

#[test]
fn workers_get_the_address_behind_an_alias() {
    let upstream = project_on("main");
    let clone = clone_of(&upstream, "--no-tags");
    commit_bench(&clone, "idea", 222);
    git(&clone, "push -q origin idea");
    let url = git(&clone, "remote get-url origin");
    git(&clone, &format!("config url.{url}.insteadOf mine:engine"));
    git(&clone, "remote set-url origin mine:engine");
    let _coordinator = clone.coordinator("");
    clone.text("test --no-preflight --detach");
    let spec = clone.text("export 1 --format spec");
    assert!(spec.contains(&url) && !spec.contains("mine:"), "{spec}");
}

#[test]
fn a_private_origin_is_read_by_the_header_that_ci_leaves_in_the_clone() {
    let place = project_on("main");
    commit_bench(&place, "idea", 222);
    let host = GitHost::serving(&place);
    git(&place, &format!("remote add origin http://{}/engine.git", host.address));
    let _coordinator = place.coordinator("");
    assert!(place.exits(2, "test --no-preflight --detach").1.contains("could not read Username"));

    let header = format!("[http \"http://{}/\"]\nextraheader = {AUTHORIZATION}\n", host.address);
    place.write(".git/config", place.read(".git/config") + &header);
    place.text("test --no-preflight --detach");
    assert!(place.text("export 1 --format spec").contains(&host.address));
}

#[test]
fn twenty_thousand_branches_are_listed_while_another_projects_host_hangs() {
    let place = project_on("main");
    let commit = git(&place, "rev-parse HEAD");
    let names = (0..20_000).map(|index| format!("{commit} refs/heads/an-idea-{index:05}\n"));
    place.write(".git/packed-refs", names.collect::<String>());
    let silent_host = TcpListener::bind("127.0.0.1:0").unwrap();
    let silent_url = format!("git://{}/engine", silent_host.local_addr().unwrap());
    let coordinator = place.coordinator("");
    place.write("opposition.toml", format!("name = 'large'\n{TINY_STAGE}"));
    place.write("hung.toml", format!("name = 'hung'\n[engine]\ngit = '{silent_url}'\nbase = 'main'\n{TINY_STAGE}"));
    place.text("project add opposition.toml");
    place.text("project add hung.toml");

    std::thread::scope(|scope| {
        let hung = scope.spawn(|| http_get(&coordinator.http, "/api/branches?project=hung"));
        let (mut connection, _) = silent_host.accept().unwrap();
        let (_, answer) = http_get(&coordinator.http, "/api/branches?project=large");
        let answer: Value = serde_json::from_str(&answer).unwrap();
        assert_eq!(answer["branches"].as_array().unwrap().len(), 20_001);
        assert!(!hung.is_finished());
        connection.write_all(b"000cERR gone").unwrap();
        assert!(!hung.join().unwrap().1.contains(&silent_url));
    });
    wait_until("the cause is logged", || coordinator.process.log().contains("remote error: gone"));
}

#[test]
fn make_takes_the_threads_of_the_machine_that_builds() {
    let place = project_on("main");
    write_engine_with_bench(&place, "echo $(CARGO_BUILD_JOBS)$(patsubst -j%,%,$(filter -j%,$(MAKEFLAGS))) nodes");
    commit_all(&place, "main", "Count the jobs");
    let coordinator = place.coordinator("");
    let worker = Place::client_of(&coordinator);
    let _process = worker.spawn("worker --threads 3 --allow-engines");
    // A build with other jobs would have the wrong bench, and fail the run.
    let played = place.json("match git=.,bench=33 builtin --nodes 20 --games 2 --threads 3");
    assert_eq!((&played["engines"][0]["bench"], &played["games"]), (&json!(33), &json!(2)));
}

#[test]
fn speeds_are_compared_by_benches_in_turns() {
    let place = project_on("main");
    for (branch, nps) in [("main", 1000), ("slower", 970)] {
        let log = place.path("benches.log");
        write_engine_with_bench(&place, &format!("printf {branch:.1} >> {}; echo 5 nodes {nps} nps", log.display()));
        commit_all(&place, branch, "Bench: 5");
    }
    let text = place.text("bench speed --rounds 2");
    assert!(text.ends_with("slower is slower than main: -3.00% (95%: -3.00% to -3.00%)\n"), "{text}");
    place.write("benches.log", "");
    assert_eq!(place.json("bench speed main --base slower --rounds 4")["verdict"], "faster");
    assert_eq!(place.read("benches.log"), ["ms", "ms", "sm", "ms", "sm"].concat());
    assert_eq!(place.json("bench speed main --base main --rounds 2")["verdict"], "equal");
}
