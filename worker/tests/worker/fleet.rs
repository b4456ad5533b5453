//! A worker's dealings with its coordinator.

use opposition_model::{Matchup, Offer, PairResult, Player, cpu_feature_key};
use opposition_worker::WorkerError;
use tonic::Status;

use crate::coordinator::Coordinator;
use crate::support::*;

fn quick() -> Matchup {
    matchup(builtin(), builtin())
}

fn sorted_results(coordinator: &Coordinator) -> Vec<PairResult> {
    let mut results = coordinator.state().results.clone();
    results.sort_by_key(|result| result.number);
    results
}

#[test]
fn every_pair_of_several_runs_is_reported_once_as_it_is_played_alone() {
    let coordinator = Coordinator::new();
    let runs = [quick(), matchup(builtin(), Player { own_limit: nodes(30), ..builtin() })];
    // More matchups than a worker remembers.
    for batch in 0..36 {
        coordinator.queue(batch, &runs[batch as usize % 2], 2 * batch..2 * batch + 2);
    }
    assert_eq!(coordinator.work_off().pairs, 72);
    let mut players = runs.each_ref().map(pair_player);
    let expected: Vec<_> =
        (0..72).map(|number| players[number as usize / 2 % 2].play(&pair(number)).unwrap()).collect();
    assert_eq!(sorted_results(&coordinator), expected);
    let state = coordinator.state();
    let offer = Offer::try_from(state.joins[0].clone()).unwrap();
    assert_eq!((offer.threads, offer.core), (2, opposition_play::core()));
    assert_eq!(offer.cpu_features.contains(&cpu_feature_key("SSE2")), cfg!(target_arch = "x86_64"));
    assert!(offer.nps > 0 && state.has_left);
}

#[test]
fn results_outlast_an_outage_and_a_forgotten_worker_joins_again() {
    let coordinator = Coordinator::new();
    coordinator.state().outage = Some(Status::unavailable("starting"));
    coordinator.queue(1, &quick(), 0..30);
    let worker = coordinator.start_worker();
    coordinator.wait_until("it retries", |state| state.failed_calls >= 2);
    coordinator.state().outage = None;
    coordinator.wait_until("it plays", |state| state.granted == 1);
    coordinator.state().outage = Some(Status::unknown("dying"));
    coordinator.wait_until("it retries again", |state| state.failed_calls >= 12);
    let mut state = coordinator.state();
    state.outage = None;
    state.knows_worker = false;
    drop(state);
    coordinator.wait_until("all is reported", |state| state.leases.is_empty() && state.knows_worker);
    worker.drain.cancel();
    assert_eq!(coordinator.outcome_of(worker).unwrap().pairs, 30);
    assert!(sorted_results(&coordinator).iter().map(|result| result.number).eq(0..30));
    let state = coordinator.state();
    assert!(state.granted == 1 && state.joins.len() >= 2 && state.joins[0] == state.joins[1]);
}

#[test]
fn a_refusal_or_a_wrong_token_ends_the_worker_with_the_reason() {
    let outcome = |status| {
        let coordinator = Coordinator::new();
        coordinator.state().outage = Some(status);
        coordinator.outcome_of(coordinator.start_worker()).unwrap_err()
    };
    assert!(
        outcome(Status::failed_precondition("another core")).to_string().ends_with("refused this worker: another core")
    );
    assert!(outcome(Status::unauthenticated("unknown token")).to_string().contains("--token"));
    assert!(matches!(outcome(Status::unimplemented("")), WorkerError::NotACoordinator(_)));
}

#[test]
fn a_long_lease_is_reported_in_parts_and_draining_hands_back_the_rest() {
    let coordinator = Coordinator::new();
    coordinator.queue(1, &quick(), 0..20_000);
    let worker = coordinator.start_worker();
    coordinator.wait_until("a part is reported", |state| !state.results.is_empty());
    worker.drain.cancel();
    let played = coordinator.outcome_of(worker).unwrap().pairs;
    assert!(sorted_results(&coordinator).iter().map(|result| result.number).eq(0..played), "no started pair is lost");
    let state = coordinator.state();
    assert_eq!(state.batches[0].pairs.len() as u64, 20_000 - played);
    assert!(state.heartbeats.iter().any(|heartbeat| heartbeat.leases == [1]));
}

#[test]
fn the_pairs_of_an_ended_lease_are_dropped() {
    let coordinator = Coordinator::new();
    coordinator.queue(1, &matchup(builtin(), Player { own_limit: clock("5"), ..builtin() }), 0..1000);
    let worker = coordinator.start_worker();
    coordinator.wait_until("it plays", |state| state.heartbeats.iter().any(|heartbeat| heartbeat.leases == [1]));
    coordinator.state().leases.clear();
    coordinator.queue(2, &quick(), 1000..1001);
    coordinator.wait_until("it plays the other run", |state| state.results.len() == 1);
    worker.drain.cancel();
    assert_eq!(coordinator.outcome_of(worker).unwrap().pairs, 1);
}

#[test]
fn a_malformed_pair_or_unknown_player_is_refused_and_other_runs_go_on() {
    let coordinator = Coordinator::new();
    coordinator.queue(1, &quick(), 0..2);
    let unknown = serde_json::to_string(&quick()).unwrap().replace("classical", "oracle");
    coordinator.state().matchups.insert((1, 0), unknown);
    coordinator.queue(2, &quick(), 2..4);
    coordinator.state().batches[1].pairs.fill(Vec::new());
    coordinator.queue(3, &quick(), 4..6);
    assert_eq!(coordinator.work_off().pairs, 2);
    let mut refusals = coordinator.state().refusals.clone();
    refusals.sort_by_key(|&(run, _)| run);
    let [(_, of_player), (_, of_pair)] = &refusals[..] else { panic!("{refusals:?}") };
    assert!(of_player.reason.contains("does not know") && of_pair.reason.contains("no opening"), "{refusals:?}");
}

#[test]
fn a_worker_leaves_a_coordinator_of_another_protocol() {
    let coordinator = Coordinator::new();
    coordinator.state().protocol -= 1;
    let error = coordinator.outcome_of(coordinator.start_worker()).unwrap_err();
    assert!(error.to_string().contains("upgrade the coordinator"), "{error}");
}

#[test]
fn a_worker_without_a_coordinator_still_stops_when_told() {
    let coordinator = Coordinator::new();
    let worker = coordinator.start_worker();
    coordinator.wait_until("it asks for work", |state| !state.lease_requests.is_empty());
    coordinator.state().outage = Some(Status::unavailable("gone"));
    worker.drain.cancel();
    assert_eq!(coordinator.outcome_of(worker).unwrap().pairs, 0);
}
