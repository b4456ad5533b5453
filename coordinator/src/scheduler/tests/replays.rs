//! A quarantined worker's pairs are played again, and leave no trace in a claim.

use super::*;
use crate::scheduler::{Changes, WorkerState};

/// The liar plays alone until it has `lies` fresh pairs counted. Then honest workers join, which catch it.
fn with_a_liar(database: Database, lies: u64, seed: u64, faults: Faults) -> World {
    let mut world = World::new(database, seed);
    world.add_worker(2, SECOND);
    world.run_until(|world| world.database.count(PairKind::Verify) > 0);
    world.workers[0].lies = true;
    world.run_until(|world| world.database.count(PairKind::Verify) >= lies);
    (0..2).for_each(|_| world.add_worker(2, SECOND).lies = false);
    world.run_until(|world| !world.database.quarantined().is_empty());
    assert!(world.database.tainted_fresh_pairs(0).count() as u64 >= lies, "seed {seed}");
    world.faults = faults;
    world.run();
    world
}

#[test]
fn a_match_or_a_verification_ends_as_if_the_liar_had_never_been_there_under_any_schedule_of_faults() {
    let runs: [(fn() -> Database, u64); 4] = [
        (|| Database::new(spec("games = 120\n[opponent]")), 10),
        (|| Database::new(spec("games = 2000\nsprt = [0, 30]\n[opponent]")), 10),
        (|| tune("optimiser = 'spsa'\ngames = 100\nverify = 400\nsprt = [-100, -70]\nverify_at = ['N=8000']"), 10),
        (|| tune("optimiser = 'spsa'\ngames = 100\nverify = 120\nverify_at = ['N=8000']"), 70),
    ];
    for (database, lies) in runs {
        let expected = ending(&undisturbed(database()).database);
        for seed in 0..40 {
            let faults = Faults { crash: 0.04, death: 0.01, freeze: 0.01, lost_reply: 0.05 };
            let world = with_a_liar(database(), lies, seed, faults);
            assert_eq!(world.database.quarantined(), [1], "seed {seed}");
            assert_eq!(ending(&world.database), expected, "seed {seed}");
        }
    }
}

#[test]
fn only_the_liars_pairs_are_played_again() {
    let mut world = World::new(Database::new(spec("games = 2000\n[play]\ntc = '1+0.01'\n[opponent]")), 0);
    (0..4).for_each(|index| world.add_worker(2, SECOND).lies = index == 2);
    world.run_until(|world| !world.database.quarantined().is_empty());
    let players = |world: &World| -> BTreeSet<(u64, u64)> {
        world.database.pairs.iter().map(|(&number, pair)| (number, pair.play.worker.0)).collect()
    };
    let (lies, honest): (BTreeSet<_>, BTreeSet<_>) = players(&world).into_iter().partition(|&(_, worker)| worker == 3);
    assert!(lies.len() > 10 && honest.len() > 10);
    world.run();
    assert!(honest.is_subset(&players(&world)) && lies.is_disjoint(&players(&world)));
}

#[test]
fn a_finished_match_is_played_again_when_another_run_catches_its_worker() {
    let mut world = World::new(Database::new(spec("games = 40\n[opponent]")), 0);
    world.add_worker(1, SECOND).lies = true;
    world.run();
    let mut liar = world.database.workers.values().next().unwrap().clone();
    (liar.state, liar.reason) = (WorkerState::Quarantined, Some("another run has caught it".to_owned()));
    let runs = world.database.record.clone().into_iter().collect();
    world.database.commit(Changes { workers: vec![liar], runs, ..Changes::default() });
    assert_eq!(world.database.steering.state, State::Queued);

    world.restart();
    world.add_worker(2, SECOND);
    world.run();
    assert_eq!(ending(&world.database), ending(&undisturbed(Database::new(spec("games = 40\n[opponent]"))).database));
}
