//! Builds that hang, fail or lack credentials: every run ends or says why, within the times that the manual states.

use opposition_model::status::Waiting;
use opposition_proto::{HeartbeatRequest, RunRefusal};

use super::database::RUN;
use super::*;
use crate::scheduler::Time;

const MINUTE: Duration = Duration::from_secs(60);
/// The worker's limit on one build.
const HOUR: Duration = Duration::from_secs(3600);

/// What a worker's every try to get the engines ready comes to. By default they are ready from the start.
#[derive(Clone, Copy, Default)]
pub(crate) struct Build {
    time: Duration,
    failure: Option<(Blame, &'static str)>,
    /// Of the try that is under way, or that has succeeded.
    ends_at: Option<Time>,
    /// After a cause that may pass, the worker leaves the run alone for ever longer.
    retry_wait: Duration,
    retry_at: Time,
}

impl Build {
    fn taking(time: Duration) -> Self {
        Self { time, ..Self::default() }
    }

    fn failing(time: Duration, blame: Blame, reason: &'static str) -> Self {
        Self { failure: Some((blame, reason)), ..Self::taking(time) }
    }

    /// The same in a new process.
    pub(super) fn afresh(self) -> Self {
        Self { failure: self.failure, ..Self::taking(self.time) }
    }

    /// A lease starts a try, unless one is under way.
    pub(super) fn is_ready_for_a_lease(&mut self, now: Time) -> bool {
        now >= *self.ends_at.get_or_insert(now + self.time) && self.failure.is_none()
    }

    pub(super) fn take_failure(&mut self, now: Time) -> Option<RunRefusal> {
        let (blame, reason) = self.failure?;
        self.ends_at.take_if(|end| now >= *end)?;
        if blame == Blame::Passing {
            self.retry_wait = (2 * self.retry_wait).clamp(SECOND, 5 * MINUTE);
            self.retry_at = now + self.retry_wait;
        }
        Some(RunRefusal::new(RUN.0, &Refusal::new(blame, reason)))
    }

    pub(super) fn skipped_runs(&self, now: Time) -> Vec<u64> {
        if now < self.ends_at.unwrap_or(self.retry_at) { vec![RUN.0] } else { Vec::new() }
    }
}

/// Each with the time within which it fails a run, on a fleet of such workers.
fn bad_builds() -> [(Build, Duration); 5] {
    [
        (Build::failing(20 * SECOND, Blame::Run, "undeclared depth"), Duration::ZERO),
        (Build::failing(5 * SECOND, Blame::Worker, "version.sh: not found"), MINUTE),
        (Build::failing(SECOND, Blame::Worker, "could not read Username"), MINUTE),
        (Build::failing(SECOND, Blame::Passing, "could not resolve host"), 16 * MINUTE),
        (Build::failing(HOUR, Blame::Worker, "could not build within 3600 s"), MINUTE),
    ]
    .map(|(build, patience)| (build, build.time + patience))
}

fn short_match(seed: u64) -> World {
    let mut world = World::new(Database::new(of_uci_engines(spec("games = 40\n[opponent]"))), seed);
    world.step = 2 * SECOND;
    world
}

/// One to three workers whose builds are bad. Returns when the run should have failed.
fn add_bad_workers(world: &mut World) -> Time {
    let mut longest = Duration::ZERO;
    for _ in 0..world.random.random_range(1..=3) {
        let (build, limit) = bad_builds()[world.random.random_range(0..5)];
        world.add_worker(2, SECOND).build = build;
        longest = longest.max(limit);
    }
    world.now + longest
}

fn is_overdue(world: &World) -> bool {
    world.database.record.as_ref().is_some_and(|record| record.is_overdue)
}

#[test]
fn a_run_that_no_worker_can_get_ready_fails_in_time_with_a_cause() {
    for seed in 0..100 {
        let mut world = short_match(seed);
        world.faults.lost_reply = 0.02;
        // A lost answer delays a build until its lease has ended.
        let deadline = add_bad_workers(&mut world) + MINUTE;
        world.run_until(|world| is_overdue(world) || world.now > 6 * MINUTE);
        assert!(world.now <= 6 * MINUTE, "seed {seed}: it has neither ended nor said why");
        world.run();
        let record = world.database.record.unwrap();
        assert!(record.state == State::Failed && world.now <= deadline, "seed {seed}: {:?}", world.now);
        let message = record.message.unwrap();
        let is_named =
            |worker: &world::Worker| message.contains(&format!("w{}: {}", worker.id, worker.build.failure.unwrap().1));
        assert!(world.workers.iter().any(is_named), "seed {seed}: {message}");
    }
}

#[test]
fn one_worker_that_can_build_is_enough_however_slow_it_is() {
    let expected = ending(&undisturbed(short_match(0).database).database);
    for seed in 0..100 {
        let mut world = short_match(seed);
        world.faults = Faults { crash: 0.01, lost_reply: 0.02, ..Faults::default() };
        let time = world.random.random_range(0..1200) * SECOND;
        world.add_worker(2, SECOND).build = Build::taking(time);
        add_bad_workers(&mut world);
        world.run();
        assert_eq!(ending(&world.database), expected, "seed {seed}");
        assert!(world.now < time + 10 * MINUTE, "seed {seed}: {:?}", world.now);
    }
}

#[test]
fn builds_that_hang_at_different_times_fail_the_run() {
    let (mut world, (hanging, limit)) = (short_match(0), bad_builds()[4]);
    world.add_worker(2, SECOND).build = hanging;
    world.run_until(|world| world.now >= HOUR / 2);
    let waiting = world.database.record.as_ref().unwrap().waiting.clone();
    assert_eq!(waiting, Some(Waiting::Preparing { worker: "w1".into(), last_failure: None }));
    world.add_worker(2, SECOND).build = hanging;
    world.run();
    assert!(world.database.steering.state == State::Failed && world.now < HOUR / 2 + limit + MINUTE);
}

#[test]
fn a_cause_that_passes_fails_nothing() {
    let mut world = short_match(0);
    world.add_worker(2, SECOND).build = bad_builds()[3].0;
    world.run_until(|world| world.now >= 9 * MINUTE);
    assert!(world.database.record.as_ref().unwrap().notice.as_ref().unwrap().contains("could not resolve host"));
    world.workers[0].build = Build::taking(20 * MINUTE);
    world.run();
    assert_eq!(world.database.steering.state, State::Finished);
}

#[test]
fn a_run_that_has_been_played_never_fails_for_its_workers_and_says_whom_it_waits_for() {
    let mut world = short_match(0);
    world.run_until(is_overdue);
    assert!((5 * MINUTE..6 * MINUTE).contains(&world.now), "without any worker: {:?}", world.now);
    world.add_worker(1, 10 * SECOND);
    world.run_until(|world| !world.database.pairs.is_empty());
    assert!(!is_overdue(&world));

    world.workers[0].frozen_until = Duration::MAX;
    world.add_worker(2, SECOND).build = bad_builds()[2].0;
    let began = world.now;
    world.run_until(is_overdue);
    assert!(world.now < began + 6 * MINUTE);
    assert!(world.database.record.as_ref().unwrap().notice.as_ref().unwrap().contains("w2: could not read Username"));
    world.run_until(|world| world.now > began + HOUR);
    world.workers[1].build = Build::default();
    world.run();
    assert_eq!(world.database.steering.state, State::Finished);
}

#[test]
fn a_worker_hears_which_of_its_builds_nobody_needs() {
    let mut world = short_match(0);
    world.scheduler.join(Time::ZERO, world::offer(1, 1)).unwrap();
    let request = HeartbeatRequest { worker: 1, leases: Vec::new(), preparing_runs: vec![RUN.0, 7] };
    assert_eq!(world.scheduler.heartbeat(Time::ZERO, &request).unwrap().halted_runs, [7]);
    world.database.steer(State::Stopped);
    world.advance();
    assert_eq!(world.scheduler.heartbeat(world.now, &request).unwrap().halted_runs, [RUN.0, 7]);
}
