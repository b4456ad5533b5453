//! The worker that a command runs for itself, over the same gRPC as any other.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use opposition_coordinator::LocalAddress;
use opposition_play::uci::EngineLog;
use opposition_worker::{Config, Summary, WorkerError};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::globals::{Globals, threads_or_all};
use crate::session::{Session, address_of};
use crate::worker::WorkerOptions;

pub(super) struct LocalWorker {
    options: WorkerOptions,
    cache_folder: PathBuf,
    engine_log: Option<EngineLog>,
    run: u64,
    running: Option<Running>,
}

struct Running {
    coordinator: LocalAddress,
    started: Instant,
    drain: CancellationToken,
    abort: CancellationToken,
    task: JoinHandle<Result<Summary, WorkerError>>,
}

impl LocalWorker {
    pub(super) fn new(globals: &Globals, options: &WorkerOptions, run: u64) -> Result<Self> {
        Ok(Self {
            options: options.clone(),
            cache_folder: globals.cache_folder()?,
            engine_log: options.open_engine_log()?,
            run,
            running: None,
        })
    }

    pub(super) fn has_been_up_for(&self, time: Duration) -> bool {
        self.running.as_ref().is_some_and(|running| running.started.elapsed() >= time)
    }

    /// Keeps a worker on whichever coordinator of this machine leads now.
    pub(super) async fn serve(&mut self, session: &Session) -> Result<()> {
        // While the database is away, the worker stays where it is.
        let Ok(coordinator) = session.leader_address().await else { return Ok(()) };
        if self.running.as_ref().map(|running| &running.coordinator) != coordinator.as_ref() {
            self.abort().await;
            self.running = coordinator.map(|coordinator| self.start(coordinator)).transpose()?;
        }
        if let Some(running) = self.running.take_if(|running| running.task.is_finished()) {
            running.task.await??;
            bail!("the worker has stopped unexpectedly");
        }
        Ok(())
    }

    fn start(&self, coordinator: LocalAddress) -> Result<Running> {
        let config = Config {
            coordinator: address_of(&coordinator)?,
            name: opposition_worker::default_name(),
            threads: threads_or_all(self.options.threads),
            // It serves one run, which this user has asked for by name.
            allow_engines: true,
            only_run: Some(self.run),
            cache_dir: self.cache_folder.clone(),
            syzygy_path: self.options.syzygy_path.clone(),
            engine_log: self.engine_log.clone(),
            low_priority: false,
        };
        let (drain, abort) = (CancellationToken::new(), CancellationToken::new());
        let task = tokio::spawn(opposition_worker::run(config, drain.clone(), abort.clone()));
        Ok(Running { coordinator, started: Instant::now(), drain, abort, task })
    }

    /// Lets the games under way end and be reported, unless `hurry` comes first.
    pub(super) async fn drain(&mut self, hurry: &CancellationToken) {
        let Some(running) = &mut self.running else { return };
        running.drain.cancel();
        if hurry.run_until_cancelled(&mut running.task).await.is_some() {
            self.running = None;
        }
    }

    pub(super) async fn abort(&mut self) {
        if let Some(running) = self.running.take() {
            running.abort.cancel();
            let _ = running.task.await;
        }
    }
}
