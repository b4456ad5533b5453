//! The scheduler's promises, in simulated time.

mod audits;
mod builds;
mod calls;
pub(crate) mod database;
mod faults;
mod needs;
pub(crate) mod pools;
mod replays;
mod shares;
pub(crate) mod world;

use std::collections::BTreeSet;
use std::time::Duration;

use database::Database;
use opposition_model::status::State;
use opposition_model::*;
use rand::RngExt;
use world::{Faults, World};

use crate::plan::PairKind;

const SECOND: Duration = Duration::from_secs(1);
const TWO_PARAMETERS: &str = "[parameters]\nknight = { min = 100, max = 900 }\nrook = { min = 100, max = 900 }";

/// Its seed is 1 unless it names another, so that equal texts give equal games.
pub(crate) fn spec(text: &str) -> Run {
    let seed = if text.contains("seed =") { "" } else { "seed = 1\n" };
    opposition_spec::resolve_pasted(&format!("{seed}{text}")).unwrap().run
}

pub(crate) fn tune_spec(settings: &str) -> Run {
    spec(&format!("{settings}\n{TWO_PARAMETERS}"))
}

fn tune(settings: &str) -> Database {
    Database::new(tune_spec(settings))
}

/// The same run between two UCI engines.
pub(crate) fn of_uci_engines(mut run: Run) -> Run {
    let binary = Binary { file: Artefact::of(b"an engine"), path: "/engine".into(), dir: None, system: None };
    for player in &mut run.players {
        player.engine = Engine::Uci(Uci::new(Source::Binary(binary.clone())));
    }
    run
}

pub(crate) fn with_book(run: Run, text: &str, reserved: u64) -> Run {
    let (file, positions) = (Artefact::of(text.as_bytes()), text.lines().count() as u64);
    Run { openings: Openings::Book(Book { file, positions, reserved, avoided: None }), ..run }
}

/// All that users see of a finished run.
fn ending(database: &Database) -> impl PartialEq + std::fmt::Debug + use<> {
    assert_eq!(database.steering.state, State::Finished);
    let pairs: Vec<_> = database
        .pairs
        .iter()
        .map(|(n, pair)| (*n, pair.purpose, pair.play.result.digest, pair.play.result.score()))
        .collect();
    let record = database.record.as_ref().unwrap();
    (database.answers.clone(), record.games, serde_json::to_string(&(&record.claims, &record.rungs)).unwrap(), pairs)
}

fn undisturbed(database: Database) -> World {
    let mut world = World::new(database, 0);
    world.add_worker(8, SECOND / 2);
    world.run();
    world
}

#[test]
fn no_schedule_of_faults_changes_a_run() {
    let runs: [(fn() -> Database, u64); 6] = [
        (|| tune("optimiser = 'spsa'\ngames = 100\nverify = 8\nwindow = 8"), 1000),
        (|| tune("games = 96\nverify = 8\nwindow = 16"), 200),
        (|| tune("optimiser = 'classic'\ngames = 400\nverify = 8"), 50),
        (|| tune("for = 'N=400'\ngames = 100\nverify = 8\nwindow = 16"), 60),
        (|| tune("optimiser = 'spsa'\ngames = 100\nverify = 40\nsprt = [-200, -150]\nverify_at = ['N=8000']"), 100),
        (|| Database::new(spec("games = 60\nsprt = [0, 150]\n[opponent]")), 1000),
    ];
    for (database, schedules) in runs {
        let expected = ending(&undisturbed(database()).database);
        for seed in 0..schedules {
            let mut world = World::new(database(), seed);
            world.faults = Faults { crash: 0.04, death: 0.01, freeze: 0.01, lost_reply: 0.05 };
            for _ in 0..world.random.random_range(1..=4) {
                let (seats, millis) = (world.random.random_range(1..=6), world.random.random_range(200..2000));
                world.add_worker(seats, Duration::from_millis(millis));
            }
            world.run();
            assert_eq!(ending(&world.database), expected, "seed {seed}");
            assert_eq!(world.database.quarantined(), [0u64; 0], "seed {seed}");
        }
    }
}

#[test]
fn a_long_run_survives_crashes_between_checkpoints() {
    let database = || tune("optimiser = 'spsa'\ngames = 5200\nverify = 20");
    let expected = undisturbed(database()).database;
    assert_eq!((expected.count(PairKind::Tune), expected.count(PairKind::Verify)), (2600, 10));
    assert_eq!(expected.count(PairKind::Progress), 7 * 16);
    let mut world = World::new(database(), 1);
    world.faults.crash = 0.05;
    world.add_worker(16, SECOND);
    world.add_worker(4, 2 * SECOND);
    world.run();
    assert_eq!(ending(&world.database), ending(&expected));
}

#[test]
fn an_extension_repeats_exactly_after_crashes() {
    let extended = |faults| {
        let mut world = undisturbed(tune("optimiser = 'spsa'\ngames = 100\nverify = 8"));
        world.database.steering.games_total = 200;
        world.database.steer(State::Queued);
        world.faults = faults;
        world.run();
        assert_eq!((world.database.count(PairKind::Tune), world.database.count(PairKind::Verify)), (100, 8));
        ending(&world.database)
    };
    assert_eq!(extended(Faults { crash: 0.4, ..Faults::default() }), extended(Faults::default()));
}

#[test]
fn an_extension_gives_up_a_verification_under_way() {
    let mut world = World::new(tune("optimiser = 'spsa'\ngames = 100\nverify = 200"), 0);
    world.add_worker(4, SECOND);
    world.run_until(|world| world.database.count(PairKind::Verify) > 8);
    world.database.steering.games_total = 200;
    world.database.steer(State::Queued);
    world.faults.crash = 0.1;
    world.run();
    let record = world.database.record.unwrap();
    assert_eq!((record.state, record.games, record.results().pairs()), (State::Finished, 200, 100));
}

#[test]
fn a_ladder_spends_its_budget_over_its_rungs_and_is_extended_and_verified_like_any_tune() {
    let extended = |faults| {
        let mut world = undisturbed(tune("for = 'N=1600'\ngames = 200\nverify = 8\nverify_at = ['N=6400']"));
        world.database.steering.games_total = 400;
        world.database.steer(State::Queued);
        world.faults = faults;
        world.run();
        world.database
    };
    let database = extended(Faults::default());
    let record = database.record.as_ref().unwrap();
    let tuning = database.pairs.values().filter(|pair| pair.purpose.kind == PairKind::Tune);
    let cost: f64 = tuning.map(|pair| database.definition.cost(pair.purpose.matchup)).sum();
    assert_eq!((record.games, cost), (400, 200.0));
    assert_eq!(record.rungs.iter().map(|rung| rung.games).sum::<u64>(), 2 * database.count(PairKind::Tune));
    assert!(database.count(PairKind::Tune) > 200, "some games were cheaper");
    let claims: Vec<_> = record.claims.iter().map(|claim| (claim.limit.as_str(), claim.games)).collect();
    assert_eq!(claims, [("N=1600", 8), ("N=6400", 8)]);
    assert_eq!(
        database.pairs.values().last().unwrap().purpose.matchup,
        database.definition.matchup_ids().last().unwrap()
    );
    assert_eq!(ending(&extended(Faults { crash: 0.2, ..Faults::default() })), ending(&database));
}

#[test]
fn a_tune_that_is_cut_short_is_verified_with_the_values_that_it_stored_last() {
    for (settings, crash) in [("games = 2000", 0.0), ("games = 2000", 0.2), ("for = 'N=1600'\ngames = 2000", 0.2)] {
        let mut world = World::new(tune(&format!("{settings}\nverify = 20\nwindow = 100")), 0);
        world.add_worker(8, SECOND);
        world.add_worker(2, 3 * SECOND);
        world.run_until(|world| world.database.count(PairKind::Tune) > 110);
        world.database.steering.is_cut_short = true;
        world.faults.crash = crash;
        world.run();

        let database = world.database;
        let record = database.record.as_ref().unwrap();
        assert_eq!((record.state, record.results().pairs(), record.games_left), (State::Finished, 10, 0));
        let tuning_pairs = database.count(PairKind::Tune);
        assert!(tuning_pairs < 250 && tuning_pairs.is_multiple_of(25), "{tuning_pairs}");
        assert_eq!(database.answers.last_key_value().unwrap().0 + 10, database.pairs.len() as u64);
    }
}

#[test]
fn wins_draws_and_losses_are_those_of_the_counted_games() {
    let mut world = World::new(Database::new(spec("games = 400\nsprt = [0, 100]\n[opponent]")), 3);
    world.faults.crash = 0.1;
    world.add_worker(6, SECOND);
    world.run();
    let games = || world.database.pairs.values().flat_map(|pair| &pair.play.result.games);
    let expected = [2, 1, 0].map(|score| games().filter(|game| game.score == score).count() as u64);
    assert_eq!(world.database.record.as_ref().unwrap().claims[0].wdl, Some(expected));
}

#[test]
fn openings_do_not_repeat_early_and_fresh_ones_are_never_tuned_on() {
    let book: String = (1..=60).map(|n| format!("4k3/8/8/8/8/8/4P3/4K3 w - - 0 {n}\n")).collect();
    let mut database = Database::new(with_book(tune_spec("optimiser = 'spsa'\ngames = 200\nverify = 20"), &book, 10));
    database.books.book = book;
    let database = undisturbed(database).database;
    let openings = |kind| {
        database
            .pairs
            .values()
            .filter(move |pair| pair.purpose.kind == kind)
            .map(|pair| pair.play.result.opening.as_str())
    };
    let (tuning, fresh): (BTreeSet<_>, BTreeSet<_>) =
        (openings(PairKind::Tune).take(50).collect(), openings(PairKind::Verify).collect());
    assert_eq!((tuning.len(), fresh.len()), (50, 10));
    assert!(openings(PairKind::Tune).all(|opening| !fresh.contains(opening)));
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
