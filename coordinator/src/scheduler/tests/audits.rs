//! Workers that lie, and engines that only seem deterministic.

use super::*;
use crate::scheduler::WorkerState;

#[test]
fn a_liar_that_joins_honest_workers_changes_nothing() {
    let database = || tune("games = 1000\nverify = 20");
    let expected = ending(&undisturbed(database()).database);
    for seed in 0..10 {
        let mut world = World::new(database(), seed);
        world.add_worker(2, SECOND);
        world.add_worker(2, SECOND);
        world.run_until(|world| world.database.pairs.len() > 50);
        world.add_worker(4, SECOND).lies = true;
        world.run();
        assert_eq!(world.database.quarantined(), [3]);
        assert!(world.workers[2].reported < 200);
        assert_eq!(ending(&world.database), expected);
    }
}

#[test]
fn a_worker_that_blames_a_foreign_engine_for_every_result_changes_nothing() {
    let database = || Database::new(of_uci_engines(tune_spec("games = 1000\nverify = 20")));
    let expected = ending(&undisturbed(database()).database);
    for seed in 0..10 {
        let mut world = World::new(database(), seed);
        (0..3).for_each(|index| world.add_worker(2, SECOND).claims_crashes = index == 2);
        world.run();
        assert_eq!(world.database.quarantined(), [3]);
        assert!(world.workers[2].reported < 200);
        assert_eq!(ending(&world.database), expected);
    }
}

#[test]
fn a_liar_that_was_alone_pauses_the_run_until_a_third_decides_and_redo_undoes_it() {
    let database = || tune("games = 1000\nverify = 20");
    let mut world = World::new(database(), 0);
    world.add_worker(2, SECOND).lies = true;
    world.run_until(|world| world.database.pairs.len() > 50);
    world.add_worker(2, SECOND);
    world.run();
    let message = world.database.record.clone().unwrap().message.unwrap();
    assert_eq!(world.database.steering.state, State::Paused);
    assert!(message.contains("w1") && message.contains("w2"), "{message}");

    world.add_worker(2, SECOND);
    (0..4).for_each(|_| world.advance());
    world.database.steer(State::Queued);
    world.run();
    let expected = ending(&undisturbed(database()).database);
    assert_eq!(world.database.quarantined(), [1]);
    assert_ne!(ending(&world.database), expected);

    world.database.rewind();
    world.restart();
    world.run();
    assert_eq!(ending(&world.database), expected);
}

#[test]
fn redo_repeats_an_extension_and_a_finish_where_they_happened() {
    // Whatever the results, the one worker makes both commands arrive at the same pairs.
    let steered = |lies: bool| {
        let mut world = World::new(tune("games = 200\nverify = 20\nwindow = 16"), 0);
        world.add_worker(1, SECOND).lies = lies;
        world.run();
        world.database.steering.games_total = 2000;
        world.database.steer(State::Queued);
        world.run_until(|world| world.database.count(PairKind::Tune) > 160);
        world.database.steering.is_cut_short = true;
        world.run();
        assert_eq!(world.database.count(PairKind::Tune), 175);
        world
    };
    let expected = ending(&steered(false).database);
    for crash in [0.0, 0.2] {
        let mut world = steered(true);
        assert_ne!(ending(&world.database), expected);
        world.database.workers.values_mut().for_each(|liar| liar.state = WorkerState::Quarantined);
        world.workers.clear();
        world.database.rewind();
        world.restart();
        world.faults.crash = crash;
        world.add_worker(8, SECOND);
        world.run();
        assert_eq!(ending(&world.database), expected);
    }
}

#[test]
fn a_trusted_worker_that_turns_liar_is_caught_by_a_sampled_replay() {
    let mut world = World::new(tune("optimiser = 'spsa'\ngames = 4000\nverify = 0"), 3);
    (0..3).for_each(|_| world.add_worker(4, SECOND).lies = false);
    world.run_until(|world| world.database.pairs.len() > 200);
    assert!(world.database.workers.values().all(|worker| worker.confirmed >= 3));
    world.workers[0].lies = true;
    world.run();
    assert_eq!(world.database.quarantined(), [1]);
}

#[test]
fn timed_games_get_no_replays_and_a_liar_fails_the_chi_squared_test() {
    let mut world = World::new(Database::new(spec("games = 2000\n[play]\ntc = '1+0.01'\n[opponent]")), 0);
    (0..4).for_each(|index| world.add_worker(2, SECOND).lies = index == 2);
    world.run();
    assert_eq!(world.database.quarantined(), [3]);
    assert!(world.workers[2].reported < 200);
    assert!(world.database.workers.values().all(|worker| worker.confirmed == 0));
}

#[test]
fn an_engine_found_erratic_stays_so_after_a_restart_and_no_honest_worker_is_blamed() {
    let mut world = World::new(Database::new(of_uci_engines(spec("games = 400\n[opponent]"))), 0);
    (0..3).for_each(|_| world.add_worker(2, SECOND).differs = true);
    world.run_until(|world| world.database.pairs.len() > 20);
    assert!(world.database.steering.state.is_active());

    // With two workers, a dispute would pause the run.
    world.workers.pop();
    world.restart();
    world.run();
    assert_eq!((world.database.steering.state, world.database.quarantined()), (State::Finished, vec![]));
}
