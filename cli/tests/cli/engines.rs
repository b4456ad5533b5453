//! Authors' own engines, from the command line.

use std::process::Command;

use serde_json::json;

use crate::misbehaving::engine;
use crate::repository::{commit_engine, git};
use crate::support::*;

#[test]
fn an_engine_is_tuned_from_pasted_lines_and_refused_for_wrong_ones() {
    let (place, engine) = (Place::new(), engine().display());
    place.write("spsa.txt", "\u{feff}# from OpenBench\r\nknight, int, 800, 100, 900, 40, 0.002\r\nRook Scale, float, 1.0, 0.5, 1.5, 0.05, 0.002\r\nUnused\r\n");
    let tuned = place.json(&format!("tune --engine '{engine}' --params spsa.txt --nodes 100 --games 400 --verify 20"));
    assert_eq!(tuned["start"], json!({ "Knight": 800, "Rook Scale": 1, "Unused": 3 }));
    assert!(tuned["values"]["Knight"].as_i64().unwrap() < 700, "{tuned}");
    assert_eq!((&tuned["parameters"][1]["integer"], &tuned["values"]["Unused"]), (&json!(false), &json!(3)));
    // A range of 2 to 5 is still explored.
    assert!(
        place.sql("select count(distinct round((parameters->'Unused')::numeric)) from population")[0][0].as_u64()
            >= Some(3)
    );

    for (lines, expected) in [
        (
            "Knight\nBishopValue",
            "spsa.txt:2: Misbehaving Engine has no option `BishopValue`; did you mean `Bishop Value`?",
        ),
        ("Knight, 300, 0, 900, 20, 0.002", "spsa.txt:1: Knight: Misbehaving Engine accepts only 100..=900"),
    ] {
        place.write("spsa.txt", lines);
        let (_, err) = place.exits(2, &format!("tune --engine '{engine}' --params spsa.txt"));
        assert!(err.contains(expected), "{err}");
    }

    place.write("spsa.txt", "Knight");
    let submit = format!("submit --engine '{engine}' --params spsa.txt --option");
    assert!(place.exits(2, &format!("{submit} Fault=overshoot --nodes 1000")).1.contains("depth"));
    assert!(place.exits(2, &format!("{submit} Fault=none")).1.contains("--for"));
    let unlimited = format!("match 'cmd={engine},option.Fault=overshoot' builtin --detach");
    assert!(place.exits(0, &unlimited).1.contains("playing at 1+0.01"));
    assert!(place.exits(0, &format!("{submit} Fault=deaf --nodes 100")).1.contains("warning: "));
}

#[test]
fn a_crashing_engine_loses_its_games_and_then_pauses_the_run() {
    let (place, engine) = (Place::new(), engine().display());
    let (out, err) =
        place.exits(1, &format!("match builtin 'cmd={engine},option.Fault=crash' --nodes 100 --games 400 --json"));
    let paused: serde_json::Value = serde_json::from_str(&out).unwrap();
    assert_eq!((&paused["state"], &paused["faults"][0]), (&json!("paused"), &json!(0)));
    assert!(paused["faults"][1].as_u64() >= Some(20), "{paused}");
    assert!(err.contains("crash by Misbehaving Engine") && err.contains("opposition match --resume 1"), "{err}");
    assert!(place.sql("select min(fault) from game_pairs")[0][0].as_str().unwrap().starts_with("crash: "));
}

#[test]
fn a_binary_travels_to_workers_that_allow_it_and_nobody_is_blamed_for_its_randomness() {
    let host = Place::new();
    let coordinator = host.coordinator("");
    let client = Place::client_of(&coordinator);
    std::fs::copy(engine(), client.path("engine")).unwrap();
    client.write("names.txt", "Knight");
    client
        .text("submit --engine ./engine --option Fault=random --params names.txt --nodes 100 --games 200 --verify 20");
    std::fs::remove_file(client.path("engine")).unwrap();

    let _wary = client.spawn("worker --threads 1 --name wary");
    wait_until("the run says what it lacks", || client.text("status 1").contains("--allow-engines"));
    let others = [Place::client_of(&coordinator), Place::client_of(&coordinator)];
    let _willing = others.each_ref().map(|place| place.spawn("worker --threads 1 --allow-engines"));
    assert_eq!(client.json("status 1 --wait")["games"], 200);
    let workers =
        "select sum(pairs) filter (where worker = 'wary'), sum(pairs), bool_and(state = 'active') from worker_stats";
    assert_eq!(client.sql(workers), json!([[0, 120, true]]));
}

#[test]
fn a_branch_is_tested_against_its_base_built_on_two_workers() {
    let (repository, host) = (Place::new(), Place::new());
    commit_engine(&repository, "main", 900, 111);
    commit_engine(&repository, "dev", 320, 222);
    let url = repository.path("").display().to_string();
    let coordinator = host.coordinator("");
    let [client, first, second] = [(); 3].map(|()| Place::client_of(&coordinator));
    let _workers = [&first, &second].map(|place| place.spawn("worker --threads 1 --allow-engines"));
    wait_until("both have joined", || http_get(&coordinator.http, "/metrics").1.contains("opposition_workers 2"));

    let test = |dev: &str| format!("match 'git={url},rev=dev{dev}' 'git={url},rev=main' --sprt 0,20 --nodes 100");
    let text = client.text(&test(""));
    assert!(
        ["dev against main at N=100: +", "normalised Elo", "H1 accepted"].iter().all(|part| text.contains(part)),
        "{text}"
    );
    assert_eq!(client.sql("select count(*) from worker_stats where pairs + audits > 0"), json!([[2]]));
    assert_eq!(
        repository.read("builds.log").lines().count(),
        2 * 3,
        "each of three machines builds each revision once"
    );

    assert!(client.exits(2, &test(",bench=999")).1.contains("222"));
    let (out, err) = client.exits(1, &(test(",bench=999") + " --no-preflight"));
    assert!(out.contains(": failed,") && err.contains("222") && err.contains("opposition logs 2"), "{out}{err}");

    repository.write("Makefile", "all:\n\t@echo the first error; seq 500; false\n");
    git(&repository, "commit -q -a -m Break");
    client.exits(1, &(test("") + " --no-preflight"));
    let logs = client.text("logs 3");
    assert!(
        logs.contains("== refusal from ") && logs.contains("the first error\n1\n2\n") && logs.contains("\n500\n"),
        "{logs}"
    );
}

#[test]
fn a_crash_in_a_tune_is_kept_with_its_values_and_the_commands_that_repeat_it() {
    let (place, engine) = (Place::new(), engine().display());
    let _holder = place.coordinator("");
    place.write("names.txt", "Knight");
    let player = format!("cmd={engine},args=\"Fault=crash Spares=1\"");
    place.exits(1, &format!("tune --engine '{player}' --params names.txt --nodes 50 --games 400 --verify 0"));

    let logs = place.json("logs 1");
    let fault = logs["faults"].as_array().unwrap().last().unwrap();
    let text = |key: &str| fault[key].as_str().unwrap();
    assert!(text("cause").starts_with("crash") && text("pgn").matches("[Result ").count() == 2, "{fault}");
    assert!(
        text("commands").contains(&format!("setoption name Knight value {}", fault["values"]["Knight"])),
        "{fault}"
    );
    place.write("commands", text("commands"));
    let mut again = Command::new("sh");
    again.args(["-c", &format!("{} < commands", text("start_command"))]).current_dir(place.path(""));
    assert!(!again.output().unwrap().status.success(), "it crashes again");

    let all_faults = logs["faults"].as_array().unwrap().len() as u64 + logs["unlisted_faults"].as_u64().unwrap();
    assert_eq!(place.sql("select count(*) from run_faults where cause like 'crash: %'"), json!([[all_faults]]));
    assert!(place.text("export 1 --format pgn").matches("[Result ").count() as u64 >= all_faults);
}

#[test]
#[ignore = "needs Stockfish"]
fn stockfishs_skill_level_is_tuned_upward() {
    let place = Place::new();
    place.write("skill.txt", "Skill Level, int, 0, 0, 20, 1, 0.002");
    let tuned =
        place.json("tune --engine stockfish --option Hash=1 --params skill.txt --depth 4 --games 300 --verify 0");
    assert!(tuned["values"]["Skill Level"].as_i64().unwrap() >= 2, "{tuned}");
}

#[test]
fn a_binary_waits_for_a_worker_of_its_own_system() {
    let place = Place::new();
    let coordinator = place.coordinator("");
    let client = Place::client_of(&coordinator);
    let _worker = client.spawn("worker --threads 1 --allow-engines");
    client.write("engine.exe", "MZ");
    client.text("match cmd=./engine.exe builtin --nodes 50 --detach --no-preflight");
    wait_until("it says why", || client.text("status 1").contains("system:windows"));
    assert_eq!(client.json("status 1")["state"], "queued");
}

#[test]
fn switches_choices_and_logarithmic_scales_are_tuned_and_read_back() {
    let (place, engine) = (Place::new(), engine().display());
    let _holder = place.coordinator("");
    place.write("spsa.txt", "Sees Queen, false\nRook Style, half blind\nOwnBook\nRook Scale, log, 1.0, 0.01, 2");
    let tune = format!("tune --engine '{engine}' --nodes 60 --verify 0");
    let tuned = place.json(&format!("{tune} --params spsa.txt --games 1200"));
    let start = json!({ "Sees Queen": "false", "Rook Style": "Half Blind", "OwnBook": "true", "Rook Scale": 1 });
    assert_eq!(tuned["start"], start);
    let values = &tuned["values"];
    assert_eq!([&values["Sees Queen"], &values["Rook Style"], &values["OwnBook"]], ["true", "Sound", "true"]);
    assert!(values["Rook Scale"].to_string().len() <= 6, "{values}");
    assert!(place.text("export 1 --format uci").starts_with("setoption name Sees Queen value true\n"));

    for format in ["values", "json", "csv", "uci"] {
        place.write("values.txt", place.text(&format!("export 1 --format {format}")));
        let (_, said) =
            place.exits(0, &format!("match 'cmd={engine},values=values.txt' 'cmd={engine}' --games 2 --nodes 60"));
        assert!(said.contains("option.Rook Style Sound against default"), "{format}: {said}");
    }
    place.write("again.txt", place.text("export 1 --format openbench"));
    assert_eq!(&place.json(&format!("{tune} --params again.txt --games 50"))["start"], values);
    place.write("again.toml", place.text("export 1 --format spec"));
    assert_eq!(&place.json("tune again.toml --from 1 --games 50")["start"], values);

    for (line, expected) in [
        ("Rook Style, Wild", "spsa.txt:1: Rook Style: it must start as one of Blind, Sound, Half Blind"),
        ("Sees Queen, 1, 0, 5", "its values are false, true"),
        ("Knight, true", "spsa.txt:1: Knight: `true` is not a number"),
        ("Spares, log, 5, 0, 1000", "a logarithmic scale has no 0"),
    ] {
        place.write("spsa.txt", line);
        let (_, err) = place.exits(2, &format!("{tune} --params spsa.txt"));
        assert!(err.contains(expected), "{err}");
    }
}
