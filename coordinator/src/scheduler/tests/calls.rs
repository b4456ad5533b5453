//! Single calls, and their answers.

use opposition_model::status::Waiting;
use opposition_proto::{Batch, HeartbeatRequest, LeaseRequest, ReleaseRequest, ReportRequest, RunRefusal};

use super::database::RUN;
use super::world::{game, offer, play};
use super::*;
use crate::scheduler::{Rejection, RunId, Scheduler, Steering, Time, WorkerId};

/// A scheduler with one run and one worker, which has a lease.
fn leased(settings: &str) -> (World, Batch) {
    let mut world = World::new(Database::new(spec(settings)), 0);
    world.scheduler.join(Time::ZERO, offer(1, 40)).unwrap();
    let batch = ask(&mut world.scheduler, 1).unwrap();
    (world, batch)
}

pub(super) fn ask(scheduler: &mut Scheduler, worker: u64) -> Option<Batch> {
    let ticket = scheduler.ask_for_work(Time::ZERO, LeaseRequest { worker, ..LeaseRequest::default() }).unwrap();
    let answers = scheduler.answer_waiters(Time::ZERO, |other| other != ticket);
    answers.into_iter().find(|(answered, _)| *answered == ticket).map(|(_, batch)| batch)
}

fn report(batch: &Batch, worker: u64, results: Vec<PairResult>) -> ReportRequest {
    ReportRequest {
        worker,
        lease: batch.lease,
        results: results.iter().map(Into::into).collect(),
        play_micros: 1000,
        builds: Vec::new(),
    }
}

#[test]
fn repeated_malformed_foreign_and_late_reports_change_nothing() {
    let (mut world, batch) = leased("games = 200\n[play]\ntc = '1+0'\n[opponent]");
    world.scheduler.join(Time::ZERO, offer(2, 1)).unwrap();
    let mut send = |at: u64, request| {
        world.scheduler.tick(at as u32 * SECOND);
        let reply = world.scheduler.report(at as u32 * SECOND, request);
        let reply = reply.map(|reply| reply.ended).map_err(|rejection| matches!(rejection, Rejection::Malformed(_)));
        world.commit();
        (reply, world.database.pairs.len())
    };
    let pairs = batch.read_pairs().unwrap();
    let result = |index: usize| play(&pairs[index]);
    assert_eq!(send(0, report(&batch, 1, vec![result(0), result(0)])), (Ok(false), 1));
    assert_eq!(send(0, report(&batch, 1, vec![result(0)])), (Ok(false), 1));
    assert_eq!(send(0, report(&batch, 2, vec![result(1)])), (Ok(true), 1));
    assert_eq!(send(0, report(&batch, 1, vec![PairResult { number: 99, ..result(1) }])), (Ok(false), 1));
    let mut without_a_game = report(&batch, 1, vec![result(2), result(1)]);
    without_a_game.results[1].as_black = None;
    assert_eq!(send(0, without_a_game), (Err(true), 1));
    let drawn_mate = Game { score: 1, ..game(2) };
    for malformed in [
        PairResult { games: [game(3), game(0)], ..result(1) },
        PairResult { games: [drawn_mate, game(0)], ..result(1) },
        PairResult { opening: "no\0board".into(), ..result(1) },
        PairResult { opening: "no board".into(), ..result(1) },
    ] {
        assert_eq!(send(0, report(&batch, 1, vec![result(2), malformed])), (Err(true), 1));
    }
    assert_eq!(send(21, report(&batch, 1, vec![result(1)])), (Ok(true), 1));
}

#[test]
fn a_run_pauses_past_a_tenth_of_faults_in_forty_games() {
    for (faults, state) in [(4, State::Running), (5, State::Paused)] {
        let (mut world, batch) = leased("games = 200\n[play]\ntc = '1+0'\n[opponent]");
        let mut results: Vec<_> = batch.read_pairs().unwrap()[..20].iter().map(play).collect();
        for result in &mut results[..faults] {
            result.games[0] = Game::new(2, Termination::Crash, 0);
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
    world.scheduler.steer(Time::ZERO, Steering { run: RunId(run), priority, ..world.database.steering });
}

#[test]
fn batches_are_short_while_an_equal_run_wants_the_worker_too() {
    let batch_beside = |priority| {
        let mut world = World::new(Database::new(spec("[play]\ntc = '1+0'\n[opponent]")), 0);
        add_match(&mut world, 2, priority);
        world.scheduler.join(Time::ZERO, offer(1, 1)).unwrap();
        world
            .scheduler
            .workers
            .get_mut(WorkerId(1))
            .unwrap()
            .pair_times
            .insert((RUN, MatchupId::FIRST), Duration::from_millis(250));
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
        world.scheduler.join(Time::ZERO, offer(worker, 1)).unwrap();
        ask(&mut world.scheduler, worker).unwrap().run
    };
    assert_eq!([1, 2, 3, 4].map(run_for), [2, 3, 2, 3]);
}

#[test]
fn a_run_behind_a_higher_priority_says_so_and_shows_no_speed() {
    let (mut world, batch) = leased("games = 2000\n[play]\ntc = '1+0'\n[opponent]");
    world.scheduler.report(SECOND, report(&batch, 1, batch.read_pairs().unwrap().iter().map(play).collect())).unwrap();
    add_match(&mut world, 2, 5);
    assert_eq!(ask(&mut world.scheduler, 1).unwrap().run, 2);
    world.scheduler.tick(5 * SECOND);
    let record = world.scheduler.take_changes(5 * SECOND).runs.into_iter().find(|record| record.id == RUN).unwrap();
    assert!(record.games > 0 && record.games_per_second == 0.0);
    assert_eq!(record.waiting, Some(Waiting::Behind { run: 2 }));
}

#[test]
fn late_faults_pause_a_run_however_many_good_games_came_before() {
    let mut world = World::new(Database::new(spec("games = 20000\n[play]\ntc = '1+0'\n[opponent]")), 0);
    world.add_worker(16, SECOND / 2);
    world.run_until(|world| world.database.pairs.len() > 3000);
    world.workers[0].claims_crashes = true;
    world.run();
    assert!(world.database.steering.state == State::Paused && world.database.pairs.len() < 3300);
}

#[test]
fn a_stall_of_the_coordinator_ends_no_lease() {
    let (mut world, _) = leased("[opponent]");
    world.scheduler.excuse_silence(60 * SECOND);
    world.scheduler.tick(60 * SECOND);
    assert_eq!((world.scheduler.leased_pairs(), world.scheduler.active_workers()), (40, 1));
    world.scheduler.tick(80 * SECOND);
    assert_eq!((world.scheduler.leased_pairs(), world.scheduler.active_workers()), (0, 0));
}

fn refuse(world: &mut World, worker: u64, blame: Blame) -> (State, String) {
    let refusal = Refusal::new(blame, "make failed").with_log("error: first\nerror: last".into());
    let request =
        ReleaseRequest { worker, refusal: Some(RunRefusal::new(RUN.0, &refusal)), ..ReleaseRequest::default() };
    world.scheduler.release(Time::ZERO, request);
    world.commit();
    let record = world.database.record.clone().unwrap();
    (record.state, record.message.or(record.notice).unwrap_or_default())
}

fn with_two_workers() -> World {
    let mut world = World::new(Database::new(spec("[opponent]")), 0);
    for worker in [1, 2] {
        world.scheduler.join(Time::ZERO, offer(worker, 1)).unwrap();
    }
    world
}

#[test]
fn a_run_that_no_worker_can_build_fails_and_keeps_the_log() {
    let mut world = with_two_workers();
    assert_eq!(refuse(&mut world, 1, Blame::Run).0, State::Queued, "the other may yet build it");
    let (state, message) = refuse(&mut world, 2, Blame::Worker);
    assert!(state == State::Failed && message.contains("w1: make failed"), "{message}");
    assert_eq!(world.database.logs[0].text, "error: first\nerror: last");
}

#[test]
fn a_refusal_that_may_pass_fails_nothing_and_the_run_is_offered_again() {
    let mut world = with_two_workers();
    refuse(&mut world, 1, Blame::Run);
    let (state, waiting) = refuse(&mut world, 2, Blame::Passing);
    assert!(state == State::Queued && waiting.contains("make failed"), "{waiting}");
    for at in [15, 30] {
        world.scheduler.heartbeat(at * SECOND, &HeartbeatRequest { worker: 2, ..HeartbeatRequest::default() }).unwrap();
        world.scheduler.tick(at * SECOND);
        assert_eq!(ask(&mut world.scheduler, 2).is_some(), at == 30);
    }
}

#[test]
fn status_says_when_the_window_limits_the_fleet() {
    let (mut world, batch) = leased(&format!("window = 8\n{TWO_PARAMETERS}"));
    world.commit();
    assert_eq!(batch.pairs.len(), 8);
    assert!(world.database.record.unwrap().notice.unwrap().contains("window of 8 pairs"));
}
