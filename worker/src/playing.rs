//! The game threads, and the players that they share.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use opposition_play::for_worker::{lower_thread_priority, measure_clock_scale, states_a_speed};
use opposition_play::{PairPlayer, SetupError};
use opposition_proto::Blame;
use tracing::{info, warn};

use crate::prepare::ReadyRun;
use crate::queue::{Job, Outcome};
use crate::worker::Worker;

/// Engines that have not played for this long are shut down at the next tidying.
const LONGEST_IDLE: Duration = Duration::from_secs(30);

pub(crate) fn play_until_closed(worker: &Worker) {
    if worker.config.low_priority {
        lower_thread_priority();
    }
    while let Some(job) = worker.queue.take() {
        // Were the thread to die, heartbeats would keep its pair from everyone for ever.
        let outcome = catch_unwind(AssertUnwindSafe(|| play(worker, &job))).unwrap_or_else(|_| {
            let message = format!("a bug made pair {} panic; see the worker's log", job.pair.number);
            Err(SetupError::new(Blame::Worker, message))
        });
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(_) if job.unwanted.load(Ordering::Relaxed) || worker.departure.has_begun() => Outcome::BrokenOff,
            Err(error) => Outcome::Refused(worker.runs.refuse(job.run.id, error)),
        };
        worker.queue.finish(&job, outcome);
    }
}

fn play(worker: &Worker, job: &Job) -> Result<Outcome, SetupError> {
    let clock_scale = clock_scale(worker, job)?;
    let started = Instant::now();
    let mut players = match worker.idle_players.take(&job.run) {
        Some(players) => players,
        None => job.run.players()?,
    };
    players.set_clock_scale(clock_scale);
    players.set_departure(worker.departure.clone());
    let played = players.play_unless_stopped(&job.pair, job.limit.as_ref(), &job.unwanted)?;
    worker.idle_players.put(job.run.clone(), players, worker.config.threads);
    let Some(played) = played else { return Ok(Outcome::BrokenOff) };
    if let Some(warning) = played.details.as_ref().and_then(|details| details.warnings.first())
        && !job.run.has_warned.swap(true, Ordering::Relaxed)
    {
        warn!("run {}: {warning}", job.run.id);
    }
    Ok(Outcome::Played(Box::new(played), started.elapsed()))
}

/// What to multiply this pair's times by. When that is due to be measured, it is measured in this pair's seat.
fn clock_scale(worker: &Worker, job: &Job) -> Result<f64, SetupError> {
    let run = &job.run;
    let is_timed = job.limit.map_or_else(|| run.is_timed(), |limit| limit.is_timed());
    if !(worker.config.scale_clocks && is_timed && states_a_speed(&run.terms)) {
        return Ok(1.0);
    }
    let started = Instant::now();
    if let Some(scale) = run.clock_scale().current(started) {
        return Ok(scale);
    }
    // The other seats are playing or are filled with benches too, so that the machine is as busy as in the games.
    let free_cores = worker.queue.borrow_free_cores();
    let measured = measure_clock_scale(&run.terms, &run.files, run.cores + free_cores.count, &job.unwanted)?;
    let scale = run.clock_scale().record(measured, started, Instant::now());
    info!("run {}: its clocks are multiplied by {scale:.2} on this machine", run.id);
    Ok(scale)
}

struct Idle {
    run: Arc<ReadyRun>,
    players: PairPlayer,
    since: Instant,
}

/// Players between pairs, oldest first. Sharing them keeps only as many engines alive as play at once.
#[derive(Default)]
pub(crate) struct IdlePlayers(Mutex<Vec<Idle>>);

impl IdlePlayers {
    fn list(&self) -> MutexGuard<'_, Vec<Idle>> {
        self.0.lock().expect("no thread panics while it holds the idle players")
    }

    fn take(&self, run: &Arc<ReadyRun>) -> Option<PairPlayer> {
        let mut list = self.list();
        let latest = list.iter().rposition(|idle| Arc::ptr_eq(&idle.run, run))?;
        Some(list.remove(latest).players)
    }

    /// Shuts the oldest down if there would be more than `capacity`.
    pub fn put(&self, run: Arc<ReadyRun>, players: PairPlayer, capacity: usize) {
        let mut list = self.list();
        list.push(Idle { run, players, since: Instant::now() });
        let surplus = (list.len() > capacity).then(|| list.remove(0));
        // Ending engines takes a while, so the lock is released first.
        drop(list);
        drop(surplus);
    }

    pub fn close_stale(&self) {
        let stale: Vec<_> = self.list().extract_if(.., |idle| idle.since.elapsed() > LONGEST_IDLE).collect();
        drop(stale);
    }

    pub fn close_all(&self) {
        self.list().clear();
    }
}
