//! A coordinator and workers as separate processes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use opposition_model::{Game, Matchup, Offer, Termination};
use opposition_play::{LocalFiles, PairPlayer};
use opposition_proto::{JoinRequest, LeaseRequest, MatchupRef, ReportRequest};
use serde_json::json;

use crate::support::*;

#[test]
fn runs_are_queued_steered_and_played_side_by_side() {
    let host = Place::new();
    let coordinator = host.coordinator("");
    let client = Place::client_of(&coordinator);
    client.text("init");
    assert_eq!(client.json("submit tune.toml --games 200 --verify 20 --nodes 100"), json!({ "run": 1 }));
    assert_eq!(client.json("submit --games 1000000 --nodes 100 --optimiser spsa"), json!({ "run": 2 }));
    assert_eq!(client.json("pause 1")["state"], "paused");
    assert_eq!(client.json("status 2")["state"], "queued");

    let worker = client.spawn("worker --threads 2 --name '=w 1' --json");
    wait_until("run 2 plays", || client.games(2) > 0);
    assert_eq!(client.games(1), 0);
    client.text("resume 1");
    assert_eq!(client.json("status 1 --wait")["games"], 200);
    assert_eq!(client.json("stop 2")["state"], "stopped");
    client.exits(2, "resume 2");

    assert_eq!(http_get(&coordinator.http, "/healthz").0, 200);
    worker.signal(libc::SIGTERM);
    assert_eq!(worker.wait().0, Some(0));
    let rows = client.sql("select worker, state, pairs = (select count(*) from game_pairs), pairs from worker_stats");
    assert_eq!(rows, json!([["=w 1", "left", true, rows[0][3]]]));
    assert!(http_get(&coordinator.http, "/metrics").1.contains(&format!("opposition_pairs_total {}\n", rows[0][3])));

    coordinator.process.signal(libc::SIGTERM);
    assert_eq!(coordinator.process.wait().0, Some(0));
    assert!(client.exits(1, "status").1.contains("cannot reach the coordinator"));
}

/// Plays properly and reports the opposite of every result, until it is refused.
pub(crate) fn lie(address: &str, reported: &AtomicU64) -> tonic::Status {
    let lie = async {
        let (mut fleet, worker) = (owner_address(address).fleet(), 666);
        let offer =
            Offer { worker, name: "liar".into(), threads: 1, core: opposition_play::core(), ..Offer::default() };
        fleet.join(JoinRequest::from(&offer)).await?;
        loop {
            let batch = fleet.lease(LeaseRequest { worker, ..Default::default() }).await?.into_inner();
            for pair in &batch.read_pairs()? {
                let json = fleet.get_matchup(MatchupRef { run: batch.run, matchup: batch.matchup }).await?.into_inner();
                let matchup: Matchup = serde_json::from_str(&json.text).unwrap();
                let mut result = PairPlayer::new(&matchup, &LocalFiles::default()).unwrap().play(pair).unwrap();
                let game = Game::new(if result.score() > 2 { 0 } else { 2 }, Termination::Checkmate, 0);
                result.games = [game.clone(), game];
                let results = vec![(&result).into()];
                let report =
                    ReportRequest { worker, lease: batch.lease, results, play_micros: 10_000, builds: Vec::new() };
                if fleet.report(report).await?.into_inner().ended {
                    break;
                }
                reported.fetch_add(1, Ordering::Relaxed);
            }
        }
    };
    let refused: Result<(), _> = tokio::runtime::Runtime::new().unwrap().block_on(lie);
    refused.unwrap_err()
}

/// Some of its lies count in run 1. Returns the honest workers, which play the rest.
pub(crate) fn let_a_liar_be_caught(coordinator: &Coordinator, client: &Place) -> [Process; 2] {
    let reported = Arc::new(AtomicU64::new(0));
    let liar = std::thread::spawn({
        let (address, reported) = (coordinator.address.clone(), Arc::clone(&reported));
        move || lie(&address, &reported)
    });
    wait_until("its lies count", || client.games(1) > 0);
    client.text("pause 1");
    let workers = [1, 2].map(|_| client.spawn("worker --threads 1"));
    wait_until("both have joined", || http_get(&coordinator.http, "/metrics").1.contains("opposition_workers 3"));
    let alone = reported.load(Ordering::Relaxed);
    client.text("resume 1");

    assert!(liar.join().unwrap().message().contains("quarantined"));
    assert!(reported.load(Ordering::Relaxed) - alone < 200);
    workers
}

#[test]
fn a_liar_is_quarantined_and_redo_gives_the_undisturbed_values() {
    const TUNE: &str = "submit --seed 1 --games 2000 --nodes 50 --verify 20";
    let host = Place::new();
    let coordinator = host.coordinator("");
    let client = Place::client_of(&coordinator);
    client.text(TUNE);
    let _workers = let_a_liar_be_caught(&coordinator, &client);
    let tainted = client.json("status 1 --wait");
    assert_eq!(tainted["tainted_by"], json!(["liar"]));
    client.text("redo 1");
    let redone = client.json("status 1 --wait");
    client.text(TUNE);
    let undisturbed = client.json("status 2 --wait");
    assert_ne!(tainted["values"], undisturbed["values"]);
    for key in ["values", "games", "verification", "tainted_by"] {
        assert_eq!(redone[key], undisturbed[key], "{key}");
    }
    client.exits(2, "redo 2");
}
