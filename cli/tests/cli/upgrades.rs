//! What happens to the runs of a sample whose schema is not this build's. `formats.rs` has the rule for samples.

use serde_json::{Map, Value, json};

use crate::formats::{place_with, sample};
use crate::repository::git;
use crate::server::on;
use crate::support::postgres::Postgres;
use crate::support::*;

/// `scripts/make-unfinished-sample` made it, and says how each run was left.
const UCI_SAMPLE: &str = "unfinished-6.gz";

fn restored(name: &str) -> Place {
    let place = place_with(&[name]);
    place.text(&format!("restore {name}"));
    place
}

fn text_of(name: &str) -> String {
    opposition_core::text::read(&sample(name), 1 << 30).unwrap()
}

/// Its git finds the repository that the UCI sample's runs name.
fn with_sample_repository(place: Place) -> Place {
    std::fs::copy(sample("unfinished-6.bundle"), place.path("engine.bundle")).unwrap();
    git(&place, "clone -q --bare engine.bundle engine.git");
    let redirection = format!("url.{}.insteadOf", place.path("engine.git").display());
    place
        .with("GIT_CONFIG_COUNT", "1")
        .with("GIT_CONFIG_KEY_0", &redirection)
        .with("GIT_CONFIG_VALUE_0", "/srv/sample/engine")
}

#[test]
fn a_paused_match_a_tune_and_two_staged_tests_of_uci_engines_end_as_they_would_have() {
    let host = with_sample_repository(restored(UCI_SAMPLE));
    let coordinator = host.coordinator("");
    let faults = host.json("logs 1")["faults"].take();
    assert_eq!(faults.as_array().unwrap().len(), 3);
    assert!(faults[0]["standard_error"].as_str().unwrap().contains("the king is missing"), "{faults}");
    assert!(faults[0]["pgn"].as_str().unwrap().contains("[Result "), "{faults}");

    let paused = host.sql("select run from run_progress where state = 'paused' order by run");
    assert_eq!(paused, json!([[1], [2], [3], [5], [6]]));
    for line in ["match --resume 1", "tune --resume 2", "test --resume 5", "test --resume 6"] {
        host.text(line);
    }
    // What the build that began the runs made of them.
    let rows_by_query: Map<String, Value> = serde_json::from_str(&text_of("unfinished-6.json")).unwrap();
    assert_eq!(rows_by_query.len(), 8);
    // Run 3 is a ladder, whose rules have changed.
    let but_the_ladder =
        |rows: &Value| rows.as_array().unwrap().iter().filter(|row| row[0] != 3).cloned().collect::<Vec<_>>();
    for (query, rows) in rows_by_query {
        assert_eq!(but_the_ladder(&host.sql(&query)), but_the_ladder(&rows), "{query}");
    }
    let ladder = host.json("status 3");
    assert!(host.exits(2, "resume 3").1.contains("`opposition tune --from 3`"));
    assert_eq!(host.sql("select distinct test_verdict from run_results where run >= 4"), json!([["H1"]]));

    let request = json!({ "key": 1, "project": "shuffler", "branch": "best", "stages": ["short"] });
    let (code, answer) = http_post(&coordinator.http, "/api/tests", &coordinator.pages_token, &request);
    assert!((200..210).contains(&code), "{answer}");
    assert_eq!(host.sql("select bench, base_bench from run_results where run = 8"), json!([[480, 300]]));

    host.text("stop 8");
    let continued = host.json("rerun 3 --games 50");
    assert_eq!((&continued["state"], &continued["start"]), (&json!("finished"), &ladder["start"]));
    assert_eq!(host.json("status 3"), ladder);
}

#[test]
fn a_tune_that_this_build_cannot_play_stays_whole_and_another_carries_it_on() {
    // Each run with the games that it had.
    let samples = [
        ("backup-1.gz", &[(4, 1158)][..]),
        ("unfinished-1.gz", &[(1, 258), (3, 2), (6, 3402), (7, 3526), (8, 3382)]),
        ("backup-6.gz", &[(1, 252)]),
    ];
    for (name, runs) in samples {
        let place = restored(name);
        let _holder = place.coordinator("");
        for (run, games) in runs {
            let before = place.json(&format!("status {run}"));
            let remedy = format!("`opposition tune --from {run}`");
            assert_eq!((&before["state"], &before["games"]), (&json!("paused"), &json!(games)), "{name} {run}");
            assert!(before["message"].as_str().unwrap().contains(&remedy), "{before}");
            assert!(place.exits(2, &format!("resume {run}")).1.contains(&remedy));

            place.write("tune.toml", place.text(&format!("export {run} --format spec")));
            let continued = place.json(&format!("tune tune.toml --from {run} --games 50 --verify 0"));
            assert_eq!((&continued["state"], &continued["start"]), (&json!("finished"), &before["values"]));
            assert_eq!(place.json(&format!("status {run}")), before);
        }
    }
}

#[test]
fn a_match_that_this_build_cannot_play_is_played_anew() {
    let place = restored("unfinished-1.gz");
    let _holder = place.coordinator("");
    for run in [4, 5] {
        assert!(place.exits(2, &format!("resume {run}")).1.contains("another built-in engine"));
    }
    assert!(place.json("status 4")["message"].as_str().unwrap().contains("`opposition rerun 4`"));
    assert_eq!(place.text("export 4 --format pgn").matches("[Result ").count(), 76);
    assert_eq!(place.json("rerun 4 --games 4")["games"], 4);
}

/// It has odds and clocks, the move predictor, self-play, a retired switch, and a tune that was extended and finished.
#[test]
fn every_kind_of_run_keeps_its_settings() {
    let place = restored("kinds-6.gz");
    let _holder = place.coordinator("");
    let limits = place.sql("select array_agg(game_limit order by run) from run_progress");
    assert_eq!(limits[0][0], json!(["40/8+0.08 against MT=250", "N=20", "N=20", "N=20", "N=50 against N=63", "N=100"]));

    let has_lines = |run: u64, lines: &str| {
        let spec = place.text(&format!("export {run} --format spec"));
        for wanted in lines.split("; ") {
            assert!(spec.lines().any(|line| line == wanted), "{wanted} in {spec}");
        }
    };
    has_lines(1, r#"priority = 3; sprt = [0.0, 5.0]; model = "logistic"; alpha = 0.04; book = "/srv/sample/book.epd""#);
    has_lines(1, r#"draw = false; syzygy_pieces = 5; time_margin_ms = 250; cpu_features = ["popcnt"]"#);
    has_lines(1, r#"tc = "40/8+0.08"; restart = true; args = ["--uci"]; dir = "/srv/sample"; nps = 1200000"#);
    has_lines(1, r#"Knight = "400"; tc = "MT=250"; nps = 900000"#);
    has_lines(6, r#"optimiser = "spsa"; window = 4; verify = 4; scale = "log"; start = "Sound""#);
    assert_eq!(place.text("export 6"), "Knight, 303\nRook Style, Sound\n");
    assert_eq!(place.text("export 4 --format pgn").matches("[Result ").count(), 2);

    for resume in ["match --resume 2", "resume 3"] {
        assert!(place.exits(2, resume).1.contains("another built-in engine"));
    }
    assert_eq!(place.json("rerun 2")["games"], 20);
}

/// Only `redo` reads the journal from its start, so this looks at the table.
#[test]
fn an_extension_and_a_finish_enter_the_journal() {
    let place = restored("kinds-6.gz");
    place.text("backup upgraded.gz");
    let backup = opposition_core::text::read(&place.path("upgraded.gz"), 1 << 30).unwrap();
    let rows = backup.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["row"].take());
    let journal: Vec<Value> = rows.filter(|row| row.get("input").is_some()).collect();
    let extension = json!({ "run": 6, "position": 1, "told": 52, "input": { "extend": { "pairs": 20000 } } });
    // Its 150 tuning pairs and the first verification's two end with pair 151.
    let finish = json!({ "run": 6, "position": 2, "told": 151, "input": "finish" });
    assert_eq!(journal, [extension, finish]);
}

#[test]
fn a_run_that_cannot_be_read_fails_alone() {
    let damage = |text: String, part: &str| {
        assert_eq!(text.matches(part).count(), 1, "{part}");
        text.replace(part, &format!("{part}?"))
    };
    let backup = damage(text_of(UCI_SAMPLE), r#"{\"format\":1,\"name\":\"ladder\","#);
    let place = Place::new();
    place.write("damaged", damage(backup, r#"{"run":2,"plan":"{\"format\":2,"#));
    place.text("restore damaged");
    let _holder = place.coordinator("");
    assert_eq!(place.json("status")["runs"].as_array().unwrap().len(), 6);

    for (run, part) in [(3, "spec"), (2, "checkpoint")] {
        place.command(&format!("resume {run}")).output().unwrap();
        let row = place.sql(&format!("select state, message from run_progress where run = {run}"))[0].take();
        assert_eq!(row[0], "failed");
        assert!(row[1].as_str().unwrap().contains(&format!("{part} cannot be read")), "{row}");
    }
    assert_eq!(place.json("match --resume 1")["games"], 200);
}

/// Fills the server as the build that made the sample would have, which `restore` cannot: it upgrades what it reads.
fn load_without_upgrade(server: &Postgres, place: &Place, name: &str) {
    let backup = text_of(name);
    place.write("header", backup.lines().next().unwrap());
    place.exits(2, "restore header");
    let (mut script, mut table) = (String::new(), String::new());
    for line in backup.lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        if let Some(name) = line["table"].as_str() {
            table = format!("private.{name}");
        } else if let Some(row) = line.get("row") {
            script += &format!("insert into {table} select * from json_populate_record(null::{table}, $j${row}$j$);\n");
        }
    }
    place.write("rows.sql", format!("\\set ON_ERROR_STOP on\nbegin;\n{script}commit;\n"));
    server.psql(&format!("\\i {}", place.path("rows.sql").display()));
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn an_upgrade_that_is_killed_midway_changes_nothing_and_the_next_start_completes_it() {
    let server = Postgres::start();
    let place = on(&server);
    load_without_upgrade(&server, &place, UCI_SAMPLE);
    let sorted_backup = |name: &str| {
        place.text(&format!("backup {name}"));
        let text = opposition_core::text::read(&place.path(name), 1 << 30).unwrap();
        text.lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>()
    };
    let before = sorted_backup("before.gz");

    // This holds the upgrade up when the tables have changed, and half of the specs.
    server.psql(
        r#"create table public.hold as select;
           create function public.wait() returns trigger language plpgsql
           as 'begin while exists (select from public.hold) loop perform pg_sleep(0.05); end loop; return new; end';
           create trigger wait before update on private.runs
           for each row when (new.id = 3 and new.spec like '{"format":2%') execute function public.wait()"#,
    );
    let doomed = place.spawn("coordinator --listen 127.0.0.1:0");
    let sleepers = "select count(*) from pg_stat_activity where wait_event = 'PgSleep'";
    wait_until("the upgrade is midway", || server.number(sleepers) == 1);
    drop(doomed);
    server.psql("delete from public.hold");

    assert!(sorted_backup("after.gz") == before);
    let _coordinator = place.coordinator("");
    assert_eq!(place.json("match --resume 1")["pentanomial"], json!([2, 18, 35, 35, 10]));
}
