//! A coordinator and its workers in simulated time, with faults drawn from a seed.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use opposition_model::{Game, Offer, Opening, Pair, PairResult, Termination};
use opposition_proto::{Batch, HeartbeatRequest, LeaseRequest, ReleaseRequest, ReportRequest};
use rand::{Rng, RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::builds::Build;
use super::database::{Database, RUN};
use crate::scheduler::lease::HEARTBEAT;
use crate::scheduler::{Changes, Rejection, Scheduler, Ticket, Time, WorkerId};

const OPENING: &str = "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1";

/// Chances in each step.
#[derive(Clone, Copy, Default)]
pub(crate) struct Faults {
    pub crash: f64,
    pub death: f64,
    pub freeze: f64,
    pub lost_reply: f64,
}

#[derive(Default)]
pub(crate) struct Worker {
    pub id: u64,
    pub seats: usize,
    pub pair_time: Duration,
    pub lies: bool,
    pub claims_crashes: bool,
    /// The pairs in which the first player crashes, each as often as it is listed.
    pub crashes_in: Vec<u64>,
    /// Its games differ from everyone else's, as if the engine were not deterministic.
    pub differs: bool,
    pub build: Build,
    pub frozen_until: Time,
    pub busy: Duration,
    pub reported: u64,
    is_refused: bool,
    has_joined: bool,
    is_asking: bool,
    next_heartbeat: Time,
    waiting: VecDeque<(u64, Pair)>,
    playing: Vec<(u64, Pair, Time)>,
    unreported: Vec<(u64, PairResult)>,
    /// Those that came before its engines were built.
    unwanted_leases: Vec<u64>,
}

enum Reply {
    Joined(bool),
    Refused,
    Batch(Batch),
    Reported { lease: u64, pairs: Vec<u64>, ended: bool },
    Ended(Vec<u64>),
}

pub(crate) struct World {
    pub database: Database,
    pub scheduler: Scheduler,
    pub workers: Vec<Worker>,
    pub now: Time,
    pub step: Duration,
    pub faults: Faults,
    pub random: Pcg64,
    /// Is shown every commit.
    pub on_commit: Box<dyn FnMut(&Changes)>,
    /// Is told whenever the database drops tainted pairs.
    pub on_replay: Box<dyn FnMut()>,
    workers_made: u64,
    /// Whose request for work each ticket stands for.
    tickets: BTreeMap<Ticket, u64>,
}

/// A pure function of the pair, in which larger first values tend to win.
pub(crate) fn play(pair: &Pair) -> PairResult {
    let mut hasher = DefaultHasher::new();
    pair.matchup.0.hash(&mut hasher);
    pair.opening.hash(&mut hasher);
    let [first, second] = &pair.values;
    first.iter().chain(second).for_each(|value| value.to_bits().hash(&mut hasher));
    let digest = hasher.finish();
    let is_better = first.first() >= second.first();
    let score = |bits: u64| [0, 1, 2, if is_better { 2 } else { 0 }][bits as usize % 4];
    let opening = match &pair.opening {
        Opening::Fen(fen) => fen,
        Opening::Generated { .. } => OPENING,
    };
    PairResult {
        number: pair.number,
        opening: opening.into(),
        games: [game(score(digest)), game(score(digest >> 8))],
        digest,
        played_limits: None,
        warnings: Vec::new(),
    }
}

pub(crate) fn game(score: u8) -> Game {
    Game::new(score, if score == 1 { Termination::Repetition } else { Termination::Checkmate }, 0)
}

pub(crate) fn offer(id: u64, seats: usize) -> Offer {
    Offer {
        worker: id,
        name: format!("w{id}"),
        threads: seats as u32,
        core: opposition_play::core(),
        allow_engines: true,
        ..Offer::default()
    }
}

impl World {
    pub(crate) fn new(database: Database, seed: u64) -> Self {
        Self::watched(database, seed, Box::new(|_| {}))
    }

    pub(crate) fn watched(database: Database, seed: u64, on_commit: Box<dyn FnMut(&Changes)>) -> Self {
        let mut world = Self {
            scheduler: Scheduler::new(Time::ZERO, 0, Vec::new()),
            database,
            workers: Vec::new(),
            now: Time::ZERO,
            step: Duration::from_millis(500),
            faults: Faults::default(),
            random: Pcg64::seed_from_u64(seed),
            on_commit,
            on_replay: Box::new(|| {}),
            workers_made: 0,
            tickets: BTreeMap::new(),
        };
        world.restart();
        world
    }

    pub(crate) fn add_worker(&mut self, seats: usize, pair_time: Duration) -> &mut Worker {
        let worker = self.new_worker(seats, pair_time);
        self.workers.push_mut(worker)
    }

    fn new_worker(&mut self, seats: usize, pair_time: Duration) -> Worker {
        self.workers_made += 1;
        Worker { id: self.workers_made, seats, pair_time, ..Worker::default() }
    }

    /// A new coordinator, which knows only what was committed.
    pub(crate) fn restart(&mut self) {
        self.scheduler = Scheduler::new(self.now, self.random.next_u64(), self.database.load_workers());
        self.tickets.clear();
        self.workers.iter_mut().for_each(|worker| worker.is_asking = false);
        self.follow_commands();
        self.commit();
    }

    fn follow_commands(&mut self) {
        if self.database.steering.needs_replay {
            self.scheduler.unload(self.now, RUN);
            self.commit();
            (self.on_replay)();
            self.database.prepare_replay();
        }
        if !self.scheduler.has_run(RUN) && self.database.steering.state.is_active() {
            self.scheduler.load(self.now, self.database.load());
        }
        self.scheduler.steer(self.now, self.database.steering);
    }

    pub(crate) fn commit(&mut self) {
        let mut changes = self.scheduler.take_changes(self.now);
        changes.checkpoints.extend(changes.spare_plans.drain(..).map(|(run, plan)| (run, plan.to_json())));
        (self.on_commit)(&changes);
        self.database.commit(changes);
    }

    /// Runs until the run is no longer active.
    pub(crate) fn run(&mut self) {
        self.run_until(|_| false);
    }

    pub(crate) fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let deadline = self.now + 20_000 * self.step;
        while self.database.steering.state.is_active() && !is_done(self) {
            assert!(self.now < deadline, "the run is stuck");
            self.advance();
        }
    }

    pub(crate) fn advance(&mut self) {
        self.now += self.step;
        self.follow_commands();
        let mut replies = Vec::new();
        for index in 0..self.workers.len() {
            if self.random.random_bool(self.faults.death) {
                let Worker { seats, pair_time, busy, build, .. } = self.workers[index];
                self.workers[index] = Worker { busy, build: build.afresh(), ..self.new_worker(seats, pair_time) };
            }
            let worker = &mut self.workers[index];
            if self.random.random_bool(self.faults.freeze) {
                worker.frozen_until = self.now + Duration::from_secs(self.random.random_range(1..40));
            }
            if self.now >= worker.frozen_until && !worker.is_refused {
                worker.play(self.now, self.step, &mut self.random);
                let calls = worker.call(&mut self.scheduler, self.now, &mut self.tickets);
                replies.extend(calls.into_iter().map(|reply| (index, reply)));
            }
        }
        self.scheduler.tick(self.now);
        replies.extend(self.answer_waiters());
        if self.random.random_bool(self.faults.crash) {
            // A commit whose answer is never seen may have happened or not.
            if self.random.random_bool(0.5) {
                self.commit();
            }
            return self.restart();
        }
        self.commit();
        for (index, reply) in replies {
            if !self.random.random_bool(self.faults.lost_reply) {
                self.deliver(index, reply);
            }
        }
    }

    /// A worker that has died has hung up. One that is frozen is given its batch, and does nothing with it.
    fn answer_waiters(&mut self) -> Vec<(usize, Reply)> {
        let indices: BTreeMap<u64, usize> = self.workers.iter().map(|worker| worker.id).zip(0..).collect();
        let answers = self.scheduler.answer_waiters(self.now, |ticket| !indices.contains_key(&self.tickets[&ticket]));
        let mut replies = Vec::new();
        for (ticket, batch) in answers {
            let worker = self.tickets.remove(&ticket).expect("each ticket is answered once");
            if let Some(&index) = indices.get(&worker) {
                self.workers[index].is_asking = false;
                replies.push((index, Reply::Batch(batch)));
            }
        }
        replies
    }

    fn deliver(&mut self, index: usize, reply: Reply) {
        let worker = &mut self.workers[index];
        match reply {
            Reply::Joined(has_joined) => worker.has_joined = has_joined,
            Reply::Refused => worker.is_refused = true,
            Reply::Batch(batch) if !batch.pairs.is_empty() && !worker.build.is_ready_for_a_lease(self.now) => {
                worker.unwanted_leases.push(batch.lease);
            }
            Reply::Batch(batch) => {
                worker.waiting.extend(batch.read_pairs().unwrap().into_iter().map(|pair| (batch.lease, pair)));
            }
            Reply::Ended(leases) => worker.waiting.retain(|(lease, _)| !leases.contains(lease)),
            Reply::Reported { lease, pairs, ended } => {
                let Database { pairs: counted, held, definition, .. } = &self.database;
                let is_stored =
                    |pair: &u64| counted.contains_key(pair) || held.contains_key(&(*pair, WorkerId(worker.id)));
                let may_be_dropped = ended || definition.sprt().is_some() || worker.claims_crashes;
                assert!(may_be_dropped || pairs.iter().all(is_stored), "an acknowledged pair is lost");
                worker.reported += pairs.len() as u64;
                worker.unreported.retain(|(of, result)| *of != lease || !pairs.contains(&result.number));
                worker.waiting.retain(|(of, _)| !ended || *of != lease);
            }
        }
        worker.start_games(self.now, &mut self.random);
    }
}

impl Worker {
    fn play(&mut self, now: Time, step: Duration, random: &mut Pcg64) {
        self.busy += step * self.playing.len() as u32;
        for (lease, pair, _) in self.playing.extract_if(.., |(_, _, ends_at)| *ends_at <= now) {
            let mut result = play(&pair);
            if self.lies {
                let score = if result.score() == 4 { 0 } else { 2 };
                result.games = [game(score), game(score)];
            }
            if self.differs {
                result.digest ^= self.id;
            }
            let crash = self.crashes_in.iter().position(|&number| number == result.number);
            if crash.map(|index| self.crashes_in.remove(index)).is_some() || self.claims_crashes {
                result.games[0] = Game::new(0, Termination::Crash, 0);
            }
            self.unreported.push((lease, result));
        }
        self.start_games(now, random);
    }

    fn start_games(&mut self, now: Time, random: &mut Pcg64) {
        while self.playing.len() < self.seats
            && let Some((lease, pair)) = self.waiting.pop_front()
        {
            self.playing.push((lease, pair, now + self.pair_time.mul_f64(random.random_range(0.7..1.3))));
        }
    }

    fn call(&mut self, scheduler: &mut Scheduler, now: Time, tickets: &mut BTreeMap<Ticket, u64>) -> Vec<Reply> {
        let refusal = |rejection| match rejection {
            Rejection::UnknownWorker => Reply::Joined(false),
            _ => Reply::Refused,
        };
        if !self.has_joined {
            return vec![scheduler.join(now, offer(self.id, self.seats)).map_or_else(refusal, |_| Reply::Joined(true))];
        }
        let (leases, failure) = (std::mem::take(&mut self.unwanted_leases), self.build.take_failure(now));
        if !leases.is_empty() || failure.is_some() {
            scheduler.release(now, ReleaseRequest { worker: self.id, leases, refusal: failure, leaving: false });
        }
        let mut replies = Vec::new();
        for results in self.unreported.chunk_by(|one, other| one.0 == other.0) {
            let (lease, pairs) = (results[0].0, results.iter().map(|(_, result)| result.number).collect());
            let play_micros = (self.pair_time * results.len() as u32).as_micros() as u64;
            let results = results.iter().map(|(_, result)| result.into()).collect();
            let reply = scheduler
                .report(now, ReportRequest { worker: self.id, lease, results, play_micros, builds: Vec::new() });
            replies.push(reply.map_or_else(refusal, |reply| Reply::Reported { lease, pairs, ended: reply.ended }));
        }
        if now >= self.next_heartbeat {
            self.next_heartbeat = now + HEARTBEAT;
            let unplayed = self.waiting.iter().map(|work| work.0).chain(self.playing.iter().map(|work| work.0));
            let leases = unplayed.chain(self.unreported.iter().map(|work| work.0)).collect();
            let reply =
                scheduler.heartbeat(now, &HeartbeatRequest { worker: self.id, leases, preparing_runs: Vec::new() });
            replies.push(reply.map_or_else(refusal, |reply| Reply::Ended(reply.ended)));
        }
        // Asking when a long game has just begun would change nothing, and slow the simulation.
        let has_room =
            self.waiting.len() < self.seats && (self.playing.len() < self.seats || self.pair_time < HEARTBEAT);
        if has_room && !self.is_asking {
            match scheduler.ask_for_work(now, LeaseRequest { worker: self.id, skip_runs: self.build.skipped_runs(now) })
            {
                Ok(ticket) => {
                    tickets.insert(ticket, self.id);
                    self.is_asking = true;
                }
                Err(rejection) => replies.push(refusal(rejection)),
            }
        }
        replies
    }
}
