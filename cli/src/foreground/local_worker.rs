//! The worker that a command runs for itself, over the same gRPC as any other.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use opposition_coordinator::LocalAddress;
use opposition_model::status::{Status, Waiting};
use opposition_proto::Address;
use opposition_worker::{Config, Summary, WorkerError};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::globals::{Globals, threads_or_all};
use crate::output::remark;
use crate::session::{Session, address_of};
use crate::worker_options::WorkerOptions;

/// Until this process's worker has joined, a run waits for the other workers alone.
const TIME_TO_JOIN: Duration = Duration::from_secs(3);
/// How often a worker that finishes its games looks who is to get their results.
const DRAINING_POLL: Duration = Duration::from_millis(200);

pub(super) struct LocalWorker {
    config_for: Box<dyn Fn(Address) -> Result<Config>>,
    running: Option<Running>,
}

struct Running {
    coordinator: LocalAddress,
    /// Sends the worker on to another coordinator, with its leases and the games under way.
    moves: watch::Sender<Address>,
    serving_since: Instant,
    drain: CancellationToken,
    abort: CancellationToken,
    task: JoinHandle<Result<Summary, WorkerError>>,
}

impl LocalWorker {
    pub(super) fn new(config_for: impl Fn(Address) -> Result<Config> + 'static) -> Self {
        Self { config_for: Box::new(config_for), running: None }
    }

    /// The number of a family's first run stands for all of its runs.
    pub(super) fn serving(globals: &Globals, options: &WorkerOptions, runs: Vec<u64>) -> Result<Self> {
        let (cache_folder, engine_log) = (globals.cache_folder()?, options.open_engine_log()?);
        let options = options.clone();
        Ok(Self::new(move |coordinator| {
            Ok(Config {
                coordinator,
                moves: None,
                name: opposition_worker::default_name(),
                threads: threads_or_all(options.threads),
                // It serves only what this user has asked for by name.
                allow_engines: true,
                refuses_timed_games: false,
                only_runs: runs.clone(),
                cache_dir: cache_folder.clone(),
                syzygy_path: options.syzygy_path.clone(),
                engine_log: engine_log.clone(),
                low_priority: false,
            })
        }))
    }

    /// Why neither this worker nor any other can play the run. Every other wait ends by itself.
    pub(super) fn cannot_serve<'a>(&self, status: &'a Status) -> Option<&'a Waiting> {
        self.running.as_ref().filter(|running| running.serving_since.elapsed() >= TIME_TO_JOIN)?;
        status.waiting.as_ref().filter(|waiting| matches!(waiting, Waiting::Unserved { .. }))
    }

    /// Keeps a worker on whichever coordinator of this machine leads now.
    pub(super) async fn serve(&mut self, session: &Session) -> Result<()> {
        // While the database is away, the worker stays where it is.
        let Ok(leader) = session.leader_address().await else { return Ok(()) };
        match (leader, &mut self.running) {
            (Some(leader), Some(running)) => running.move_to(leader)?,
            (Some(leader), None) => self.running = Some(self.start(leader)?),
            (None, _) => _ = self.end().await,
        }
        if let Some(running) = self.running.take_if(|running| running.task.is_finished()) {
            running.task.await??;
            bail!("the worker has stopped unexpectedly");
        }
        Ok(())
    }

    fn start(&self, coordinator: LocalAddress) -> Result<Running> {
        let address = address_of(&coordinator)?;
        let moves = watch::Sender::new(address.clone());
        let config = Config { moves: Some(moves.subscribe()), ..(self.config_for)(address)? };
        let (drain, abort) = (CancellationToken::new(), CancellationToken::new());
        let task = tokio::spawn(opposition_worker::run(config, drain.clone(), abort.clone()));
        Ok(Running { coordinator, moves, serving_since: Instant::now(), drain, abort, task })
    }

    /// Lets the games under way end and be reported, unless `hurry` comes first.
    pub(super) async fn drain(&mut self, session: &mut Session, hurry: &CancellationToken) {
        let Some(running) = &mut self.running else { return };
        remark("interrupted: finishing the games under way; a second Ctrl-C gives them up");
        running.drain.cancel();
        while !running.task.is_finished() && !hurry.is_cancelled() {
            // Any call takes the data folder over, if its holder has ended too.
            if session.active_runs().await.is_ok()
                && let Ok(Some(leader)) = session.leader_address().await
                && running.move_to(leader).is_err()
            {
                return;
            }
            tokio::time::sleep(DRAINING_POLL).await;
        }
    }

    /// Gives up the games under way, and says what the worker has played.
    pub(super) async fn end(&mut self) -> Summary {
        let Some(running) = self.running.take() else { return Summary::default() };
        running.abort.cancel();
        running.task.await.ok().and_then(Result::ok).unwrap_or_default()
    }
}

impl Running {
    fn move_to(&mut self, coordinator: LocalAddress) -> Result<()> {
        if coordinator != self.coordinator {
            self.moves.send_replace(address_of(&coordinator)?);
            self.coordinator = coordinator;
            self.serving_since = Instant::now();
        }
        Ok(())
    }
}
