//! What users have stored must open in every later version. Never change a sample: add one for each new version.

use std::path::{Path, PathBuf};
use std::process::Command;

use opposition_core::moe::Network;
use opposition_core::{Board, Params};
use serde_json::json;

use crate::support::*;

const FEN: &str = "r1bq1rk1/pp2bppp/2n1pn2/3p4/2PP4/2N2N2/PP2BPPP/R2QKB1R w KQ - 0 9";

pub(crate) fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").join(name)
}

pub(crate) fn place_with(names: &[&str]) -> Place {
    let place = Place::new();
    names.iter().for_each(|name| place.write(name, std::fs::read(sample(name)).unwrap()));
    place
}

#[test]
fn a_backup_and_a_spec_of_format_1_open_whole() {
    let place = place_with(&["backup-1.gz", "spec-1.toml", "openings.epd"]);
    assert_eq!(place.json("restore backup-1.gz")["rows"], 963);
    let _holder = place.coordinator("");
    let found = place.sql(
        "select (select array_agg(state || ' ' || games order by run) from run_progress),
                (select array[count(*), sum(score)] from game_pairs), (select count(*) from parameter_history),
                (select count(*) from population), (select count(*) from history_archive)",
    );
    assert_eq!(
        found,
        json!([[["finished 100", "finished 200", "finished 4", "paused 1158"], [735, 743], 16, 120, 25]])
    );
    assert_eq!(place.text("export 1"), "knight, 448\nbishop, 333\n");
    assert_eq!(place.json("status 1")["verification"]["pentanomial"], json!([0, 0, 2, 0, 2]));
    assert_eq!(place.text("export 3 --format pgn").matches("[Result ").count(), 4);
    assert!(place.text("token list").contains("sample"));

    // The stored history says that a knight is worth less still, which 50 games from the same start hardly show.
    let continued = place.json("tune spec-1.toml --from 1 --verify 0 --games 50");
    let same_start = place.read("spec-1.toml").replace("knight = { ", "knight = { start = 448, ");
    place.write("same-start.toml", same_start.replace("start = 330", "start = 333"));
    let afresh = place.json("tune same-start.toml --verify 0 --games 50");
    assert_eq!([&continued["start"], &afresh["start"]], [&json!({ "knight": 448, "bishop": 333 }); 2]);
    let knight = |tune: &serde_json::Value| tune["values"]["knight"].as_f64().unwrap();
    assert!(knight(&continued) + 40.0 < knight(&afresh), "{continued} {afresh}");

    let fresh = place.json("tune spec-1.toml");
    assert_eq!((&fresh["name"], &fresh["games"], &fresh["seed"]), (&json!("every key"), &json!(100), &json!(5)));
    assert_eq!(fresh["start"], json!({ "knight": 500, "bishop": 330 }));
}

/// It holds plans of format 2, a checkpoint of format 2, a ladder's, specs of format 1 with all their parts, and a registered project.
#[test]
fn a_backup_of_schema_5_and_a_project_file_of_format_1_open_whole() {
    let place = place_with(&["backup-5.gz", "project-1.toml"]);
    assert_eq!(place.json("restore backup-5.gz")["rows"], 1243);
    let _holder = place.coordinator("");
    assert_eq!(place.json("status 1")["note"], "a sample");
    assert_eq!(place.json("status 2")["verifications"][1]["pentanomial"], json!([1, 0, 1, 3, 0]));
    assert!(place.text("token list").contains("ann"));

    let registered = place.json("project list")["projects"][0].clone();
    assert_eq!(registered["stages"][1], json!({ "name": "ltc", "limit": "40+0.4", "is_usual": true }));
    assert_eq!(place.json("project add project-1.toml"), registered);

    // Each of these loads a stored optimiser.
    place.write("pieces.txt", "knight, 500, 100, 900\nrook, log, 300, 100, 1000");
    for (options, start) in [("--from 1 --nodes 30", [220, 706]), ("--from 2 --for N=400", [461, 380])] {
        let continued = place.json(&format!("tune --params pieces.txt --games 50 --verify 0 {options}"));
        assert_eq!(continued["start"], json!({ "knight": start[0], "rook": start[1] }));
    }
}

/// It holds a run of format 2 that was extended, with its journal, and a registered project of format 3.
#[test]
fn a_backup_of_schema_11_opens_whole() {
    let place = place_with(&["backup-11.gz", "project-1.toml"]);
    assert_eq!(place.json("restore backup-11.gz")["rows"], 122);
    let _holder = place.coordinator("");
    assert_eq!(place.text("export 1"), "knight, 593\nbishop, 601\nrook, 601\nqueen, 609\n");
    assert!(place.text("export 1 --format spec").contains("optimiser = \"spsa\""));
    let registered = place.json("project list")["projects"][0].take();
    assert_eq!(place.json("project add project-1.toml"), registered);
}

/// It holds three pooled tests, a run of parts, a checkpoint of format 3, and a ladder's of format 2 that drew on it.
#[test]
fn a_backup_of_schema_14_opens_whole() {
    let place = place_with(&["backup-14.gz"]);
    assert_eq!(place.json("restore backup-14.gz")["rows"], 2833);
    let _holder = place.coordinator("");
    assert_eq!(place.json("status 1")["pooled_with"], json!([2, 3]));
    assert_eq!(place.sql("select games from pool_members order by run"), json!([[356], [342], [198]]));
    assert_eq!(place.sql("select subjects from part_results order by part"), json!([[["Add a"]], [["Add b"]]]));
    assert!(place.text("status 5").contains("37 ± 67"));
    assert_eq!(place.json("status 6")["drew_on"], json!([5]));
    assert!(place.text("export 6 --format spec").contains("steepness_error"));

    // Each of these loads a stored optimiser.
    place.write("pieces.txt", "knight, 500, 100, 900\nrook, 300, 100, 3000");
    let tune = |options: &str| place.json(&format!("tune --params pieces.txt --games 50 --verify 0 {options}"));
    assert_eq!(tune("--nodes 20")["drew_on"], json!([5]));
    assert_eq!(tune("--from 6 --for N=400")["start"], json!({ "knight": 449, "rook": 614 }));
}

/// The sample's keys were made for it, and guard nothing.
#[test]
fn a_token_keys_and_a_known_certificate_of_version_1_still_hold() {
    let host = place_with(&["access-1.tar.gz"]).of_another_account();
    assert!(
        Command::new("tar").args(["-xzf", "access-1.tar.gz"]).current_dir(host.path("")).status().unwrap().success()
    );
    let account_key = host.read("state/opposition/account-v1.pem");
    host.text("restore runs.gz");
    let coordinator = host.coordinator("");
    host.text("status");
    assert_eq!(host.read("state/opposition/account-v1.pem"), account_key);
    Place::client_of(&coordinator)
        .of_another_account()
        .with("OPPOSITION_TOKEN", &host.read("admin.token"))
        .text("status");

    let other_host = Place::new().with("OPPOSITION_TOKEN", "secret");
    let other = other_host.coordinator("");
    let client = Place::client_of(&other).with("OPPOSITION_TOKEN", "secret");
    std::fs::create_dir_all(client.path("data/known-coordinators-v1")).unwrap();
    let known = format!("data/known-coordinators-v1/{}", other.address.replace(':', "_"));
    client.write(&known, host.read("known-coordinators-v1/127.0.0.1_17191"));
    let (_, refusal) = client.exits(1, "status");
    assert!(refusal.contains(&format!("delete {}", client.path(&known).display())), "{refusal}");
}

/// PostgreSQL opens only the folders of its own major version, so another one needs a new format and a migration.
#[test]
fn the_data_folder_is_format_1_and_a_newer_one_is_left_alone() {
    let place = Place::without_database();
    let settings = "select current_setting('server_version_num')::int / 10000, current_setting('fsync'), \
                    current_setting('synchronous_commit')";
    assert_eq!((place.sql(settings), place.read("data/database/format").trim()), (json!([[18, "on", "on"]]), "1"));
    place.write("data/database/format", "2\n");
    assert!(place.exits(1, "status").1.contains("has format 2"));
    assert_eq!(place.read("data/database/format"), "2\n");
}

#[test]
fn an_evaluator_of_each_format_gives_the_same_score() {
    assert_eq!(verdict_of("evaluator-1.safetensors.gz"), (213, [462, 302, 236]));
    assert_eq!(verdict_of("evaluator-2.safetensors.gz"), (-80, [142, 408, 450]));
    assert_eq!(verdict_of("evaluator-3.safetensors.gz"), (-80, [429, 41, 530]));
}

fn verdict_of(evaluator: &str) -> (i32, [u32; 3]) {
    let (place, mut bytes) = (Place::new(), Vec::new());
    let packed = std::fs::File::open(sample(evaluator)).unwrap();
    std::io::copy(&mut flate2::read::GzDecoder::new(packed), &mut bytes).unwrap();
    place.write("net", bytes);
    let (network, board) = (Network::load(&place.path("net")).unwrap(), Board::from_fen(FEN).unwrap());
    let score = network.explain(&Params::neutral(), &board).score;
    (score, network.wdl().per_mille(score, &board))
}

#[test]
fn a_predictor_records_and_a_journal_of_format_1_read_the_same() {
    let place = place_with(&["policy-1.safetensors.gz", "records-1.data", "journal-1.jsonl"]);
    let predicted = place.json(&format!("policy predict --net policy-1.safetensors.gz --fen '{FEN}'"));
    assert_eq!(predicted["move"], "Ne4");
    assert!((predicted["moves"][0]["probability"].as_f64().unwrap() - 0.7245).abs() < 0.001, "{predicted}");

    let records = place.text("data export records-1.data");
    assert_eq!(records.lines().count(), 3);
    assert!(records.ends_with("rnbqkbnr/p1pppppp/1p6/8/8/1P6/P1PPPPPP/RNBQKBNR w KQkq - 0 1 | 19\n"));
    assert_eq!(place.text("data export records-1.data --only-with-results"), "");

    let journal = place.read("journal-1.jsonl");
    place.text("bench optimisers --problems flat --optimisers spsa --games 100 --seeds 1 --journal journal-1.jsonl");
    assert_eq!(place.read("journal-1.jsonl"), journal, "the run was not played again");
}
