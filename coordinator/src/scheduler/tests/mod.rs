//! The scheduler's promises, in simulated time.

mod database;
mod world;

use std::collections::BTreeSet;
use std::time::Duration;

use database::{Database, RUN};
use opposition_proto::*;
use rand::RngExt;
use world::{Faults, World, game, introduction, play};

use super::{Grant, RunId, Scheduler, Steering, Time};
use crate::plan::Phase;
use crate::spec::Book;
use crate::spec::tests::spec;
use crate::status::State;

const SECOND: Duration = Duration::from_secs(1);
const TWO_PARAMETERS: &str = "[parameters]\nknight = { min = 100, max = 900 }\nrook = { min = 100, max = 900 }";

fn tune(settings: &str) -> Database {
    Database::new(spec(&format!("{settings}\n{TWO_PARAMETERS}")))
}

/// All that users see of a finished run.
fn outcome(database: &Database) -> impl PartialEq + std::fmt::Debug + use<> {
    assert_eq!(database.steering.state, State::Finished);
    let pairs: Vec<_> = database
        .pairs
        .iter()
        .map(|(n, pair)| (*n, pair.phase, pair.play.result.digest, pair.play.result.score()))
        .collect();
    let record = database.record.as_ref().unwrap();
    (database.answers.clone(), record.games, record.results, pairs)
}

fn undisturbed(database: Database) -> World {
    let mut world = World::new(database, 0);
    world.add_worker(8, SECOND / 2);
    world.run();
    world
}

#[test]
fn no_schedule_of_faults_changes_a_run() {
    let runs: [(fn() -> Database, u64); 4] = [
        (|| tune("optimiser = 'spsa'\ngames = 100\nverify = 8\nwindow = 8"), 1000),
        (|| tune("games = 96\nverify = 8\nwindow = 16"), 200),
        (|| tune("optimiser = 'classic'\ngames = 400\nverify = 8"), 50),
        (|| Database::new(spec("games = 60\nsprt = [0, 150]\n[opponent]")), 1000),
    ];
    for (database, schedules) in runs {
        let expected = outcome(&undisturbed(database()).database);
        for seed in 0..schedules {
            let mut world = World::new(database(), seed);
            world.faults = Faults { crash: 0.04, death: 0.01, freeze: 0.01, lost_reply: 0.05 };
            for _ in 0..world.random.random_range(1..=4) {
                let (seats, millis) = (world.random.random_range(1..=6), world.random.random_range(200..2000));
                world.add_worker(seats, Duration::from_millis(millis));
            }
            world.run();
            assert_eq!(outcome(&world.database), expected, "seed {seed}");
            assert_eq!(world.database.quarantined(), [0u64; 0], "seed {seed}");
        }
    }
}

#[test]
fn a_long_run_survives_crashes_between_checkpoints() {
    let database = || tune("optimiser = 'spsa'\ngames = 5200\nverify = 20");
    let expected = undisturbed(database()).database;
    assert_eq!((expected.count(Phase::Tune), expected.count(Phase::Verify)), (2600, 10));
    assert_eq!(expected.count(Phase::Progress), 7 * 16);
    let mut world = World::new(database(), 1);
    world.faults.crash = 0.05;
    world.add_worker(16, SECOND);
    world.add_worker(4, 2 * SECOND);
    world.run();
    assert_eq!(outcome(&world.database), outcome(&expected));
}

#[test]
fn an_extension_repeats_exactly_after_crashes() {
    let extended = |faults| {
        let mut world = undisturbed(tune("optimiser = 'spsa'\ngames = 100\nverify = 8"));
        world.database.steering.games_total = 200;
        world.database.steer(State::Queued);
        world.faults = faults;
        world.run();
        assert_eq!((world.database.count(Phase::Tune), world.database.count(Phase::Verify)), (100, 8));
        outcome(&world.database)
    };
    assert_eq!(extended(Faults { crash: 0.4, ..Faults::default() }), extended(Faults::default()));
}

#[test]
fn an_extension_gives_up_a_verification_under_way() {
    let mut world = World::new(tune("optimiser = 'spsa'\ngames = 100\nverify = 200"), 0);
    world.add_worker(4, SECOND);
    world.run_until(|world| world.database.count(Phase::Verify) > 8);
    world.database.steering.games_total = 200;
    world.database.steer(State::Queued);
    world.faults.crash = 0.1;
    world.run();
    let record = world.database.record.unwrap();
    assert_eq!((record.state, record.games, record.results.pairs()), (State::Finished, 200, 100));
}

#[test]
fn openings_do_not_repeat_early_and_fresh_ones_are_never_tuned_on() {
    let mut database = tune("optimiser = 'spsa'\ngames = 200\nverify = 20");
    let book: String = (1..=60).map(|n| format!("4k3/8/8/8/8/8/4P3/4K3 w - - 0 {n}\n")).collect();
    database.spec.book = Some(Book { file: Artefact::of(book.as_bytes()), positions: 60, reserved: 10 });
    database.book = Some(book);
    let database = undisturbed(database).database;
    let openings = |phase| {
        database.pairs.values().filter(move |pair| pair.phase == phase).map(|pair| pair.play.result.opening.as_str())
    };
    let (tuning, fresh): (BTreeSet<_>, BTreeSet<_>) =
        (openings(Phase::Tune).take(50).collect(), openings(Phase::Verify).collect());
    assert_eq!((tuning.len(), fresh.len()), (50, 10));
    assert!(openings(Phase::Tune).all(|opening| !fresh.contains(opening)));
}

#[test]
fn a_frozen_workers_pairs_go_to_others_within_30_seconds() {
    for limit in ["nodes = 100", "tc = '1+0.01'"] {
        let mut world = World::new(Database::new(spec(&format!("games = 40\n[play]\n{limit}\n[opponent]"))), 0);
        world.add_worker(4, 3 * SECOND);
        world.run_until(|world| world.scheduler.leased_pairs() > 0);
        world.workers[0].frozen_until = Duration::MAX;
        let frozen_at = world.now;
        world.add_worker(20, SECOND);
        world.run();
        assert_eq!(world.database.pairs.len(), 20);
        assert!(world.now < frozen_at + 30 * SECOND, "{limit}: {:?}", world.now);
    }
}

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
    let database = || {
        let mut database = tune("games = 1000\nverify = 20");
        database.spec.rules.first.as_mut().unwrap().engine = Some(player::Engine::Uci(Uci::default()));
        database
    };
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
    let mut world = World::new(Database::new(spec("games = 2000\n[play]\ntc = '1+0.01'\n[opponent]")), 0);
    (0..4).for_each(|index| world.add_worker(2, SECOND).lies = index == 2);
    world.run();
    assert_eq!(world.database.quarantined(), [3]);
    assert!(world.workers[2].reported < 200);
    assert!(world.database.workers.values().all(|worker| worker.confirmed == 0));
}

#[test]
#[ignore = "needs a minute"]
fn a_thousand_cores_stay_busy_among_slow_and_dying_ones() {
    let mut world = World::new(tune("games = 400000\nverify = 0"), 0);
    world.step = SECOND;
    world.faults.death = 0.01 / 60.0;
    for index in 0..1000 {
        world.add_worker(1, if index < 100 { 400 * SECOND } else { 40 * SECOND });
    }
    world.run();
    let busy: Duration = world.workers[100..].iter().map(|worker| worker.busy).sum();
    let share = busy.div_duration_f64(900 * world.now);
    let useful = (200_000 * 40 * SECOND).div_duration_f64(910 * world.now);
    println!("the fast cores were {share:.3} busy; counted pairs filled {useful:.3} of all capacity");
    assert!(share >= 0.9);
}

/// A scheduler with one run and one worker, which has a lease.
fn leased(settings: &str) -> (World, LeaseReply) {
    let mut world = World::new(Database::new(spec(settings)), 0);
    world.scheduler.join(Time::ZERO, introduction(1, 40, &world.database.spec)).unwrap();
    let batch = ask(&mut world.scheduler, 1).unwrap();
    (world, batch)
}

fn ask(scheduler: &mut Scheduler, worker: u64) -> Option<LeaseReply> {
    match scheduler.grant(Time::ZERO, &LeaseRequest { worker, ..LeaseRequest::default() }) {
        Grant::Batch(batch) => Some(batch),
        _ => None,
    }
}

fn report(batch: &LeaseReply, worker: u64, results: Vec<PairResult>) -> ReportRequest {
    ReportRequest { worker, lease: batch.lease, results, play_micros: 1000 }
}

#[test]
fn repeated_malformed_foreign_and_late_reports_change_nothing() {
    let (mut world, batch) = leased("games = 200\n[play]\ntc = '1+0'\n[opponent]");
    world.scheduler.join(Time::ZERO, introduction(2, 1, &world.database.spec)).unwrap();
    let mut send = |at: u64, request| {
        world.scheduler.tick(at as u32 * SECOND);
        let reply = world.scheduler.report(at as u32 * SECOND, request).map(|reply| reply.ended).map_err(|e| e.code());
        world.commit();
        (reply, world.database.pairs.len())
    };
    let result = |index: usize| play(&batch.pairs[index]);
    assert_eq!(send(0, report(&batch, 1, vec![result(0), result(0)])), (Ok(false), 1));
    assert_eq!(send(0, report(&batch, 1, vec![result(0)])), (Ok(false), 1));
    assert_eq!(send(0, report(&batch, 2, vec![result(1)])), (Ok(true), 1));
    assert_eq!(send(0, report(&batch, 1, vec![PairResult { number: 99, ..result(1) }])), (Ok(false), 1));
    let drawn_mate = Some(GameResult { score: 1, ..game(2).unwrap() });
    for malformed in [
        PairResult { as_black: None, ..result(1) },
        PairResult { as_white: game(3), ..result(1) },
        PairResult { as_white: drawn_mate, ..result(1) },
        PairResult { opening: "no\0board".into(), ..result(1) },
    ] {
        assert_eq!(send(0, report(&batch, 1, vec![result(2), malformed])), (Err(tonic::Code::InvalidArgument), 1));
    }
    assert_eq!(send(21, report(&batch, 1, vec![result(1)])), (Ok(true), 1));
}

#[test]
fn a_run_pauses_past_a_tenth_of_faults_in_forty_games() {
    for (faults, state) in [(4, State::Running), (5, State::Paused)] {
        let (mut world, batch) = leased("games = 200\n[play]\ntc = '1+0'\n[opponent]");
        let mut results: Vec<_> = batch.pairs[..20].iter().map(play).collect();
        for result in &mut results[..faults] {
            result.as_white =
                Some(GameResult { score: 2, termination: Termination::Crash.into(), ..GameResult::default() });
        }
        world.scheduler.report(SECOND, report(&batch, 1, results)).unwrap();
        world.commit();
        let record = world.database.record.unwrap();
        assert_eq!((record.state, record.faults), (state, [0, faults as u64]));
        assert_eq!(record.message.is_some_and(|why| why.contains("crash by builtin moe B")), state == State::Paused);
    }
}

fn add_match(world: &mut World, run: u64, priority: i32) {
    let mut stored = Database::new(spec(&format!("priority = {priority}\n[play]\ntc = '1+0'\n[opponent]"))).load();
    stored.id = RunId(run);
    world.scheduler.load(Time::ZERO, stored);
    world.scheduler.steer(Time::ZERO, Steering { run: RunId(run), ..world.database.steering });
}

#[test]
fn batches_are_short_while_an_equal_run_wants_the_worker_too() {
    let batch_beside = |priority| {
        let mut world = World::new(Database::new(spec("[play]\ntc = '1+0'\n[opponent]")), 0);
        add_match(&mut world, 2, priority);
        world.scheduler.join(Time::ZERO, introduction(1, 1, &world.database.spec)).unwrap();
        world.scheduler.roster.get_mut(super::WorkerId(1)).unwrap().pair_times.insert(RUN, Duration::from_millis(250));
        ask(&mut world.scheduler, 1).unwrap().pairs.len()
    };
    assert_eq!([-1, 0].map(batch_beside), [20, 2]);
}

#[test]
fn higher_priority_goes_first_and_equals_share() {
    let mut world = World::new(Database::new(spec("[play]\ntc = '1+0'\n[opponent]")), 0);
    add_match(&mut world, 2, 5);
    add_match(&mut world, 3, 5);
    let run_for = |worker| {
        world.scheduler.join(Time::ZERO, introduction(worker, 1, &world.database.spec)).unwrap();
        ask(&mut world.scheduler, worker).unwrap().run
    };
    assert_eq!([1, 2, 3, 4].map(run_for), [2, 3, 2, 3]);
}

#[test]
fn a_worker_with_another_core_is_refused_with_the_reason() {
    let mut world = World::new(tune(""), 0);
    let core = Some(Core { bench_nodes: 12_345, ..world.database.spec.core.clone() });
    let refusal = world.scheduler.join(Time::ZERO, JoinRequest { core, ..introduction(1, 1, &world.database.spec) });
    let refusal = refusal.unwrap_err();
    assert!(refusal.code() == tonic::Code::FailedPrecondition && refusal.message().contains("12345"));
    assert!(world.scheduler.has_run(RUN) && ask(&mut world.scheduler, 1).is_none());
}

#[test]
fn status_says_when_the_window_limits_the_fleet() {
    let (mut world, batch) = leased(&format!("window = 8\n{TWO_PARAMETERS}"));
    world.commit();
    assert_eq!(batch.pairs.len(), 8);
    assert!(world.database.record.unwrap().notice.unwrap().contains("window of 8 pairs"));
}
