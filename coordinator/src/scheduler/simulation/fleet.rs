//! Workers that build and play in simulated time, and call the scheduler as real ones do.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use opposition_model::stats::nelo_deviation;
use opposition_model::{Clash, ClashCause, Game, MatchupId, Offer, PairResult, Refusal, Termination};
use opposition_proto::{Batch, Built, HeartbeatRequest, LeaseRequest, ReleaseRequest, ReportRequest, RunRefusal};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::branches::{self, Branch, commit};
use super::settings::{STEP, Settings};
use crate::scheduler::ids::{RunId, Time};
use crate::scheduler::state::Scheduler;
use crate::scheduler::waiters::Ticket;

const OPENING: &str = "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1";
/// The chances of each score of a pair between equals.
const LEVEL_ODDS: [f64; 5] = [0.02, 0.24, 0.48, 0.24, 0.02];

pub(super) struct Fleet {
    settings: Settings,
    workers: Vec<Worker>,
    tickets: BTreeMap<Ticket, usize>,
    random: Pcg64,
    /// In core-seconds, with the games that came too late to count.
    pub playing: f64,
    pub building: f64,
}

#[derive(Default)]
struct Worker {
    id: u64,
    is_asking: bool,
    /// Each by the branches that it has merged.
    builds: BTreeSet<Vec<usize>>,
    ready: BTreeMap<(u64, MatchupId), Truth>,
    /// The runs that it is building for, and until when.
    preparing: BTreeMap<u64, Time>,
    waiting: VecDeque<Job>,
    playing: Vec<(Job, Time)>,
}

/// Of a matchup.
#[derive(Clone, Copy)]
struct Truth {
    /// The first player's, in normalised Elo.
    lead: f64,
    chances_to_crash: [f64; 2],
    pair_time: Duration,
}

struct Job {
    lease: u64,
    number: u64,
    truth: Truth,
}

impl Fleet {
    pub(super) fn new(settings: &Settings, scheduler: &mut Scheduler) -> Self {
        let mut random = Pcg64::seed_from_u64(!settings.seed);
        let workers: Vec<_> =
            (0..settings.workers).map(|_| Worker { id: random.random(), ..Worker::default() }).collect();
        for worker in &workers {
            let threads = settings.cores_of_a_worker;
            let offer = Offer { worker: worker.id, threads, allow_engines: true, ..Offer::default() };
            scheduler.join(Time::ZERO, offer).expect("nobody is quarantined yet");
        }
        Self { settings: settings.clone(), workers, tickets: BTreeMap::new(), random, playing: 0.0, building: 0.0 }
    }

    pub(super) fn advance(&mut self, now: Time, scheduler: &mut Scheduler, branches: &[Branch]) {
        for place in 0..self.workers.len() {
            self.report(now, place, scheduler);
        }
        scheduler.tick(now);
        while self.ask(now, scheduler, branches) {}
    }

    fn report(&mut self, now: Time, place: usize, scheduler: &mut Scheduler) {
        let worker = &mut self.workers[place];
        let mut played: Vec<Job> = worker.playing.extract_if(.., |(_, end)| *end <= now).map(|(job, _)| job).collect();
        played.sort_by_key(|job| job.lease);
        for jobs in played.chunk_by(|one, other| one.lease == other.lease) {
            let results = jobs.iter().map(|job| (&job.play(&mut self.random)).into()).collect();
            let play_micros = jobs[0].truth.pair_time.as_micros() as u64 * jobs.len() as u64;
            let builds = vec![Built { bench: None, core_seconds: self.settings.seconds_of_a_build }];
            let report = ReportRequest { worker: worker.id, lease: jobs[0].lease, results, play_micros, builds };
            scheduler.report(now, report).expect("no honest worker is quarantined");
        }
        let leases = worker.playing.iter().map(|(job, _)| job).chain(&worker.waiting).map(|job| job.lease).collect();
        let heartbeat = HeartbeatRequest { worker: worker.id, leases, preparing_runs: Vec::new() };
        let ended = scheduler.heartbeat(now, &heartbeat).expect("no honest worker is quarantined").ended;
        worker.waiting.retain(|job| !ended.contains(&job.lease));
        worker.playing.retain(|(job, _)| !ended.contains(&job.lease));
        worker.preparing.retain(|_, until| now < *until);
        worker.ready.retain(|(run, _), _| scheduler.has_run(RunId(*run)));
        self.start_games(now, place);
    }

    /// Returns whether anyone was given pairs.
    fn ask(&mut self, now: Time, scheduler: &mut Scheduler, branches: &[Branch]) -> bool {
        for (place, worker) in self.workers.iter_mut().enumerate() {
            if !worker.is_asking && worker.playing.len() < self.settings.cores_of_a_worker as usize {
                let request = LeaseRequest { worker: worker.id, skip_runs: worker.preparing.keys().copied().collect() };
                self.tickets.insert(scheduler.ask_for_work(now, request).expect("it has joined"), place);
                worker.is_asking = true;
            }
        }
        let mut has_pairs = false;
        for (ticket, batch) in scheduler.answer_waiters(now, |_| false) {
            let place = self.tickets.remove(&ticket).expect("each ticket is answered once");
            self.workers[place].is_asking = false;
            if !batch.pairs.is_empty() && scheduler.has_run(RunId(batch.run)) {
                has_pairs = true;
                self.accept(now, place, &batch, scheduler, branches);
            }
        }
        has_pairs
    }

    fn accept(&mut self, now: Time, place: usize, batch: &Batch, scheduler: &mut Scheduler, branches: &[Branch]) {
        let key = (batch.run, batch.matchup_id());
        let refusal = if self.workers[place].ready.contains_key(&key) {
            None
        } else {
            self.prepare(now, place, key, scheduler, branches)
        };
        let worker = &mut self.workers[place];
        if refusal.is_some() || worker.preparing.contains_key(&batch.run) {
            let refusal = refusal.map(|refusal| RunRefusal::new(batch.run, &refusal));
            return scheduler.release(
                now,
                ReleaseRequest { worker: worker.id, leases: vec![batch.lease], refusal, leaving: false },
            );
        }
        let (pairs, truth) = (batch.read_pairs().expect("the scheduler has packed them"), worker.ready[&key]);
        worker.waiting.extend(pairs.iter().map(|pair| Job { lease: batch.lease, number: pair.number, truth }));
        self.start_games(now, place);
    }

    fn prepare(
        &mut self,
        now: Time,
        place: usize,
        (run, id): (u64, MatchupId),
        scheduler: &Scheduler,
        branches: &[Branch],
    ) -> Option<Refusal> {
        let matchup = scheduler.runs[&RunId(run)].definition.matchup(id);
        let sides = matchup.players.each_ref().map(|player| player.git().map(branches::merged_in).unwrap_or_default());
        let all = sides.concat();
        let twos = all.iter().flat_map(|&one| all.iter().map(move |&other| (one, other)));
        let clash = |(one, other)| Clash { tip: commit(one), other: Some(commit(other)), cause: ClashCause::Conflict };
        let clashes: Vec<_> =
            twos.filter(|&(one, other)| one < other && branches::conflict(one, other)).map(clash).collect();
        if !clashes.is_empty() {
            return Some(Refusal { clashes, ..Refusal::of_run("they conflict") });
        }

        let worker = &mut self.workers[place];
        let new_builds = sides.iter().filter(|&side| worker.builds.insert(side.clone())).count();
        if new_builds > 0 {
            let seconds = self.settings.seconds_of_a_build * new_builds as f64;
            self.building += seconds;
            worker.preparing.insert(run, now + Duration::from_secs_f64(seconds));
        }
        let cost = f64::from(matchup.limit.move_time_ms.unwrap_or(1));
        let truth = Truth {
            lead: branches::strength(&sides[0], branches) - branches::strength(&sides[1], branches),
            chances_to_crash: sides.map(|side| side.iter().map(|&branch| branches[branch].chance_to_crash).sum()),
            pair_time: Duration::from_secs_f64(2.0 * cost * self.settings.seconds_of_a_game),
        };
        worker.ready.insert((run, id), truth);
        None
    }

    fn start_games(&mut self, now: Time, place: usize) {
        let worker = &mut self.workers[place];
        while worker.playing.len() < self.settings.cores_of_a_worker as usize
            && let Some(job) = worker.waiting.pop_front()
        {
            let time = job.truth.pair_time.mul_f64(self.random.random_range(0.7..1.3));
            self.playing += time.as_secs_f64();
            // It is found to have ended half a step late, on average.
            worker.playing.push((job, (now + time).saturating_sub(STEP / 2)));
        }
    }
}

impl Job {
    fn play(&self, random: &mut Pcg64) -> PairResult {
        // Tilting the odds in a straight line moves their mean by exactly so many standard deviations.
        let deviation = LEVEL_ODDS.iter().zip(-2..).map(|(odds, off)| odds * f64::from(off * off)).sum::<f64>().sqrt();
        let tilt = self.truth.lead / nelo_deviation(1.0) / deviation;
        let odds = [0, 1, 2, 3, 4].map(|score| LEVEL_ODDS[score] * (1.0 + tilt * (score as f64 - 2.0)).max(0.0));
        let mut draw = random.random::<f64>() * odds.iter().sum::<f64>();
        let score = (0..4).find(|&score| {
            draw -= odds[usize::from(score)];
            draw < 0.0
        });
        let score: u8 = score.unwrap_or(4);
        let games = [score / 2, score.div_ceil(2)].map(|score| {
            match self.truth.chances_to_crash.iter().position(|&chance| random.random::<f64>() < chance) {
                Some(loser) => Game::new(2 * loser as u8, Termination::Crash, 0),
                None => Game::new(score, if score == 1 { Termination::Repetition } else { Termination::Checkmate }, 0),
            }
        });
        PairResult {
            number: self.number,
            opening: OPENING.into(),
            games,
            digest: 0,
            played_limits: None,
            warnings: Vec::new(),
        }
    }
}
