//! A folder of training data holds each good game once, whatever happens to its run.

use std::collections::BTreeSet;

use serde_json::json;

use crate::data::{files_in, games_in};
use crate::formats::place_with;
use crate::misbehaving::engine;
use crate::repository::{commit_engine, git};
use crate::support::*;

const BUILTIN: &str = "data generate --player builtin,eval=classical --nodes 30 --format viriformat";

/// Fails if one is there twice.
#[track_caller]
fn distinct_games(place: &Place, folder: &str) -> BTreeSet<Vec<u8>> {
    let games = games_in(place, folder);
    let distinct: BTreeSet<_> = games.iter().cloned().collect();
    assert_eq!(distinct.len(), games.len(), "games are repeated in {folder}");
    distinct
}

#[test]
fn two_runs_write_different_games() {
    let place = Place::new();
    let _holder = place.coordinator("");
    for _ in 0..2 {
        place.text(&format!("{BUILTIN} --games 10 --out games"));
    }
    assert_eq!(files_in(&place, "games").len(), 2);
    assert!(distinct_games(&place, "games").len() > 10);
}

#[test]
fn beside_a_project_file_its_engine_writes_viriformat() {
    let place = Place::new();
    commit_engine(&place, "main", 320, 111);
    place.write("opposition.toml", "[stage.short]\nnodes = 100\n");
    git(&place, "add opposition.toml");
    git(&place, "commit -q -m Project");
    let _holder = place.coordinator("");
    for (run, player, name, ending) in [
        (1, "", "self-play of main", ".vf"),
        (2, "--player project", "self-play of main", ".data"),
        (3, "--player builtin", "self-play", ".data"),
    ] {
        let made = place.json(&format!("data generate {player} --games 2 --nodes 50 --out games"));
        assert!(made["files"][0].as_str().unwrap().ends_with(ending), "{made}");
        assert_eq!(place.json(&format!("status {run}"))["name"], name);
    }
}

#[test]
fn kills_and_a_stop_leave_each_played_game_in_one_file() {
    let host = Place::new();
    let coordinator = host.coordinator("");
    let client = Place::client_of(&coordinator);
    let _worker = client.spawn("worker --threads 1");
    let mut command = format!("{BUILTIN} --games 1000000 --seed 5 --out games --shard-games 2");
    // With another size each time, a file that was written and not listed is never simply written again.
    for shard_games in [4, 2, 6, 2, 4, 2] {
        let before = files_in(&client, "games");
        let killed = client.spawn(&command);
        while files_in(&client, "games").is_subset(&before) {
            assert!(!killed.log().contains("error"));
            std::thread::yield_now();
        }
        drop(killed);
        command = format!("data generate --resume 1 --out games --shard-games {shard_games}");
    }
    client.text("stop 1");
    let stopped = client.json("data generate --resume 1 --out games");
    assert_eq!(stopped["state"], "stopped");

    client.text(&format!("{BUILTIN} --games {} --seed 5 --out undisturbed", stopped["games"]));
    assert!(distinct_games(&client, "games") == distinct_games(&client, "undisturbed"));
}

/// Run 1, whose first games are in files and were played by a worker that has since been quarantined.
struct TaintedRun {
    client: Place,
    /// Plays the same games as run 1 should, given `--games` and `--out`.
    generate: String,
    _workers: [Process; 2],
    _coordinator: Coordinator,
    _host: Place,
}

impl TaintedRun {
    fn with_budget(games: u64) -> Self {
        let host = Place::new();
        let coordinator = host.coordinator("");
        let client = Place::client_of(&coordinator);
        client.write_program("engine.sh", &format!("exec '{}' Knight=${{KNIGHT:-320}}", engine().display()));
        let generate = "data generate --player cmd=./engine.sh --nodes 60 --adjudicate --seed 7 --format viriformat";

        let faulty_machine = Place::client_of(&coordinator).with("KNIGHT", "900");
        let _faulty = faulty_machine.spawn("worker --threads 1 --allow-engines --name faulty");
        client.text(&format!("{generate} --games 8 --shard-games 4 --out games"));
        assert_eq!(files_in(&client, "games").len(), 2);
        let workers = [1, 2].map(|_| client.spawn("worker --threads 1 --allow-engines"));
        wait_until("both have joined", || client.sql("select count(*) from worker_stats") == json!([[3]]));
        client.text(&format!("resume 1 --games {games}"));
        wait_until("it is caught", || client.json("status 1")["tainted_by"] == json!(["faulty"]));
        client.write("games/users.vf", "");
        Self { client, generate: generate.into(), _workers: workers, _coordinator: coordinator, _host: host }
    }

    fn good_games(&self, games: u64) -> BTreeSet<Vec<u8>> {
        self.client.text(&format!("{} --games {games} --out undisturbed", self.generate));
        distinct_games(&self.client, "undisturbed")
    }
}

#[test]
fn a_quarantined_workers_games_are_named_and_played_again() {
    let run = TaintedRun::with_budget(300);
    let (_, remarks) = run.client.exits(0, "data generate --resume 1 --out games");
    assert!(remarks.contains("the quarantined faulty"), "{remarks}");
    assert!(distinct_games(&run.client, "games") == run.good_games(300));
    assert!(run.client.path("games/users.vf").exists());
}

#[test]
fn a_stopped_run_gives_its_good_games_and_none_of_a_quarantined_worker() {
    let run = TaintedRun::with_budget(1_000_000);
    let client = &run.client;
    let caught_at = client.games(1);
    wait_until("others play on", || client.games(1) >= caught_at + 20);
    client.text("stop 1");
    let (_, remarks) = client.exits(0, "data generate --resume 1 --out games");
    let collected = distinct_games(client, "games");
    // A pair that waited for an earlier one when the run stopped is its worker's, but not among the run's games.
    let games = client.games(1);
    let tainted = format!("select 2 * count(*) from game_pairs where worker = 'faulty' and 2 * pair < {games}");
    let tainted_games = client.sql(&tainted)[0][0].as_u64().unwrap();
    assert!(
        remarks.contains(&format!(": {tainted_games} games are left out, since the quarantined faulty")),
        "{remarks}"
    );

    let good = run.good_games(games);
    assert!(collected.is_subset(&good) && (good.len() - collected.len()) as u64 <= tainted_games);
    client.text("data generate --resume 1 --out games");
    assert!(distinct_games(client, "games") == collected);
}

#[test]
fn a_run_that_this_build_cannot_play_still_gives_its_games() {
    let place = place_with(&["unfinished-1.gz"]);
    place.text("restore unfinished-1.gz");
    let _holder = place.coordinator("");
    let unwritten = "select games - (select coalesce(2 * sum(pairs), 0) from data_shards where run = 5)
                     from run_progress where run = 5";
    assert_eq!(place.sql(unwritten), json!([[16]]));
    let (_, err) = place.exits(2, "data generate --resume 5 --out games");
    assert!(err.contains("another built-in engine"), "{err}");
    assert_eq!((place.sql(unwritten), files_in(&place, "games").len()), (json!([[0]]), 1));
}
