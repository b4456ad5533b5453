//! From self-play to a network that a fleet plays with.

use std::collections::BTreeSet;

use crate::support::*;

fn files_in(place: &Place, folder: &str) -> BTreeSet<String> {
    let entries = std::fs::read_dir(place.path(folder)).into_iter().flatten();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(".data")).collect()
}

#[test]
fn self_play_gives_the_same_files_on_a_fleet_after_a_kill_and_its_network_reaches_the_workers() {
    const GENERATE: &str = "data generate --out shards --shard-games 40";
    let alone = Place::new();
    let expected = alone.json(&format!("{GENERATE} --games 300 --nodes 60"));
    assert_eq!(files_in(&alone, "shards").len(), 8);

    let host = Place::new();
    let coordinator = host.coordinator("");
    let (client, far) = (Place::client_of(&coordinator), Place::client_of(&coordinator));
    let _worker = far.spawn("worker --threads 1");
    let killed = client.spawn(&format!("{GENERATE} --games 200 --nodes 60"));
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
    let played = client.json("match builtin,net=weak.safetensors builtin --games 20 --nodes 60");
    assert!(played["elo"].as_f64().unwrap() < -200.0, "{played}");
    assert!(client.exits(2, &format!("{GENERATE} --resume 2")).1.contains("no self-play"));
}
