//! Runs whose matchups divide patches between their players.

use std::fs;

use opposition_model::{
    Blame, Clash, ClashCause, Engine, Git, Limit, Matchup, MatchupId, POOL_NUMBERING, Parts, Patch, Player, Source, Uci,
};

use crate::branches::Branches;
use crate::coordinator::Coordinator;
use crate::fleet_engines::{NOTING_ENGINE, binary, starts};
use crate::support::*;

const POOL: u64 = POOL_NUMBERING + 1;

fn matchup_at(place: usize, base: &Git, patches: &[Patch]) -> Matchup {
    let [first, second] = [0, 1].map(|side| {
        let own = patches.iter().enumerate().filter(|&(change, _)| Parts::side(MatchupId(place), change) == side);
        let git = Git { patches: own.map(|(_, patch)| patch.clone()).collect(), ..base.clone() };
        Player::new("merge", Engine::Uci(Uci::new(Source::Git(git))))
    });
    matchup(first, second)
}

fn clash(patch: &Patch, other: &Patch, cause: ClashCause) -> Clash {
    Clash { tip: patch.tip().into(), other: Some(other.tip().into()), cause }
}

#[test]
fn a_pool_is_fetched_once_and_each_report_tells_of_its_builds() {
    let coordinator = Coordinator::new();
    let scratch = &coordinator.scratch;
    let branches = Branches::new(scratch);
    let patches = [(1, 1), (2, 2), (3, 4), (4, 8)].map(|term| branches.set(&[term]));
    let _worker = coordinator.start_worker();
    for (place, benches) in [[1015, 1000], [1005, 1010], [1003, 1012], [1009, 1006]].into_iter().enumerate() {
        let number = place as u64;
        coordinator.queue_at(POOL, place as u32, &matchup_at(place, &branches.base, &patches), number..number + 1);
        coordinator.wait_until("it is played", |state| state.results.len() > place);
        let builds = coordinator.state().builds.last().unwrap().clone();
        assert_eq!(Vec::from_iter(builds.iter().map(|build| build.bench.unwrap())), benches);
        assert!(builds.iter().all(|build| build.core_seconds > 0.0));
        let _ = fs::remove_dir_all(scratch.path("repository"));
    }
    assert_eq!(scratch.builds().len(), 8);
}

#[test]
fn many_matchups_are_each_prepared_once_and_share_one_reading_of_speed() {
    let mut coordinator = Coordinator::new();
    coordinator.config.threads = 1;
    let branches = Branches::new(&coordinator.scratch);
    let timed =
        Player { own_limit: clock("100"), nps: Some(1000), ..external(&[("Fault", "crash"), ("Fault Ply", "0")]) };
    let engine = Engine::Uci(Uci::new(Source::Git(Git { bench: Some(1000), ..branches.base.clone() })));
    for number in 0..80 {
        let place = number as u32 % 40;
        let player = Player { name: place.to_string(), engine: engine.clone(), ..timed.clone() };
        let quick = matchup(builtin(), builtin()).at(Limit::of_nodes(1), 1.0);
        let matchup = if place < 3 { matchup(player, builtin()) } else { quick };
        coordinator.queue_at(POOL, place, &matchup, number..number + 1);
    }
    assert_eq!(coordinator.work_off().pairs, 80);
    assert_eq!((coordinator.state().matchups_asked_for, branches.benches()), (40, 2), "one bench signs the build");
    assert!(coordinator.state().builds.iter().all(Vec::is_empty), "only one player comes from git");
}

#[test]
#[cfg(target_os = "linux")]
fn the_engines_of_matchups_that_take_turns_stay_alive_up_to_a_limit() {
    let starts_in_two_rounds = |matchups: u32| {
        let mut coordinator = Coordinator::new();
        coordinator.config.threads = 1;
        let engine = Engine::Uci(Uci::new(binary(&coordinator, NOTING_ENGINE)));
        let _worker = coordinator.start_worker();
        for (place, number) in (0..matchups).chain(0..matchups).zip(0..) {
            let player = Player::new(place.to_string(), engine.clone());
            let matchup = matchup(player.clone(), player).at(Limit::of_nodes(1), 1.0);
            coordinator.queue_at(POOL, place, &matchup, number..number + 1);
            coordinator.wait_until("it is played", |state| state.results.len() as u64 > number);
        }
        starts(&coordinator).len()
    };
    assert_eq!(starts_in_two_rounds(3), 2 * 3);
    // One thread keeps its latest players and sixteen spares.
    assert_eq!(starts_in_two_rounds(18), 2 * 18 + 2);
}

#[test]
fn patches_that_clash_are_refused_before_any_build_even_from_opposite_sides() {
    let coordinator = Coordinator::new();
    let branches = Branches::new(&coordinator.scratch);
    let patches = [(1, 1), (1, 2), (2, 1), (2, 1)].map(|term| branches.set(&[term]));
    coordinator.queue_at(POOL, 1, &matchup_at(1, &branches.base, &patches), 0..1);
    coordinator.work_off();
    let (run, refusal) = coordinator.state().refusals.remove(0);
    assert_eq!((run, refusal.blame, coordinator.scratch.builds().len()), (POOL, Blame::Run, 0));
    let clashes =
        [clash(&patches[1], &patches[0], ClashCause::Conflict), clash(&patches[3], &patches[2], ClashCause::Overlap)];
    assert_eq!(refusal.clashes, clashes);
}

#[test]
fn the_two_patches_that_do_not_build_together_are_reported_after_a_slow_search() {
    let coordinator = Coordinator::new();
    let branches = Branches::new(&coordinator.scratch);
    let patches = [(1, 1), (2, 5000), (3, 1), (4, 5000), (5, 1)].map(|term| branches.set(&[term]));
    let gate = coordinator.scratch.text("gate");
    let make = vec!["--eval=all: gate".into(), format!("--eval=gate: ; until [ -e '{gate}' ]; do sleep 0.05; done")];
    coordinator.queue(POOL, &matchup_at(0, &Git { make, ..branches.base }, &patches), 0..1);
    let _worker = coordinator.start_worker();
    coordinator.wait_until("its lease is given up", |state| {
        state.leases.is_empty() && state.heartbeats.last().is_some_and(|heartbeat| heartbeat.preparing_runs == [POOL])
    });
    coordinator.state().batches.clear();
    fs::write(gate, "").unwrap();
    coordinator.wait_until("it is refused", |state| !state.refusals.is_empty());
    let (_, refusal) = coordinator.state().refusals.remove(0);
    assert_eq!(refusal.clashes, [clash(&patches[3], &patches[1], ClashCause::Build)], "{refusal}");
    assert!(refusal.blame == Blame::Run && refusal.log.contains("test 11001 -le 9999"), "{}", refusal.log);
}
