//! The leases in hand: pairs waiting for a game thread, and results waiting for the network.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use opposition_model::{Pair, Refusal};
use opposition_proto::{Built, PairResult, ReportRequest};
use prost::Message;
use tokio::sync::Notify;

use crate::prepare::ReadyMatchup;

/// The next batch is fetched when the waiting pairs would last less than this.
const LOOKAHEAD: Duration = Duration::from_millis(300);
const REPORT_BYTES: usize = 1 << 20;

pub(crate) struct Job {
    pub lease: u64,
    pub matchup: Arc<ReadyMatchup>,
    pub pair: Pair,
    /// Set when the lease ends, to break off a game that nobody wants any more.
    pub unwanted: Arc<AtomicBool>,
}

/// What became of a job.
pub(crate) enum JobEnd {
    /// With the time that it took.
    Played(Box<PairResult>, Duration),
    BrokenOff,
    Refused(Refusal),
}

#[derive(Default)]
struct Lease {
    /// Pairs waiting or being played.
    unfinished: usize,
    /// Some pairs will not be played, so the lease must be released once its results are in.
    hand_back: bool,
    /// With the run that is refused.
    refusal: Option<(u64, Refusal)>,
    results: VecDeque<(PairResult, Duration)>,
    builds: Vec<Built>,
    ended: Arc<AtomicBool>,
}

/// What the coordinator has yet to hear about one lease.
pub(crate) enum News {
    Results(ReportRequest),
    HandBack { lease: u64, refusal: Option<(u64, Refusal)> },
}

#[derive(Default)]
struct State {
    leases: HashMap<u64, Lease>,
    waiting: VecDeque<Job>,
    busy_cores: usize,
    /// The cores that each pair of the latest batch takes.
    cores_per_pair: usize,
    /// The pairs in the latest batch.
    batch_size: usize,
    /// A running mean of the core time that a pair takes.
    pair_cost: Option<Duration>,
    /// A thread found nothing to play, so the coordinator may be waiting for our results.
    ran_dry: bool,
    closed: bool,
}

pub(crate) struct Queue {
    cores: usize,
    state: Mutex<State>,
    playable: Condvar,
    /// Woken when [`Queue::demand`] may have changed.
    pub demand_changed: Notify,
    /// Woken when there is news that should not wait for the next periodic report.
    pub has_urgent_news: Notify,
}

/// How soon we need another batch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Demand {
    None,
    /// The waiting pairs are about to run out.
    Soon,
    /// A thread is idle.
    Now,
}

/// Cores on which no pair starts while this lives.
pub(crate) struct BorrowedCores<'a> {
    queue: &'a Queue,
    pub count: usize,
}

impl Drop for BorrowedCores<'_> {
    fn drop(&mut self) {
        self.queue.state().busy_cores -= self.count;
        self.queue.playable.notify_all();
    }
}

impl Queue {
    pub(crate) fn new(cores: usize) -> Self {
        Self {
            cores,
            state: Mutex::default(),
            playable: Condvar::new(),
            demand_changed: Notify::new(),
            has_urgent_news: Notify::new(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no thread panics while it holds the queue")
    }

    pub(crate) fn demand(&self) -> Demand {
        self.demand_of(&self.state())
    }

    fn demand_of(&self, state: &State) -> Demand {
        let cores_per_pair = state.cores_per_pair.max(1);
        let soon_played = state.pair_cost.map_or(0.0, |cost| self.cores as f64 * LOOKAHEAD.div_duration_f64(cost));
        // Holding much more than one batch would take other workers' share of the window.
        let reserve = (soon_played.ceil() as usize).clamp(1, self.cores.max(state.batch_size / 2));
        if state.closed {
            Demand::None
        } else if state.busy_cores + (state.waiting.len() + 1) * cores_per_pair <= self.cores {
            Demand::Now
        } else if state.waiting.len() < reserve {
            Demand::Soon
        } else {
            Demand::None
        }
    }

    pub(crate) fn leases(&self) -> Vec<u64> {
        self.state().leases.keys().copied().collect()
    }

    /// Keeps a lease alive while its matchup is being prepared.
    pub(crate) fn hold(&self, lease: u64) {
        self.state().leases.entry(lease).or_insert_with(|| Lease { unfinished: 1, ..Lease::default() });
    }

    /// Queues the pairs of a held lease.
    pub(crate) fn fill(&self, lease: u64, matchup: &Arc<ReadyMatchup>, pairs: Vec<Pair>) {
        let state = &mut *self.state();
        let Some(held) = state.leases.get_mut(&lease) else { return };
        held.unfinished = pairs.len();
        held.builds.clone_from(&matchup.engines.builds);
        state.cores_per_pair = matchup.cores;
        state.batch_size = pairs.len();
        let job = |pair| Job { lease, matchup: matchup.clone(), pair, unwanted: held.ended.clone() };
        state.waiting.extend(pairs.into_iter().map(job));
        if state.closed {
            state.withdraw(|_| true);
            self.has_urgent_news.notify_one();
        }
        self.playable.notify_all();
    }

    /// Blocks until there is a pair and enough free cores for it. `None` once the queue is closed.
    pub(crate) fn take(&self) -> Option<Job> {
        let mut state = self.state();
        while !state.closed {
            let free_cores = self.cores - state.busy_cores;
            let job = state.waiting.pop_front_if(|job| job.matchup.cores <= free_cores);
            state.busy_cores += job.as_ref().map_or(0, |job| job.matchup.cores);
            if self.demand_of(&state) != Demand::None {
                self.demand_changed.notify_one();
            }
            if job.is_some() {
                return job;
            }
            if state.waiting.is_empty() && state.leases.values().any(|lease| !lease.results.is_empty()) {
                state.ran_dry = true;
                self.has_urgent_news.notify_one();
            }
            state = self.playable.wait(state).expect("no thread panics while it holds the queue");
        }
        None
    }

    pub(crate) fn borrow_free_cores(&self) -> BorrowedCores<'_> {
        let mut state = self.state();
        let count = self.cores - state.busy_cores;
        state.busy_cores = self.cores;
        BorrowedCores { queue: self, count }
    }

    pub(crate) fn finish(&self, job: &Job, end: JobEnd) {
        let state = &mut *self.state();
        state.busy_cores -= job.matchup.cores;
        if job.matchup.cores > 1 {
            self.playable.notify_all();
        }
        let Some(lease) = state.leases.get_mut(&job.lease) else { return };
        lease.unfinished = lease.unfinished.saturating_sub(1);
        match end {
            JobEnd::Played(played, time) => {
                lease.results.push_back((*played, time));
                let cost = time * job.matchup.cores as u32;
                state.pair_cost = Some(state.pair_cost.map_or(cost, |mean| (3 * mean + cost) / 4));
            }
            JobEnd::BrokenOff => lease.hand_back = true,
            JobEnd::Refused(refusal) => {
                lease.hand_back = true;
                lease.refusal = Some((job.matchup.run, refusal));
                state.withdraw(|waiting| waiting.matchup.run == job.matchup.run);
            }
        }
        if state.leases.values().any(|lease| lease.unfinished == 0) {
            self.has_urgent_news.notify_one();
        }
    }

    /// Takes the news of finished leases, and of all others too if `everything` or a thread has run dry.
    pub(crate) fn take_news(&self, worker: u64, everything: bool) -> Vec<News> {
        let state = &mut *self.state();
        let everything = std::mem::take(&mut state.ran_dry) || everything;
        let mut news = Vec::new();
        state.leases.retain(|&id, lease| {
            let is_finished = lease.unfinished == 0;
            if lease.results.is_empty() {
                if is_finished && lease.hand_back {
                    news.push(News::HandBack { lease: id, refusal: lease.refusal.take() });
                }
                return !is_finished;
            }
            if is_finished || everything {
                news.push(News::Results(lease.take_report(worker, id)));
            }
            true
        });
        news
    }

    /// Drops all that belongs to a lease, and breaks off its games.
    pub(crate) fn end(&self, lease: u64) {
        let mut state = self.state();
        if let Some(ended) = state.leases.remove(&lease) {
            ended.ended.store(true, Ordering::Relaxed);
            state.waiting.retain(|job| job.lease != lease);
            self.playable.notify_all();
            self.demand_changed.notify_one();
            self.has_urgent_news.notify_one();
        }
    }

    /// Starts no more pairs. The game threads end after the ones they are playing.
    pub(crate) fn close(&self) {
        let mut state = self.state();
        state.closed = true;
        state.withdraw(|_| true);
        self.playable.notify_all();
        self.has_urgent_news.notify_one();
    }

    /// Whether the queue is closed and the coordinator has heard everything.
    pub(crate) fn is_drained(&self) -> bool {
        let state = self.state();
        state.closed && state.leases.is_empty()
    }

    /// Closes the queue, breaks off all games and returns the leases that were in hand.
    pub(crate) fn abandon(&self) -> Vec<u64> {
        self.close();
        let leases = self.leases();
        leases.iter().for_each(|&lease| self.end(lease));
        leases
    }
}

impl State {
    /// Takes waiting pairs out, to be handed back.
    fn withdraw(&mut self, unwanted: impl Fn(&Job) -> bool) {
        for job in self.waiting.iter().filter(|job| unwanted(job)) {
            if let Some(lease) = self.leases.get_mut(&job.lease) {
                lease.unfinished = lease.unfinished.saturating_sub(1);
                lease.hand_back = true;
            }
        }
        self.waiting.retain(|job| !unwanted(job));
    }
}

impl Lease {
    fn take_report(&mut self, worker: u64, lease: u64) -> ReportRequest {
        let mut report = ReportRequest { worker, lease, builds: self.builds.clone(), ..ReportRequest::default() };
        let mut bytes = 0;
        while bytes < REPORT_BYTES
            && let Some((played, time)) = self.results.pop_front()
        {
            bytes += played.encoded_len();
            report.play_micros += time.as_micros() as u64;
            report.results.push(played);
        }
        report
    }
}
