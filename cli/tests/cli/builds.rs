//! The two sides of a test are built alike, and their benches are read rightly.

use serde_json::{Value, json};

use crate::repository::*;
use crate::support::*;

/// Its bench is whatever number its network holds.
const BENCH_OF_NETWORK: &str = "echo $(shell cat $(EVALFILE)) nodes";

fn benches_with(place: &Place, variable: &str, value: &str) -> Value {
    let output = place.command("test --json").env(variable, value).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    of_both_sides(&serde_json::from_slice(&output.stdout).unwrap(), "bench")
}

fn add_two_networks(place: &Place) {
    place.write("opposition.toml", format!("[engine]\nnet = 'weights.bin'\n{TINY_STAGE}"));
    write_engine_with_bench(place, BENCH_OF_NETWORK);
    for (branch, weights) in [("main", "111"), ("retrained", "222")] {
        place.write("weights.bin", weights);
        commit_all(place, branch, "A network");
    }
}

fn path_with(place: &Place) -> String {
    format!("{}:{}", place.path("").display(), std::env::var("PATH").unwrap())
}

#[test]
fn each_side_is_built_with_the_network_and_the_recipe_of_its_own_commit() {
    let place = Place::new();
    add_two_networks(&place);
    assert_eq!(of_both_sides(&place.json("test"), "bench"), json!([222, 111]));
    place.write("again.log", place.text("export 1 --format spec"));
    let engines = &place.json("tune again.log")["engines"];
    assert_eq!([&engines[0]["bench"], &engines[1]["bench"]], [222, 111]);

    place.write("opposition.toml", format!("[engine]\nmake = 'EVALFILE=other.bin'\n{TINY_STAGE}"));
    assert!(place.exits(2, "test").1.contains("a change of those is not committed"));
    place.write("other.bin", "333");
    commit_all(&place, "retrained", "Another recipe");
    assert_eq!(of_both_sides(&place.json("test"), "bench"), json!([333, 111]));
}

#[test]
#[ignore = "needs git-lfs"]
fn a_network_in_lfs_is_fetched_or_the_build_is_refused() {
    let (place, tools) = (Place::new().with("GIT_CONFIG_NOSYSTEM", "1"), Place::new());
    for step in ["init -q", "lfs install --local", "lfs track weights.bin"] {
        git(&place, step);
    }
    add_two_networks(&place);
    assert!(git(&place, "show main:weights.bin").starts_with("version https://git-lfs"));

    tools.write_program("git-lfs", "echo git-lfs: not found >&2; exit 127");
    let without_lfs = place.command("test HEAD").env("PATH", path_with(&tools)).output().unwrap();
    assert!(String::from_utf8_lossy(&without_lfs.stderr).contains("install git-lfs"), "{without_lfs:?}");
    assert_eq!(benches_with(&place, "GIT_LFS_SKIP_SMUDGE", "1"), json!([222, 111]));

    place.write("pointer.log", git(&place, "show main:weights.bin"));
    assert!(place.exits(2, "match git=.,net=pointer.log git=.").1.contains("git lfs pull"));
}

#[test]
fn a_cached_build_is_used_only_with_the_same_compiler_and_variables() {
    let (place, tools) = (Place::new(), Place::new());
    place.write("opposition.toml", TINY_STAGE);
    // The Makefile names neither `CFLAGS`, which make passes on by itself, nor `UNRELATED`.
    write_engine_with_bench(&place, "echo 9$(LEVEL)$(shell env | sed -n s/^C.LAGS=//p)$(shell gcc-0 --version) nodes");
    place.write("Makefile", place.read("Makefile") + &format!("\techo >> {}\n", place.path("builds.log").display()));
    commit_all(&place, "main", "Begin");
    commit_all(&place, "idea", "Change nothing");
    assert_eq!(benches_with(&place, "LEVEL", "1"), json!([91, 91]));
    assert_eq!(benches_with(&place, "UNRELATED", "1"), json!([9, 9]));
    assert_eq!(benches_with(&place, "UNRELATED", "2"), json!([9, 9]));
    assert_eq!(place.read("builds.log").lines().count(), 4);
    assert_eq!(benches_with(&place, "CFLAGS", "3"), json!([93, 93]));
    for version in [4, 5] {
        tools.write_program("gcc-0", &format!("echo {version}"));
        assert_eq!(benches_with(&place, "PATH", &path_with(&tools)), json!([90 + version, 90 + version]));
    }
}

#[test]
fn a_bench_that_varies_is_no_signature_and_one_bad_reading_is_not_kept() {
    let place = Place::new();
    place.write("opposition.toml", TINY_STAGE);
    write_engine_with_bench(&place, "echo 111 nodes");
    commit_all(&place, "main", "Timed with bench 64 1 12, at soft nodes 8000.");
    write_engine_with_bench(&place, "echo $$$$ nodes");
    commit_all(&place, "idea", "Leave a variable unset");
    let test = place.json("test");
    assert_eq!(of_both_sides(&test, "bench"), json!([null, 111]));
    assert!(!test["block"].as_str().unwrap().contains("Bench"), "{test}");
    assert!(place.exits(2, "test --bench 7").1.contains("not always 7"));

    write_engine_with_bench(&place, &format!("cat {}", place.path("reading.log").display()));
    commit_all(&place, "idea", "Bench: 222");
    place.write("reading.log", "200 nodes");
    assert!(place.exits(2, "test").1.contains("benches 200 nodes, not 222"));
    place.write("reading.log", "222 nodes");
    assert_eq!(of_both_sides(&place.json("test"), "bench"), json!([222, 111]));
}
