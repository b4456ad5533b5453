//! Workers that lie, and engines that only seem deterministic.

use super::*;

#[test]
fn a_liar_that_joins_honest_workers_changes_nothing() {
    let database = || tune("games = 1000\nverify = 20");
    let expected = outcome(&undisturbed(database()).database);
    for seed in 0..10 {
        let mut world = World::new(database(), seed);
        world.add_worker(2, SECOND);
        world.add_worker(2, SECOND);
        world.run_until(|world| world.database.pairs.len() > 50);
        world.add_worker(4, SECOND).lies = true;
        world.run();
        assert_eq!(world.database.quarantined(), [3]);
        assert!(world.workers[2].reported < 200);
        assert_eq!(outcome(&world.database), expected);
    }
}

#[test]
fn a_worker_that_blames_a_foreign_engine_for_every_result_changes_nothing() {
    let database = || holding(of_uci_engines(tune_spec("games = 1000\nverify = 20")));
    let expected = outcome(&undisturbed(database()).database);
    for seed in 0..10 {
        let mut world = World::new(database(), seed);
        (0..3).for_each(|index| world.add_worker(2, SECOND).claims_crashes = index == 2);
        world.run();
        assert_eq!(world.database.quarantined(), [3]);
        assert!(world.workers[2].reported < 200);
        assert_eq!(outcome(&world.database), expected);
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
    let expected = outcome(&undisturbed(database()).database);
    assert_eq!(world.database.quarantined(), [1]);
    assert_ne!(outcome(&world.database), expected);

    world.database.rewind();
    world.restart();
    world.run();
    assert_eq!(outcome(&world.database), expected);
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
    let mut world = World::new(holding(spec("games = 2000\n[play]\ntc = '1+0.01'\n[opponent]")), 0);
    (0..4).for_each(|index| world.add_worker(2, SECOND).lies = index == 2);
    world.run();
    assert_eq!(world.database.quarantined(), [3]);
    assert!(world.workers[2].reported < 200);
    assert!(world.database.workers.values().all(|worker| worker.confirmed == 0));
}

#[test]
fn an_engine_found_erratic_stays_so_after_a_restart_and_no_honest_worker_is_blamed() {
    let mut world = World::new(holding(of_uci_engines(spec("games = 400\n[opponent]"))), 0);
    (0..3).for_each(|_| world.add_worker(2, SECOND).differs = true);
    world.run_until(|world| world.database.pairs.len() > 20);
    assert!(world.database.steering.state.is_active());

    // With two workers, a dispute would pause the run.
    world.workers.pop();
    world.restart();
    world.run();
    assert_eq!((world.database.steering.state, world.database.quarantined()), (State::Finished, vec![]));
}
