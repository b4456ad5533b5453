//! From self-play to a network that a fleet plays with.

use std::collections::BTreeSet;

use opposition_core::moe::Network;
use opposition_core::moe::model::Shape;

use crate::misbehaving::engine;
use crate::support::*;

pub(crate) fn files_in(place: &Place, folder: &str) -> BTreeSet<String> {
    let entries = std::fs::read_dir(place.path(folder)).into_iter().flatten();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(".data") || name.ends_with(".vf")).collect()
}

#[test]
fn self_play_gives_the_same_files_on_a_fleet_after_a_kill_and_its_network_reaches_the_workers() {
    const GENERATE: &str = "data generate --out shards --shard-games 40";
    let alone = Place::new();
    let expected = alone.json(&format!("{GENERATE} --games 300 --nodes 60 --seed 1"));
    assert_eq!(files_in(&alone, "shards").len(), 8);

    let host = Place::new();
    let coordinator = host.coordinator("");
    let (client, far) = (Place::client_of(&coordinator), Place::client_of(&coordinator));
    let _worker = far.spawn("worker --threads 1");
    let killed = client.spawn(&format!("{GENERATE} --games 200 --nodes 60 --seed 1"));
    wait_until("a file is written", || !files_in(&client, "shards").is_empty());
    drop(killed);
    assert_eq!(client.json(&format!("{GENERATE} --resume 1 --games 300")), expected);
    assert_eq!(files_in(&client, "shards"), files_in(&alone, "shards"));
    let listed = client.sql("select sum(pairs), sum(records), (select kind from run_progress) from data_shards");
    assert_eq!(listed[0], serde_json::json!([150, expected["records"], "data"]));
    assert_eq!(client.text("export 1 --format pgn"), "");

    let files: Vec<_> = files_in(&client, "shards").iter().map(|name| format!("shards/{name}")).collect();
    let lines = client.text(&format!("data export {}", files.join(" ")));
    let records: Vec<Vec<&str>> = lines.lines().map(|line| line.split(" | ").collect()).collect();
    assert_eq!(records.len() as u64, expected["records"]);
    let distinct: BTreeSet<_> = records.iter().map(|record| record[0]).collect();
    assert!(distinct.len() * 100 > records.len() * 99, "the games of a pair repeat each other");
    let count = |result| records.iter().filter(|r| r[1].parse::<i32>().unwrap() > 400 && r[2] == result).count();
    assert!(count("1.0") > 5 * count("0.0"), "White's leads are not White's wins");

    client.text(&format!("train eval {} --epochs 1 --threads 1 --out weak.safetensors", files.join(" ")));
    let played = client.json("match builtin,net=weak.safetensors builtin --games 20 --nodes 60 --seed 1");
    assert!(played["elo"].as_f64().unwrap() < -200.0, "{played}");
    assert!(client.exits(2, &format!("{GENERATE} --resume 2")).1.contains("no self-play"));
    assert!(client.exits(2, "rerun 1").1.contains("needs a folder"));
    client.write("tuned.txt", "knight, 333\n");
    assert!(client.exits(2, "tune --resume 2 --out tuned.txt").1.contains("run 2 is no tune"));
    assert_eq!(std::fs::read_to_string(client.path("tuned.txt")).unwrap(), "knight, 333\n");

    let design = "--width 256 --king-zones 4 --glance";
    client.text(&format!("train eval {} {design} --epochs 1 --threads 1 --out glancing.safetensors", files.join(" ")));
    let shape = Network::load(&client.path("glancing.safetensors")).unwrap().weights().shape();
    assert_eq!(shape, Shape::new(256, 4).unwrap().with_glance(true));
}

/// Each game's board, and then its moves with their scores.
pub(crate) fn games_in(place: &Place, folder: &str) -> Vec<Vec<u8>> {
    let mut games = Vec::new();
    for name in files_in(place, folder) {
        let bytes = std::fs::read(place.path(&format!("{folder}/{name}"))).unwrap();
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let end = 32 + 4 * rest[32..].chunks(4).position(|unit| unit == [0; 4]).unwrap();
            games.push(rest[..end].to_vec());
            rest = &rest[end + 4..];
        }
    }
    games
}

#[test]
fn an_engine_makes_its_own_openings_and_whole_games_that_do_not_repeat() {
    let (place, engine) = (Place::new(), engine().display());
    let _holder = place.coordinator("");
    let generate = format!("data generate --out games --player 'cmd={engine}' --format viriformat --shard-games 16");
    let made = place.json(&format!("{generate} --games 40 --depth 1 --genfens --adjudicate --seed 1"));
    let games = games_in(&place, "games");
    assert_eq!((games.len(), files_in(&place, "games").len()), (40, 3));
    assert_eq!(games.iter().collect::<BTreeSet<_>>().len(), 40);
    assert_eq!(games.iter().map(|game| &game[..28]).collect::<BTreeSet<_>>().len(), 20);
    assert_eq!(made["records"], games.iter().map(|game| (game.len() - 32) / 4).sum::<usize>());
    assert_eq!(place.json("data generate --out games --resume 1")["files"], made["files"]);

    for (options, expected) in [
        ("--nodes 60 --option Fault=no-scores", "prints no scores"),
        ("--nodes 60 --games 2000 --genfens stuck", "repeats itself after 256 openings"),
    ] {
        let (_, err) = place.exits(2, &format!("{generate} {options}"));
        assert!(err.contains(expected), "{err}");
    }
    assert!(place.exits(2, "data generate --out games --genfens").1.contains("needs a UCI engine"));
    assert!(place.exits(2, "data generate --out games --resume 1 --format records").1.contains("keeps it"));
}

#[test]
fn games_that_no_command_collects_pause_their_run() {
    let host = Place::new();
    let coordinator = host.coordinator("--uncollected-games 100");
    let client = Place::client_of(&coordinator);
    let generate = "data generate --out shards --shard-games 20";
    let killed = client.spawn(&format!("{generate} --games 1000000 --nodes 30"));
    wait_until("it is queued", || killed.log().contains("run 1"));
    drop(killed);
    let worker = client.spawn("worker --threads 1");
    wait_until("it has paused", || client.json("status 1")["state"] == "paused");
    assert!(client.text("status 1").contains("over 100 games wait for `data generate --resume`"));

    drop(worker);
    let _resumed = client.spawn(&format!("{generate} --resume 1"));
    wait_until("it is taken up again", || client.json("status 1")["state"] != "paused");
    assert!(files_in(&client, "shards").len() >= 5);
}
