//! A worker's life: join, lease, play, report, leave.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use opposition_core::Tablebases;
use opposition_model::{Blame, Offer, Refusal};
use opposition_play::{Departure, measure_nps_for};
use opposition_proto::MAX_THREADS;
use tokio_util::sync::CancellationToken;
use tracing::info;

use crate::idle::{self, IdlePlayers};
use crate::link::{self, Link};
use crate::matchups::{Matchups, REMEMBERED_MATCHUPS};
use crate::prepare::SharedEngines;
use crate::pulse::Pulse;
use crate::queue::Queue;
use crate::runs::Runs;
use crate::{Config, WorkerError, leasing, playing, processor, reporting};

/// The speed that we join with is only shown, and no clock depends on it, so a brief look is enough.
const MEASURING_TIME: Duration = Duration::from_millis(10);
const SUMMARY_INTERVAL: Duration = Duration::from_secs(60);
/// The longest wait for the game threads once they have been told to stop.
const THREAD_EXIT_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Pairs played and reported.
    pub pairs: u64,
}

/// What the network tasks and the game threads share.
pub(crate) struct Worker {
    pub config: Config,
    pub tablebases: Option<Tablebases>,
    pub link: Link,
    pub queue: Queue,
    pub matchups: Matchups,
    pub runs: Runs,
    pub shared_engines: SharedEngines,
    pub idle_players: IdlePlayers,
    pub departure: Departure,
    pub pulse: Pulse,
    pub reported_pairs: AtomicU64,
}

/// Plays for a coordinator, waiting out its absences, until told to stop or refused.
///
/// After `drain`, the pairs being played are finished and reported, and the rest handed back. So is a pair in which
/// an engine then has a fault, since the same signal may have reached the engine.
/// After `abort`, everything is handed back at once.
pub async fn run(config: Config, drain: CancellationToken, abort: CancellationToken) -> Result<Summary, WorkerError> {
    let worker = tokio::task::spawn_blocking(|| Worker::new(config)).await.expect("starting does not panic")?;
    let worker = Arc::new(worker);
    tokio::select! {
        biased;
        () = abort.cancelled() => return Ok(Summary::default()),
        () = drain.cancelled() => return Ok(Summary::default()),
        joined = worker.link.join() => joined?,
    }
    let Config { coordinator, name, threads, .. } = &worker.config;
    info!("joined {coordinator} as {name}: {threads} threads of {} nodes a second", worker.link.offer().nps);

    let _stop_if_dropped = StopOnDrop(&worker);
    let game_threads = spawn_game_threads(&worker)?;
    let lease_until_drain = async {
        tokio::select! {
            error = leasing::keep_queue_filled(&worker) => return error,
            () = drain.cancelled() => worker.departure.begin(),
        }
        worker.queue.close();
        worker.matchups.clear();
        std::future::pending().await
    };
    let outcome = tokio::select! {
        () = abort.cancelled() => Ok(()),
        drained = reporting::report_until_drained(&worker) => drained,
        error = lease_until_drain => Err(error),
        error = reporting::send_heartbeats(&worker) => Err(error),
        never = log_and_tidy(&worker) => match never {},
        never = worker.pulse.keep_beating() => match never {},
    };
    let leases = worker.queue.abandon();
    tokio::join!(worker.link.leave(leases), end_games(worker.clone(), game_threads));
    outcome.map(|()| Summary { pairs: worker.reported_pairs.load(Ordering::Relaxed) })
}

impl Worker {
    fn new(config: Config) -> Result<Self, Refusal> {
        if !(1..=MAX_THREADS as usize).contains(&config.threads) {
            let message = format!("a worker cannot have {} threads; give 1 to {MAX_THREADS}", config.threads);
            return Err(Refusal::new(Blame::Worker, message));
        }
        let spares = idle::most_spares(config.threads);
        // Each engine takes five descriptors, and each matchup up to four for its files in the cache.
        let open_files = 1024 + 24 * config.threads + 10 * spares + 4 * REMEMBERED_MATCHUPS;
        let may_keep_spares = config.allow_engines && opposition_play::allow_open_files(open_files);
        let tablebases = config.syzygy_path.as_deref().map(Tablebases::open).transpose();
        let tablebases = tablebases.map_err(|error| Refusal::new(Blame::Worker, error))?;
        let offer = Offer {
            worker: link::random(),
            name: config.name.clone(),
            threads: config.threads as u32,
            nps: measure_nps_for(config.threads, MEASURING_TIME),
            core: opposition_play::core(),
            allow_engines: config.allow_engines,
            syzygy_pieces: tablebases.as_ref().map(Tablebases::max_pieces),
            only_runs: config.only_runs.clone(),
            cpu_features: opposition_play::cpu_features(),
            systems: opposition_play::systems_offered(),
            cpu: processor::model(),
            refuses_timed_games: config.refuses_timed_games,
        };
        Ok(Self {
            tablebases,
            link: Link::new(&config.coordinator, config.moves.clone(), offer),
            queue: Queue::new(config.threads),
            matchups: Matchups::default(),
            runs: Runs::default(),
            shared_engines: SharedEngines::default(),
            idle_players: IdlePlayers::new(config.threads, if may_keep_spares { spares } else { 0 }),
            departure: Departure::default(),
            pulse: Pulse::default(),
            reported_pairs: AtomicU64::new(0),
            config,
        })
    }
}

/// Ends games and builds even if the future of [`run`] is dropped.
struct StopOnDrop<'a>(&'a Worker);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.queue.abandon();
        self.0.matchups.clear();
    }
}

fn spawn_game_threads(worker: &Arc<Worker>) -> Result<Vec<JoinHandle<()>>, Refusal> {
    let spawn = |index| {
        let worker = worker.clone();
        let thread = std::thread::Builder::new()
            .name(format!("game-{index}"))
            .stack_size(opposition_core::Searcher::STACK_BYTES);
        thread.spawn(move || playing::play_until_closed(&worker)).map_err(|error| {
            Refusal::new(Blame::Worker, format!("cannot start a game thread: {error}; try fewer --threads"))
        })
    };
    (0..worker.config.threads).map(spawn).collect()
}

async fn end_games(worker: Arc<Worker>, game_threads: Vec<JoinHandle<()>>) {
    let deadline = Instant::now() + THREAD_EXIT_WAIT;
    while !game_threads.iter().all(JoinHandle::is_finished) && Instant::now() < deadline {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    let _ = tokio::task::spawn_blocking(move || worker.idle_players.close_all()).await;
}

/// Logs a line now and then, shuts down idle engines, and forgets idle runs.
async fn log_and_tidy(worker: &Arc<Worker>) -> std::convert::Infallible {
    let mut before = 0;
    loop {
        tokio::time::sleep(SUMMARY_INTERVAL).await;
        let pairs = worker.reported_pairs.load(Ordering::Relaxed);
        if pairs > before {
            let rate = 2.0 * (pairs - before) as f64 / SUMMARY_INTERVAL.as_secs_f64();
            info!("{} games played, {rate:.1} a second in the last minute", 2 * pairs);
        }
        before = pairs;
        worker.matchups.forget_idle_runs();
        let worker = worker.clone();
        tokio::task::spawn_blocking(move || worker.idle_players.close_stale());
    }
}
