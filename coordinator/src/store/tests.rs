//! The contract of a store: the real one and the simulation's are given the same commits, and must load the same.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use opposition_model::Run;
use opposition_model::status::{Caveat, Claim, State};
use tokio::runtime::Runtime;

use super::{Controls, Database, Family, Lead, NewRun, Store, StoreError};
use crate::plan::PairKind;
use crate::scheduler::tests::database::{self, RUN};
use crate::scheduler::tests::pools::{Table, branch};
use crate::scheduler::tests::world::{Faults, World, offer};
use crate::scheduler::tests::{of_uci_engines, tune_spec};
use crate::scheduler::{Changes, RunId, StoredRun, WorkerId, WorkerRecord, WorkerState};

struct Real {
    runtime: Runtime,
    store: Store,
    lead: RefCell<Lead>,
    _folder: tempfile::TempDir,
}

impl Real {
    fn with_lead<T>(&self, work: impl AsyncFnOnce(&mut Lead) -> Result<T, StoreError>) -> T {
        self.runtime.block_on(work(&mut self.lead.borrow_mut())).unwrap()
    }

    /// Does to both stores what a command does.
    fn steer(&self, world: &mut World, state: State, games_total: u64) {
        let controls = Controls { state, games_total, redo: false, is_cut_short: false };
        self.runtime.block_on(self.store.steer(RUN, "admin", |_| Ok::<_, StoreError>(Some(controls)))).unwrap();
        world.database.steering.games_total = games_total;
        world.database.steer(state);
    }

    /// Runs the world, and compares the stores now and then.
    fn follow(&self, world: &mut World, is_done: impl Fn(&World) -> bool, seen: &mut Seen) {
        while world.database.steering.state.is_active() && !is_done(world) {
            let next_check = world.now + 3 * world.step;
            world.run_until(|world| world.now >= next_check || is_done(world));
            self.compare(&world.database, seen);
        }
    }

    fn compare(&self, simulated: &database::Database, seen: &mut Seen) {
        assert_eq!(self.with_lead(async |lead| lead.steering(&[RUN], false).await), [simulated.steering]);
        assert_eq!(self.with_lead(async |lead| lead.workers().await), simulated.load_workers());
        let (real, simulated) = (self.with_lead(async |lead| lead.run(RUN).await), simulated.load());
        seen.held |= !real.held.is_empty();
        seen.leases |= !real.leases.is_empty();
        seen.faults |= !real.tally.faults.is_empty();
        seen.audit |= real.audit != Default::default();
        assert_eq!(contents(real), contents(simulated));
    }
}

/// The parts that the script has filled at some time, so that no comparison is of nothing with nothing.
#[derive(Debug, Default)]
struct Seen {
    held: bool,
    leases: bool,
    faults: bool,
    audit: bool,
}

fn contents(run: StoredRun) -> impl PartialEq + std::fmt::Debug {
    let StoredRun { id, definition, owner, plan, queue, held, mut leases, audit, tally, .. } = run;
    leases.sort_by_key(|lease| lease.id);
    let plan = (plan.books, plan.checkpoint.map(|plan| plan.to_json()), plan.journal, plan.scores);
    (id, definition, owner, plan, queue, held, leases, audit, tally)
}

/// A store with these runs, which are numbered from 1.
fn real_store(definitions: &[Run]) -> Rc<Real> {
    let (folder, runtime) = (tempfile::tempdir().unwrap(), Runtime::new().unwrap());
    let database = Database::Embedded { folder: folder.path().into(), query_command: Vec::new() };
    let store = runtime.block_on(Store::open(&database)).unwrap();
    for (run, key) in definitions.iter().zip(1..) {
        let run = NewRun {
            key,
            run,
            first_plan: None,
            later_stages: &[],
            family: Family::None,
            owner: None,
            submitted_by: "admin",
        };
        assert_eq!(runtime.block_on(store.add_run(&run)).unwrap(), RunId(key));
    }
    let lead = RefCell::new(runtime.block_on(store.try_to_lead("")).unwrap().unwrap());
    Rc::new(Real { runtime, store, lead, _folder: folder })
}

/// A world whose every change also goes to a real store.
fn side_by_side(definition: Run) -> (Rc<Real>, World) {
    let real = real_store(std::slice::from_ref(&definition));
    let mirror = Rc::clone(&real);
    let commit = move |changes: &Changes| mirror.with_lead(async |lead| lead.commit(changes).await);
    let mut world = World::watched(database::Database::new(definition), 5, Box::new(commit));
    let mirror = Rc::clone(&real);
    world.on_replay = Box::new(move || mirror.with_lead(async |lead| lead.prepare_replay(RUN).await));
    (real, world)
}

#[test]
fn the_real_store_and_the_simulated_one_load_the_same_after_the_same_commits() {
    let spec = of_uci_engines(tune_spec("optimiser = 'spsa'\ngames = 300\nverify = 60\nverify_at = ['N=8000']"));
    let (real, mut world) = side_by_side(spec);
    let (seen, second) = (&mut Seen::default(), Duration::from_secs(1));
    world.faults = Faults { crash: 0.03, lost_reply: 0.03, ..Faults::default() };

    // A liar plays alone at first, and one worker has a few faults of its own.
    world.add_worker(4, second).lies = true;
    real.follow(&mut world, |world| world.database.pairs.len() > 10, seen);
    world.workers[0].claims_crashes = true;
    real.follow(&mut world, |world| !world.database.load().tally.faults.is_empty(), seen);
    world.workers[0].claims_crashes = false;
    (0..2).for_each(|_| world.add_worker(4, second).lies = false);
    world.add_worker(1, second).claims_crashes = true;
    real.follow(&mut world, |world| world.database.quarantined().contains(&1), seen);

    world.workers.pop();
    real.with_lead(async |lead| lead.rewind(RUN).await);
    world.database.rewind();
    world.database.steering.steered -= 1;
    real.steer(&mut world, State::Queued, 300);
    real.compare(&world.database, seen);
    world.restart();

    // An extension gives up a verification that is under way.
    real.follow(
        &mut world,
        |world| world.database.steering.state == State::Verifying && world.database.pairs.len() > 155,
        seen,
    );
    real.steer(&mut world, State::Queued, 400);
    real.follow(&mut world, |_| false, seen);

    let status = real.runtime.block_on(real.store.status(RUN)).unwrap();
    assert_eq!((status.state, status.games), (State::Finished, 400));
    assert_eq!(status.verifications().len(), 2);
    assert!(seen.held && seen.leases && seen.faults && seen.audit, "{seen:?}");
    real.runtime.block_on(real.store.close());
}

#[test]
fn both_stores_drop_the_same_pairs_of_a_liar_and_keep_a_repeated_crash() {
    let settings = "optimiser = 'spsa'\ngames = 100\nverify = 60\nverify_at = ['N=8000']";
    let (real, mut world) = side_by_side(of_uci_engines(tune_spec(settings)));
    let (seen, second) = (&mut Seen::default(), Duration::from_secs(1));
    world.faults = Faults { crash: 0.03, lost_reply: 0.03, ..Faults::default() };

    // The lies begin with the first verification, and are found out during the second.
    world.add_worker(2, second);
    real.follow(&mut world, |world| world.database.count(PairKind::Verify) > 0, seen);
    world.workers[0].lies = true;
    real.follow(&mut world, |world| world.database.count(PairKind::Verify) > 35, seen);
    let in_first_verification = world.database.count(PairKind::Tune) + 15;
    (0..2).for_each(|_| world.add_worker(2, second).crashes_in = vec![in_first_verification; 100]);
    real.follow(&mut world, |world| world.database.steering.needs_replay, seen);
    let status = || real.runtime.block_on(real.store.status(RUN)).unwrap();
    assert!(status().claims.iter().all(|claim| claim.caveat == Some(Caveat::Tainted)));
    real.follow(&mut world, |_| false, seen);

    let status = status();
    assert_eq!((status.state, status.replayed_for), (State::Finished, vec!["w1".to_owned()]));
    let faults = |claim: &Claim| (claim.games, claim.fault_kinds.0[0].repeated, claim.fails_by_faults);
    assert_eq!(status.claims.iter().map(faults).collect::<Vec<_>>(), [(60, 1, true), (60, 0, false)]);
    real.runtime.block_on(real.store.close());
}

#[test]
fn a_run_of_another_arbiter_is_paused_whole_and_its_plan_serves_a_later_tune() {
    let (real, mut world) = side_by_side(Run { arbiter_version: 0, ..tune_spec("games = 2000") });
    world.add_worker(4, Duration::from_secs(1));
    world.run_until(|world| world.database.pairs.len() > 100);
    let before = real.with_lead(async |lead| lead.run(RUN).await);
    assert!(!before.leases.is_empty() && before.plan.checkpoint.as_ref().unwrap().told() == 0);

    assert!(real.with_lead(async |lead| lead.pause_if_unplayable(RUN).await));
    let after = real.with_lead(async |lead| lead.run(RUN).await);
    assert_eq!(contents(after), contents(StoredRun { leases: Vec::new(), ..before }));
    let status = real.runtime.block_on(real.store.status(RUN)).unwrap();
    assert_eq!(status.state, State::Paused);
    assert!(status.message.unwrap().contains("`opposition tune --from 1`"));

    let plan = real.runtime.block_on(real.store.plan_so_far(RUN)).unwrap().unwrap();
    let first_gap = (0..).find(|number| !world.database.pairs.contains_key(number));
    assert_eq!(Some(plan.told()), first_gap);
    real.runtime.block_on(real.store.close());
}

#[test]
fn a_wait_is_posted_once_through_restarts_and_again_only_after_more_games() {
    let (real, mut world) = side_by_side(tune_spec("optimiser = 'spsa'\ngames = 100"));
    world.step = Duration::from_secs(5);
    real.runtime.block_on(real.store.add_webhooks(&[[0; 32]])).unwrap();
    let posts_after_a_wait = |world: &mut World| {
        world.run_until(|world| world.database.record.as_ref().is_some_and(|record| record.is_overdue));
        let notices = real.runtime.block_on(real.store.notices_about(&[RUN])).unwrap();
        notices.iter().filter(|notice| notice.is_of_a_wait()).count()
    };
    assert_eq!(posts_after_a_wait(&mut world), 1);
    world.restart();
    assert_eq!(posts_after_a_wait(&mut world), 1);

    world.add_worker(1, Duration::from_secs(10));
    world.run_until(|world| !world.database.pairs.is_empty());
    world.workers.clear();
    assert_eq!(posts_after_a_wait(&mut world), 2);
    real.runtime.block_on(real.store.close());
}

/// Three tests that have begun to share their games, and whose every change also goes to a real store.
fn pool_of_three(games: u64) -> (Rc<Real>, Table) {
    let branches = [1, 2, 3].map(|number| branch(number, games));
    let (real, mut table) = (real_store(&branches), Table::new());
    let mirror = Rc::clone(&real);
    table.on_commit = Box::new(move |changes| mirror.with_lead(async |lead| lead.commit(changes).await));
    (1..).zip(branches).for_each(|(number, run)| table.add(number, run, "ann"));
    table.play_until(|table| (1..=3).all(|run| table.shared(run) > 20));
    (real, table)
}

#[test]
fn a_quarantined_workers_shared_pairs_are_dropped_with_their_whole_cycles() {
    let (real, mut table) = pool_of_three(400);
    table.scheduler.join(table.now, offer(2, 1)).unwrap();
    table.step(2);
    table.play_all();

    let mut quarantine = Changes::default();
    let (state, reason) = (WorkerState::Quarantined, Some("it lies".to_owned()));
    quarantine.workers.push(WorkerRecord { offer: offer(2, 1), state, confirmed: 0, reason });
    real.with_lead(async |lead| lead.commit(&quarantine).await);
    for run in [1, 2, 3].map(RunId) {
        let tainted: Vec<_> =
            table.counted.iter().filter(|pair| pair.run == run && pair.play.worker == WorkerId(2)).collect();
        assert!(matches!(&tainted[..], [pair] if pair.shared.is_some()), "{tainted:?}");
        assert_eq!(real.runtime.block_on(real.store.summary(run)).unwrap().claims[0].caveat, Some(Caveat::Tainted));
        real.with_lead(async |lead| lead.prepare_replay(run).await);
        assert_eq!(real.with_lead(async |lead| lead.run(run).await).plan.scores.len(), 200 - 4);
        let pools = real.runtime.block_on(real.store.summary(run)).unwrap().sharing.pools;
        assert_eq!(pools.iter().map(|pool| pool.games).sum::<u64>(), 2 * (table.shared(run.0) as u64 - 4));
    }
}

#[test]
fn a_member_that_crashes_in_shared_games_starts_again_alone() {
    let (real, mut table) = pool_of_three(2000);
    table.crash_with(&["2"]);
    (0..16).for_each(|_| table.step(1));

    let steerings = real.with_lead(async |lead| lead.steering(&[], false).await);
    assert_eq!(steerings.iter().map(|steering| steering.needs_replay).collect::<Vec<_>>(), [false, true, false]);
    real.with_lead(async |lead| lead.prepare_replay(RunId(2)).await);
    let alone = table.counted.iter().filter(|pair| pair.run == RunId(2) && pair.shared.is_none());
    let stored = real.with_lead(async |lead| lead.run(RunId(2)).await);
    assert_eq!(stored.plan.scores.len(), alone.count());
    assert!(stored.standing.unwrap().alone.is_some());
}
