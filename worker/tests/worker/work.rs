//! The services beyond `Fleet`, and coordinators that lack them.

use std::fs;

use opposition_play::LATEST_ARBITER;
use opposition_play::uci::EngineLog;
use opposition_proto::uci::Source;
use opposition_proto::{Blame, Player, Rules, feature};
use tonic::Status;

use crate::coordinator::Coordinator;
use crate::fleet_engines::{NOTING_ENGINE, against_builtin, binary, starts};
use crate::support::*;

#[test]
fn a_worker_says_what_it_offers_and_plays_each_pair_at_its_limit() {
    let coordinator = Coordinator::new();
    let rules = rules(builtin(), builtin());
    coordinator.state().limits.insert(1, nodes(600).unwrap());
    coordinator.queue(1, &rules, 0..3);
    coordinator.work_off();
    let mut state = coordinator.state();
    state.results.sort_by_key(|result| result.number);
    let mut players = pair_player(&rules);
    let expected = [(0, 100), (1, 600), (2, 100)]
        .map(|(number, limit)| players.play_at(&pair(number), &nodes(limit).unwrap()).unwrap());
    assert_eq!(state.results, expected);
    let offer = &state.offers[0];
    assert!(offer.arbiters.contains(&1) && offer.features.contains(&feature::PAIR_LIMITS.to_owned()));
    assert_eq!(offer.features.contains(&feature::cpu("SSE2")), cfg!(target_arch = "x86_64"));
}

#[test]
fn a_worker_follows_its_coordinator_through_an_upgrade_and_a_downgrade() {
    let coordinator = Coordinator::new();
    let crashing = against_builtin(binary(&coordinator, NOTING_ENGINE), external(&[("Fault", "crash")]));
    let play_run = |run: u64| {
        coordinator.queue(run, &crashing, run..run + 1);
        coordinator.wait_until("the pair is reported", |state| state.results.len() as u64 == run);
        coordinator.state().details.iter().map(|details| details.number).collect::<Vec<_>>()
    };
    // The coordinator remembers the worker across a restart, so nothing tells it to join again.
    let restart = |is_old| {
        let mut state = coordinator.state();
        state.outage = Some(Status::unavailable("restarting"));
        state.failed_calls = 0;
        drop(state);
        coordinator.wait_until("the worker notices", |state| state.failed_calls >= 8);
        coordinator.state().is_old = is_old;
        coordinator.state().outage = None;
    };
    coordinator.state().is_old = true;
    let worker = coordinator.start_worker();
    assert_eq!((play_run(1), coordinator.state().offers.len()), (vec![], 0));
    restart(false);
    assert_eq!(play_run(2), [2]);
    coordinator.wait_until("it makes its offer", |state| !state.offers.is_empty());
    restart(true);
    assert_eq!(play_run(3), [2]);
    worker.drain.cancel();
    assert_eq!(coordinator.outcome_of(worker).unwrap().pairs, 3);
}

#[test]
fn a_refusal_says_whose_fault_it_is_and_carries_the_log() {
    let coordinator = Coordinator::new();
    let broken = Source::Git(coordinator.scratch.commit_engine(1, "@seq 500; false"));
    coordinator.queue(1, &against_builtin(broken, external(&[])), 0..1);
    let mut for_other_processors = terms(LATEST_ARBITER, rules(builtin(), builtin()));
    for_other_processors.cpu_features = vec!["avx2".into(), "neon".into()];
    coordinator.queue_terms(2, for_other_processors, 1..2);
    coordinator.queue_terms(3, terms(LATEST_ARBITER + 1, rules(builtin(), builtin())), 2..3);
    assert_eq!(coordinator.work_off().pairs, 0);

    let mut refusals = coordinator.state().full_refusals.clone();
    refusals.sort_by_key(|full| full.release.clone().unwrap().refusal.unwrap().run);
    assert_eq!(
        refusals.iter().map(|full| full.blame()).collect::<Vec<_>>(),
        [Blame::Run, Blame::Worker, Blame::Worker]
    );
    assert!(refusals[0].log.starts_with("1\n2\n") && refusals[0].log.contains("\n500\n"));
}

#[test]
fn a_passing_fault_is_tried_again_with_a_coordinator_of_any_age() {
    for is_old in [false, true] {
        let coordinator = Coordinator::new();
        coordinator.state().is_old = is_old;
        let scratch = &coordinator.scratch;
        let git = scratch.commit_engine(1, "true");
        fs::rename(scratch.path("repository"), scratch.path("away")).unwrap();
        coordinator.queue(1, &against_builtin(Source::Git(git), external(&[])), 0..1);
        let worker = coordinator.start_worker();
        coordinator.wait_until("the pair is handed back", |state| state.granted > 0 && state.leases.is_empty());
        coordinator.wait_until("it says why", |state| is_old || !state.full_refusals.is_empty());
        fs::rename(scratch.path("away"), scratch.path("repository")).unwrap();
        coordinator.wait_until("it plays", |state| state.results.len() == 1);
        worker.drain.cancel();
        coordinator.outcome_of(worker).unwrap();
        let state = coordinator.state();
        assert!(state.refusals.is_empty() && state.full_refusals.iter().all(|full| full.blame() == Blame::Passing));
    }
}

#[test]
fn clocks_are_scaled_by_the_engines_bench_on_every_seat_and_reported() {
    let mut coordinator = Coordinator::new();
    coordinator.config.scale_clocks = true;
    coordinator.config.threads = 3;
    // Each bench waits until three have started, so they can only end if they run at once.
    let engine = r#"[ "$1" = bench ] || exec "$ENGINE" "Log=$SCRATCH/log"
        echo >> "$SCRATCH/benches"
        until [ "$(wc -l < "$SCRATCH/benches")" -ge 3 ]; do sleep 0.01; done
        echo 9 nodes 500 nps"#;
    let first = Player { limit: clock("100+1"), ..external(&[]) };
    let mut terms = terms(LATEST_ARBITER, against_builtin(binary(&coordinator, engine), first));
    terms.first.insert(Default::default()).nps = 1000;
    coordinator.queue_terms(1, terms, 0..1);
    coordinator.work_off();
    let details = &coordinator.state().details[0];
    assert_eq!((details.first_limit, details.second_limit, details.clock_scale), (clock("200+2"), nodes(100), 2.0));
    assert!(!coordinator.scratch.receivers_of("go wtime 202000 ").is_empty());
}

#[test]
fn the_engine_that_is_tried_out_plays_and_its_conversation_is_logged() {
    let mut coordinator = Coordinator::new();
    coordinator.config.threads = 1;
    coordinator.options.engine_log = Some(EngineLog::open(&coordinator.scratch.path("uci.log")).unwrap());
    let rules: Rules = against_builtin(binary(&coordinator, NOTING_ENGINE), external(&[]));
    coordinator.queue(1, &rules, 0..2);
    assert_eq!((coordinator.work_off().pairs, starts(&coordinator).len()), (2, 1));
    let log = fs::read_to_string(coordinator.scratch.path("uci.log")).unwrap();
    assert_eq!(log.matches("external#1 < ucinewgame").count(), 4);
}
