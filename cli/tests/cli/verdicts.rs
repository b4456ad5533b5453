//! A verdict is that of all stages, and neither crashes nor a quarantined worker's games make a pass.

use std::path::Path;

use serde_json::{Value, json};

use crate::misbehaving::engine;
use crate::repository::{commit_engine, git};
use crate::support::*;
use crate::webhook_server::WebhookServer;

const TWO_STAGES: &str = "[stage.short]\nnodes = 100\nsprt = [0, 80]\n[stage.long]\nnodes = 120\nsprt = [0, 80]";
const RESULTS: &str =
    "select stage, state, verdict, test_verdict from run_results where stage is not null order by run";

fn add_project(place: &Place, stages: &str) {
    commit_engine(place, "main", 800, 111);
    place.write("opposition.toml", stages);
}

/// A branch from `main` whose engine is this shell script.
fn commit_script(place: &Place, branch: &str, script: &str) {
    git(place, &format!("checkout -q -b {branch} main"));
    place.write("engine.sh", format!("#!/bin/sh\n[ \"$1\" = bench ] && exec echo '222 nodes 1000 nps'\n{script}\n"));
    git(place, &format!("commit -q -a -m {branch} -m Bench:222"));
}

/// It is much stronger than `main`, but crashes in the first position that it gets, and `again` whenever that returns.
fn commit_crashing_engine(place: &Place, branch: &str, again: bool) {
    let (first, engine) = (place.path(&format!("{branch}.position")), engine());
    let script = format!(
        r#"while read -r line; do
             case $line in position*)
               [ -e '{0}' ] || {{ echo "$line" > '{0}'; kill -SEGV $$; exit; }}
               read -r first < '{0}'
               {again} && [ "$line" = "$first" ] && {{ kill -SEGV $$; exit; }}
             esac
             echo "$line"
           done | '{1}' Knight=320"#,
        first.display(),
        engine.display()
    );
    commit_script(place, branch, &script);
}

#[test]
fn a_crash_shows_everywhere_and_fails_a_branch_if_it_repeats() {
    let webhook = WebhookServer::start();
    webhook.open();
    let host = Place::new().with("OPPOSITION_WEBHOOK", &webhook.url);
    let coordinator = host.coordinator("");
    let author = Place::client_of(&coordinator);
    let _worker = author.spawn("worker --threads 1 --allow-engines");
    add_project(&author, TWO_STAGES);

    commit_crashing_engine(&author, "buggy", true);
    let (out, _) = author.exits(3, "test --no-preflight --exit-status --seed 1");
    let faults = "1 crash (repeatable) by the first player, none by the second";
    assert!(out.contains(&format!("the test has failed through its faults; in stage short, {faults}\n")), "{out}");
    assert!(out.contains(&format!("Fault | {faults}; the first player fails\n")), "{out}");
    let failed = author.json("status 1");
    assert!(failed["llr"].as_f64().unwrap() > 2.9, "{failed}");
    assert_eq!(
        [&failed["verdict"], &failed["outcome"], &failed["next_stage"]],
        [&json!("H0"), &json!("loss"), &Value::Null]
    );
    assert!(author.text("status --verdict H0").contains("1 to 0"));
    wait_until("the webhook has heard", || webhook.about(1).is_some());
    let post = webhook.about(1).unwrap();
    assert!(post["text"].as_str().unwrap().contains(faults), "{post}");
    assert_eq!([&post["verdict"], &post["test_verdict"]], ["H0", "H0"]);
    let page: Value = serde_json::from_str(&http_get(&coordinator.http, "/api/runs/1").1).unwrap();
    assert!(page["test_conclusion"].as_str().unwrap().starts_with("the test has failed"), "{page}");

    commit_crashing_engine(&author, "unlucky", false);
    let (out, _) = author.exits(0, "test --no-preflight --exit-status --seed 1");
    assert!(
        out.contains("the test has passed; in stage short, 1 crash by the first player, none by the second\n"),
        "{out}"
    );
    let blocks = [2, 3].map(|run| author.text(&format!("export {run} --format block")));
    assert!(blocks[0] == blocks[1] && out.ends_with(&blocks[0]), "{blocks:?}");
    let (short, long) = blocks[0].split_once("long:\n").unwrap();
    assert_eq!([short, long].map(|stage| stage.contains("Fault |")), [true, false]);
    assert_eq!(
        author.sql(RESULTS),
        json!([["short", "finished", "H0", "H0"], ["short", "finished", "H1", "H1"], ["long", "finished", "H1", "H1"]])
    );
}

#[test]
fn a_test_that_failed_its_second_stage_is_deleted_whole_or_not_at_all() {
    let place = Place::new();
    let _holder = place.coordinator("");
    add_project(&place, &TWO_STAGES.replace("120\nsprt = [0, 80]", "120\nsprt = [900, 1000]\nmodel = 'logistic'"));
    commit_engine(&place, "good", 320, 222);
    place.exits(3, "test --exit-status --no-preflight --seed 1");
    assert!(place.exits(2, "delete 2 --yes").1.contains("`opposition delete 1`"));
    for stage in [1, 2] {
        place.exits(3, &format!("test --resume {stage} --exit-status"));
    }
    assert!(place.text("status").contains("the test has failed in another stage"));
    assert_eq!(place.json("delete 1 --yes")["deleted"], json!([1, 2]));
    assert_eq!(place.json("status")["runs"], json!([]));
}

#[test]
fn a_quarantined_workers_pairs_are_played_again_unasked_and_later_stages_follow_the_new_result() {
    let host = Place::new();
    let coordinator = host.coordinator("");
    let author = Place::client_of(&coordinator);
    add_project(&author, TWO_STAGES);
    commit_script(&author, "good", &format!("exec '{}' Knight=320", engine().display()));
    commit_script(&author, "weak", &format!("exec '{}' Knight=${{MISBUILT:-3000}}", engine().display()));

    let broken = Place::client_of(&coordinator).with("MISBUILT", "320");
    let _broken_worker = broken.spawn("worker --threads 1 --allow-engines --name broken");
    for branch in ["weak", "good"] {
        author.text(&format!("test {branch} --exit-status --seed 1"));
    }
    let honest = [(); 2].map(|()| Place::client_of(&coordinator));
    let _workers = honest.each_ref().map(|place| place.spawn("worker --threads 1 --allow-engines"));
    wait_until("both have joined", || http_get(&coordinator.http, "/metrics").1.contains("opposition_workers 3"));
    author.text("rerun 1 --detach --sprt=0,0.1 --games 100000");
    wait_until("it is caught", || author.text("status 1").contains("quarantined broken"));
    author.text("stop 5");
    author.text("status --wait");

    let (out, _) = author.exits(3, "test --resume 2 --exit-status");
    assert!(out.contains("in stage short, the pairs of the quarantined broken were dropped"), "{out}");
    assert_eq!(author.json("test --resume 3 --exit-status")["stages"][1]["replayed_for"], json!(["broken"]));
    let stages = author.sql(RESULTS);
    assert_eq!(
        json!(stages.as_array().unwrap()[..4]),
        json!([
            ["short", "finished", "H0", "H0"],
            ["long", "stopped", "undecided", "H0"],
            ["short", "finished", "H1", "H1"],
            ["long", "finished", "H1", "H1"]
        ])
    );
    assert_eq!(
        author.sql("select count(*) from game_pairs where worker = 'broken' and run in (1, 3, 4)"),
        json!([[0]])
    );
    assert_eq!(author.json("redo 1")["state"], "finished");
}

#[test]
fn a_later_stage_waits_while_an_earlier_one_is_extended() {
    let place = Place::new();
    let coordinator = place.coordinator("");
    let author = Place::client_of(&coordinator);
    add_project(&author, "[stage.short]\nnodes = 50\ngames = 2\n[stage.long]\nnodes = 50\ngames = 100000");
    commit_engine(&author, "good", 320, 222);
    author.text("test --no-preflight --detach");
    let worker = author.spawn("worker --threads 1 --allow-engines");
    wait_until("the second stage plays", || author.games(2) > 0);
    worker.signal(libc::SIGTERM);
    worker.wait();

    author.text("resume 1 --games 4");
    assert_eq!(author.json("status 2")["message"], "it goes on if run 1 passes");
    assert!(author.exits(2, "resume 2").1.contains("only once run 1 has passed"));
    let games = author.games(2);
    let _worker = author.spawn("worker --threads 1 --allow-engines");
    wait_until("the second stage plays on", || author.games(2) > games);
    assert_eq!(author.games(1), 4);
}

#[test]
fn sentences_give_the_true_ends_and_allow_for_an_sprts_stop_while_the_json_keeps_the_plain_figures() {
    let place = Place::new();
    assert!(place.text("stats 0,0,3,0,7").contains("+301.1 [+153.6, +836.6] Elo"));

    let stopped = "stats 60,480,1000,586,80 --sprt 0,5";
    let (plain, figures) = (place.json("stats 60,480,1000,586,80"), place.json(stopped));
    assert_eq!((&figures["verdict"], &figures["elo"]), (&json!("H1"), &plain["elo"]));
    let [elo, low, high] = ["elo", "low", "high"].map(|key| figures["strength"][key].as_f64().unwrap());
    assert!(elo < plain["elo"].as_f64().unwrap() - 0.1, "{figures}");
    assert!(place.text(stopped).contains(&format!("{elo:+.1} [{low:+.1}, {high:+.1}] Elo")));
}

/// The sample's backup, with these rows added to their tables.
fn sample_backup(rows: &[(&str, Value)]) -> String {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/backup-5.gz");
    let backup = opposition_core::text::read(&sample, 1 << 30).unwrap();
    let (tables, end) = backup.trim_end().rsplit_once('\n').unwrap();
    let stored_rows = serde_json::from_str::<Value>(end).unwrap()["end"]["rows"].as_u64().unwrap();
    let added = rows.iter().flat_map(|(table, row)| [json!({ "table": table }), json!({ "row": row })]);
    let end = json!({ "end": { "rows": stored_rows + rows.len() as u64 } });
    added.chain([end]).fold(tables.to_owned(), |text, line| format!("{text}\n{line}")) + "\n"
}

#[test]
fn restored_results_are_judged_by_their_faults_and_get_their_true_ends() {
    let place = Place::new();
    place.write("sample", sample_backup(&[]));
    place.text("restore sample");
    let pair = place.sql("select max(pair) from game_pairs where run = 2 and phase = 'verify'")[0][0].clone();
    let fault = |game: u32| json!({ "run": 2, "pair": pair, "game": game, "player": 0, "worker": 1, "cause": "hang: no answer" });
    let mut rows = vec![("faults", fault(0)), ("faults", fault(1))];
    let matches =
        ["0,0,3,0,7", "9,0,1,0,0", "2,5,9,3,1", "1,2,4,2,1"].map(|counts| place.json(&format!("stats {counts}")));
    for (told, figures) in matches.iter().enumerate() {
        let (elo, elo_error) = (&figures["elo"], &figures["elo_error"]);
        let row = json!({ "run": 1, "told": told, "games": told, "pairs": 10, "elo": elo, "elo_error": elo_error });
        rows.push(("progress_matches", row));
    }

    let place = Place::new();
    place.write("edited", sample_backup(&rows));
    place.text("restore edited");
    let tune = place.json("status 2");
    assert!(tune["conclusion"].as_str().unwrap().contains("2 hangs with them, none with the start"), "{tune}");
    let claim = &tune["verifications"][1];
    assert_eq!((&claim["fails_by_faults"], &claim["strength"]["elo"]), (&json!(false), &claim["elo"]));
    let ends = place.sql("select elo_low, elo_high from progress_matches where run = 1 order by games");
    for (index, figures) in matches.iter().enumerate() {
        for (end, key) in ["low", "high"].iter().enumerate() {
            let (migrated, exact) = (ends[index][end].as_f64().unwrap(), figures["strength"][key].as_f64().unwrap());
            assert!((migrated - exact).abs() < 0.01, "{migrated} against {exact}");
        }
    }
}
