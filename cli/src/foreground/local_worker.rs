//! The worker that `tune` and `match` run for themselves, over the same gRPC as any other.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use opposition_coordinator::LocalDoor;
use opposition_worker::{Config, Summary, WorkerError};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::args::{Globals, threads_or_all};
use crate::session::{Session, address_of};
use crate::worker::WorkerOptions;

pub(super) struct LocalWorker {
    options: WorkerOptions,
    cache_folder: PathBuf,
    run: u64,
    running: Option<Running>,
}

struct Running {
    door: LocalDoor,
    started: Instant,
    drain: CancellationToken,
    abort: CancellationToken,
    task: JoinHandle<Result<Summary, WorkerError>>,
}

impl LocalWorker {
    pub fn new(globals: &Globals, options: &WorkerOptions, run: u64) -> Result<Self> {
        Ok(Self { options: options.clone(), cache_folder: globals.cache_folder()?, run, running: None })
    }

    pub fn has_been_up_for(&self, time: Duration) -> bool {
        self.running.as_ref().is_some_and(|running| running.started.elapsed() >= time)
    }

    /// Keeps a worker on whichever coordinator of this machine leads now.
    pub async fn serve(&mut self, session: &Session) -> Result<()> {
        // While the database is away, the worker stays where it is.
        let Ok(door) = session.leader_door().await else { return Ok(()) };
        if self.running.as_ref().map(|running| &running.door) != door.as_ref() {
            self.abort().await;
            self.running = door.map(|door| self.start(door)).transpose()?;
        }
        if let Some(running) = self.running.take_if(|running| running.task.is_finished()) {
            running.task.await??;
            bail!("the worker has stopped unexpectedly");
        }
        Ok(())
    }

    fn start(&self, door: LocalDoor) -> Result<Running> {
        let config = Config {
            coordinator: address_of(&door)?,
            name: opposition_worker::default_name(),
            threads: threads_or_all(self.options.threads),
            // It serves one run, which this user has asked for by name.
            allow_engines: true,
            only_run: Some(self.run),
            cache_dir: self.cache_folder.clone(),
            syzygy_path: self.options.syzygy_path.clone(),
            scale_clocks: false,
            low_priority: false,
        };
        let (drain, abort) = (CancellationToken::new(), CancellationToken::new());
        let task = tokio::spawn(opposition_worker::run(config, drain.clone(), abort.clone()));
        Ok(Running { door, started: Instant::now(), drain, abort, task })
    }

    /// Lets the games under way end and be reported, unless `hurry` comes first.
    pub async fn drain(&mut self, hurry: &CancellationToken) {
        let Some(running) = &mut self.running else { return };
        running.drain.cancel();
        if hurry.run_until_cancelled(&mut running.task).await.is_some() {
            self.running = None;
        }
    }

    pub async fn abort(&mut self) {
        if let Some(running) = self.running.take() {
            running.abort.cancel();
            let _ = running.task.await;
        }
    }
}
