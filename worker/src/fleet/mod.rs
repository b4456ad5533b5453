//! A worker's life: join, lease, play, report, leave.

mod download;
mod leasing;
mod link;
mod playing;
mod prepare;
mod queue;
mod reporting;
mod runs;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use opposition_core::Tablebases;
use opposition_proto::{Address, JoinRequest};
use tokio_util::sync::CancellationToken;
use tracing::info;

use crate::error::refuse;
use crate::{SetupError, WorkerError, os, speed};
use link::Link;
use playing::Tables;
use queue::Queue;
use runs::Runs;

const MAX_THREADS: usize = 4096;
const SUMMARY_INTERVAL: Duration = Duration::from_secs(60);
/// The longest wait for the game threads once they have been told to stop.
const THREAD_EXIT_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Config {
    pub coordinator: Address,
    /// Shown in `worker_stats`.
    pub name: String,
    /// The cores to use.
    pub threads: usize,
    /// Whether to download, build and run the engines that runs name.
    pub allow_engines: bool,
    /// Holds downloads and builds. Workers may share it.
    pub cache_dir: PathBuf,
    /// Folders of Syzygy tables, separated by colons.
    pub syzygy_path: Option<String>,
    /// Serve this run alone.
    pub only_run: Option<u64>,
    /// Stretch clocks by the run's reference speed over this machine's.
    pub scale_clocks: bool,
    /// Lower the priority of games, engines and builds.
    pub low_priority: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Pairs played and reported.
    pub pairs: u64,
}

/// The host's name and this process's id.
pub fn default_name() -> String {
    format!("{}-{}", host_name(), std::process::id())
}

pub fn host_name() -> String {
    os::host_name().unwrap_or_else(|| "worker".to_owned())
}

/// What the network tasks and the game threads share.
struct Worker {
    config: Config,
    nps: u64,
    tablebases: Option<Tablebases>,
    link: Link,
    queue: Queue,
    runs: Runs,
    tables: Tables,
    reported_pairs: AtomicU64,
}

/// Plays for a coordinator, waiting out its absences, until told to stop or refused.
///
/// After `drain`, the pairs being played are finished and reported, and the rest handed back.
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
    info!("joined {coordinator} as {name}: {threads} threads of {} nodes a second", worker.nps);

    let _stop_if_dropped = StopOnDrop(&worker);
    let game_threads = spawn_game_threads(&worker)?;
    let lease_until_drain = async {
        tokio::select! {
            error = leasing::keep_queue_filled(&worker) => return error,
            () = drain.cancelled() => worker.queue.close(),
        }
        worker.runs.clear();
        std::future::pending().await
    };
    let outcome = tokio::select! {
        () = abort.cancelled() => Ok(()),
        drained = reporting::report_until_drained(&worker) => drained,
        error = lease_until_drain => Err(error),
        error = reporting::send_heartbeats(&worker) => Err(error),
        never = keep_house(&worker) => match never {},
    };
    let leases = worker.queue.abandon();
    tokio::join!(worker.link.leave(leases), end_games(worker.clone(), game_threads));
    outcome.map(|()| Summary { pairs: worker.reported_pairs.load(Ordering::Relaxed) })
}

impl Worker {
    fn new(config: Config) -> Result<Self, SetupError> {
        if !(1..=MAX_THREADS).contains(&config.threads) {
            refuse!("a worker cannot have {} threads; give 1 to {MAX_THREADS}", config.threads);
        }
        if config.allow_engines {
            // Each engine takes five descriptors.
            os::allow_open_files(1024 + 24 * config.threads);
        }
        let tablebases = config.syzygy_path.as_deref().map(Tablebases::open).transpose();
        let tablebases = tablebases.map_err(|error| SetupError(error.to_string()))?;
        let nps = speed::measure_nps(config.threads);
        let introduction = JoinRequest {
            worker: link::random(),
            name: config.name.clone(),
            threads: config.threads as u32,
            nps,
            core: Some(speed::core()),
            allow_engines: config.allow_engines,
            syzygy_pieces: tablebases.as_ref().map_or(0, Tablebases::max_pieces),
            only_run: config.only_run.unwrap_or(0),
        };
        Ok(Self {
            nps,
            tablebases,
            link: Link::new(&config.coordinator, introduction),
            queue: Queue::new(config.threads),
            runs: Runs::default(),
            tables: Tables::default(),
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
        self.0.runs.clear();
    }
}

fn spawn_game_threads(worker: &Arc<Worker>) -> Result<Vec<JoinHandle<()>>, SetupError> {
    let spawn = |index| {
        let worker = worker.clone();
        let thread = std::thread::Builder::new()
            .name(format!("game-{index}"))
            .stack_size(opposition_core::Searcher::STACK_BYTES);
        thread
            .spawn(move || playing::play_until_closed(&worker))
            .map_err(|error| SetupError(format!("cannot start a game thread: {error}; try fewer --threads")))
    };
    (0..worker.config.threads).map(spawn).collect()
}

async fn end_games(worker: Arc<Worker>, game_threads: Vec<JoinHandle<()>>) {
    let deadline = Instant::now() + THREAD_EXIT_WAIT;
    while !game_threads.iter().all(JoinHandle::is_finished) && Instant::now() < deadline {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    let _ = tokio::task::spawn_blocking(move || worker.tables.close_all()).await;
}

/// Logs a line now and then, and shuts down idle engines.
async fn keep_house(worker: &Arc<Worker>) -> std::convert::Infallible {
    let mut before = 0;
    loop {
        tokio::time::sleep(SUMMARY_INTERVAL).await;
        let pairs = worker.reported_pairs.load(Ordering::Relaxed);
        if pairs > before {
            let rate = 2.0 * (pairs - before) as f64 / SUMMARY_INTERVAL.as_secs_f64();
            info!("{} games played, {rate:.1} a second in the last minute", 2 * pairs);
        }
        before = pairs;
        let worker = worker.clone();
        tokio::task::spawn_blocking(move || worker.tables.close_stale());
    }
}
