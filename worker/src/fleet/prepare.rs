//! Gets all that a run needs onto this machine, and tries it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use opposition_proto::player::Engine;
use opposition_proto::uci::Source;
use opposition_proto::{Binary, GetRulesRequest, Player, Rules};

use super::Worker;
use super::download::{holds, obtain};
use crate::cache::{Cache, Entry};
use crate::error::refuse;
use crate::play::{Original, cores_needed};
use crate::{LocalFiles, PlayerFiles, SetupError, Table, git, os, speed};

pub(super) struct ReadyRun {
    pub id: u64,
    /// The cores that one pair takes.
    pub cores: usize,
    rules: Rules,
    files: LocalFiles,
    clock_scale: f64,
    _cache_entries: Vec<Entry>,
}

impl ReadyRun {
    /// The engines have started here before, so from now on a failure to start loses a game and not the run.
    pub fn table(&self) -> Result<Table, SetupError> {
        Ok(Table::unstarted(&self.rules, &self.files)?.with_clock_scale(self.clock_scale))
    }
}

pub(super) async fn prepare(worker: &Worker, id: u64) -> Result<ReadyRun, SetupError> {
    let rules = worker.link.call(|mut client| async move { client.get_rules(GetRulesRequest { run: id }).await }).await;
    let rules = rules.map_err(|error| SetupError(format!("cannot get its rules: {error}")))?;
    let cores = cores_needed(&rules);
    if cores > worker.config.threads {
        refuse!("an engine is set to {cores} threads, and this worker has only {}", worker.config.threads);
    }
    let mut cache_entries = Vec::new();
    let files = LocalFiles {
        first: gather(worker, rules.first.as_ref(), &mut cache_entries).await?,
        second: gather(worker, rules.second.as_ref(), &mut cache_entries).await?,
        tablebases: worker.tablebases.clone(),
    };
    let clock_scale =
        if worker.config.scale_clocks { speed::clock_scale(rules.reference_nps, worker.nps) } else { 1.0 };
    let run = ReadyRun { id, cores, rules, files, clock_scale, _cache_entries: cache_entries };
    on_own_thread(worker, move |stop| run.table()?.start(stop).map(|()| run)).await
}

async fn gather(worker: &Worker, player: Option<&Player>, held: &mut Vec<Entry>) -> Result<PlayerFiles, SetupError> {
    let mut files = PlayerFiles::default();
    let Some(Player { engine, network, name, .. }) = player else { return Ok(files) };
    if matches!(engine, Some(Engine::Uci(_))) && !worker.config.allow_engines {
        refuse!("{name} is an outside engine, and this worker was started without --allow-engines");
    }
    // A network is only numbers, so the built-in engine may have one without --allow-engines.
    if let Some(network) = network {
        let (path, entry) = obtain(&worker.link, &Cache::open(&worker.config.cache_dir)?, network, None).await?;
        files.network = Some(path);
        held.push(entry);
    }
    let Some(Engine::Uci(uci)) = engine else { return Ok(files) };
    let cache = Cache::open(&worker.config.cache_dir)?;
    let (program, entry) = match uci.source.clone() {
        Some(Source::Binary(binary)) => gather_binary(worker, &cache, &binary, &mut files).await?,
        Some(Source::Git(source)) => {
            let network = files.network.clone();
            let build = move |stop: &AtomicBool| git::build_commit(&source, network.as_deref(), &cache, stop);
            on_own_thread(worker, build).await.map(|(built, entry)| (built.program, entry))?
        }
        None => refuse!("{name} comes from a source that this worker does not know; update the worker"),
    };
    files.program = Some(program);
    held.push(entry);
    Ok(files)
}

async fn gather_binary(
    worker: &Worker,
    cache: &Cache,
    binary: &Binary,
    files: &mut PlayerFiles,
) -> Result<(PathBuf, Entry), SetupError> {
    let Some(artefact) = &binary.file else { refuse!("the run names no file for {}", binary.path) };
    let path = Path::new(&binary.path);
    let original = Original::note(path);
    let is_executable = path.metadata().is_ok_and(|metadata| os::is_executable(&metadata));
    let is_here = path.is_absolute() && is_executable && holds(path, artefact).await;
    files.original = original.filter(|_| is_here);
    obtain(&worker.link, cache, artefact, is_here.then_some(path)).await
}

/// Runs blocking work on a thread whose priority may be lowered. Dropping the future sets the work's stop flag.
async fn on_own_thread<T: Send + 'static>(
    worker: &Worker,
    work: impl FnOnce(&AtomicBool) -> Result<T, SetupError> + Send + 'static,
) -> Result<T, SetupError> {
    struct StopOnDrop(Arc<AtomicBool>);
    impl Drop for StopOnDrop {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }

    let stop = Arc::new(AtomicBool::new(false));
    let _stop_if_dropped = StopOnDrop(stop.clone());
    let (sender, outcome) = tokio::sync::oneshot::channel();
    let low_priority = worker.config.low_priority;
    let thread =
        std::thread::Builder::new().name("prepare".to_owned()).stack_size(opposition_core::Searcher::STACK_BYTES);
    let started = thread.spawn(move || {
        if low_priority {
            os::lower_thread_priority();
        }
        let _ = sender.send(work(&stop));
    });
    started.map_err(|error| SetupError(format!("cannot start a thread: {error}")))?;
    outcome.await.unwrap_or_else(|_| refuse!("a bug made its preparation panic; see the worker's log"))
}
