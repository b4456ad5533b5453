//! How matchups are prepared, shared, scaled and refused.

use std::collections::BTreeMap;
use std::fs;

use opposition_model::{Blame, Engine, Evaluator, Limit, Player, Source};
use opposition_play::uci::EngineLog;

use crate::coordinator::Coordinator;
use crate::fleet_engines::{NOTING_ENGINE, against_builtin, binary, starts};
use crate::support::*;

#[test]
fn matchups_that_differ_only_in_their_limits_share_their_engines() {
    let mut coordinator = Coordinator::new();
    coordinator.config.threads = 1;
    let first = against_builtin(binary(&coordinator, NOTING_ENGINE), external(&[]));
    let mut other_options = first.clone();
    other_options.players[0].options = external(&[("Knight", "500")]).options;
    let matchups =
        [first.clone(), first.at(Limit::of_nodes(600), 6.0), first.at(Limit::of_nodes(30), 0.3), other_options];
    let worker = coordinator.start_worker();
    for (matchup, place) in matchups.iter().zip(0..) {
        let number = u64::from(place);
        coordinator.queue_at(1, place, matchup, number..number + 1);
        coordinator.wait_until("it is played", |state| state.results.len() as u64 > number);
        let alone = pair_player(matchup).play(&pair(number)).unwrap();
        assert_eq!(coordinator.state().results.last(), Some(&alone));
        assert_eq!(starts(&coordinator).len(), if place < 3 { 1 } else { 2 });
    }
    worker.drain.cancel();
    coordinator.outcome_of(worker).unwrap();
}

#[test]
fn a_refusal_says_whose_fault_it_is_and_carries_the_log() {
    let coordinator = Coordinator::new();
    let broken = Source::Git(coordinator.scratch.commit_engine(1, "@seq 500; false"));
    coordinator.queue(1, &against_builtin(broken, external(&[])), 0..1);
    let mut for_other_processors = matchup(builtin(), builtin());
    for_other_processors.rules.cpu_features = vec!["avx2".into(), "neon".into()];
    coordinator.queue(2, &for_other_processors, 1..2);
    let other_engine =
        Player { engine: Engine::Builtin { evaluator: Evaluator::Classical, signature: 1 }, ..builtin() };
    coordinator.queue(3, &matchup(other_engine.clone(), other_engine), 2..3);
    assert_eq!(coordinator.work_off().pairs, 0);

    let refusals: BTreeMap<_, _> = coordinator.state().refusals.iter().cloned().collect();
    assert!(refusals.values().map(|refusal| refusal.blame).eq([Blame::Run, Blame::Worker, Blame::Worker]));
    assert!(refusals[&1].log.starts_with("1\n2\n") && refusals[&1].log.contains("\n500\n"));
}

#[test]
fn a_passing_fault_is_tried_again() {
    let coordinator = Coordinator::new();
    let scratch = &coordinator.scratch;
    let git = scratch.commit_engine(1, "true");
    fs::rename(scratch.path("repository"), scratch.path("away")).unwrap();
    coordinator.queue(1, &against_builtin(Source::Git(git), external(&[])), 0..1);
    let worker = coordinator.start_worker();
    coordinator.wait_until("the pair is handed back", |state| state.granted > 0 && state.leases.is_empty());
    coordinator.wait_until("it says why", |state| !state.refusals.is_empty());
    fs::rename(scratch.path("away"), scratch.path("repository")).unwrap();
    coordinator.wait_until("it plays", |state| state.results.len() == 1);
    worker.drain.cancel();
    coordinator.outcome_of(worker).unwrap();
    assert!(coordinator.state().refusals.iter().all(|(_, refusal)| refusal.blame == Blame::Passing));
}

#[test]
fn clocks_are_scaled_by_the_engines_bench_on_every_seat_and_reported() {
    let mut coordinator = Coordinator::new();
    coordinator.config.threads = 3;
    // Each bench waits until three have started, so they can only end if they run at once.
    let engine = r#"[ "$1" = bench ] || exec "$ENGINE" "Log=$SCRATCH/log"
        echo >> "$SCRATCH/benches"
        until [ "$(wc -l < "$SCRATCH/benches")" -ge 3 ]; do sleep 0.01; done
        echo 9 nodes 500 nps"#;
    let first = Player { own_limit: clock("100+1"), nps: Some(1000), ..external(&[]) };
    coordinator.queue(1, &against_builtin(binary(&coordinator, engine), first), 0..1);
    coordinator.work_off();
    assert_eq!(coordinator.state().results[0].played_limits, Some([clock("200+2").unwrap(), Limit::of_nodes(100)]));
    assert!(!coordinator.scratch.receivers_of("go wtime 202000 ").is_empty());
}

#[test]
fn the_engine_that_is_tried_out_plays_and_its_conversation_is_logged() {
    let mut coordinator = Coordinator::new();
    coordinator.config.threads = 1;
    coordinator.config.engine_log = Some(EngineLog::open(&coordinator.scratch.path("uci.log")).unwrap());
    let matchup = against_builtin(binary(&coordinator, NOTING_ENGINE), external(&[]));
    coordinator.queue(1, &matchup, 0..2);
    assert_eq!((coordinator.work_off().pairs, starts(&coordinator).len()), (2, 1));
    let log = fs::read_to_string(coordinator.scratch.path("uci.log")).unwrap();
    assert_eq!(log.matches("external#1 < ucinewgame").count(), 4);
}
