//! `test --each`: what each commit of a range is worth.

use serde_json::{Value, json};

use crate::misbehaving::engine;
use crate::repository::{commit_all, git};
use crate::support::*;

#[test]
fn one_set_of_games_finds_the_commit_that_loses() {
    let place = Place::new();
    // The engine's arguments are all its source. One that calls does not build without its helper.
    let script =
        format!("[ \"$$1\" = bench ] && exec echo 1 nodes 9 nps; exec {} $(shell cat *.args)", engine().display());
    let build = format!("printf '#!/bin/sh\\n%s\\n' '{script}' > $(EXE)\n\tchmod +x $(EXE)");
    place.write("Makefile", format!("all:\n\ttest -f helper || ! test -f caller\n\t{build}\n"));
    place.write("opposition.toml", "[stage.short]\nnodes = 100\nsprt = [0, 5]\n");
    let commit = |file: &str, text: &str| {
        place.write(file, text);
        commit_all(&place, "main", &format!("Write {file}"));
        git(&place, "rev-parse HEAD")
    };
    commit("knight.args", "Knight=320\n");
    let [helper, loss, empty, caller] =
        [("helper", ""), ("knight.args", "Knight=3000\n"), ("helper", ""), ("caller", "")]
            .map(|(file, text)| commit(file, text));
    let _holder = place.coordinator("");
    assert!(place.exits(2, "test --each main~4..main --sprt 0,5").1.contains("fixed number of games"));

    let result = place.json("test --each main~4..main --games 79 --seed 1");
    let of_parts = |result: &Value, key: &str| -> Value {
        result["parts"].as_array().unwrap().iter().map(|part| part[key].clone()).collect()
    };
    assert_eq!(of_parts(&result, "commits"), json!([[helper, caller], [loss], [empty]]));
    assert_eq!(of_parts(&result, "outcome"), json!(["unclear", "loss", "unclear"]), "{result}");
    assert_eq!([&result["run"], &result["games_played"]], [1, 80]);
    let status = place.text("status 1");
    assert!(
        status.contains("Write knight.args") && status.contains(&format!("lose at N=100: {loss:.10};")),
        "{status}"
    );
    assert!(place.text("export 1 --format pgn").contains(&format!("[White \"{loss:.10}\"]")));

    place.text("resume 1 --games 81");
    assert_eq!(place.json("test --resume 1")["games_played"], 84);
    let again = place.json("rerun 1 --games 4");
    assert_eq!((of_parts(&again, "commits"), &again["games_played"]), (of_parts(&result, "commits"), &json!(4)));
}
