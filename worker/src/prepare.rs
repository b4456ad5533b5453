//! Gets all that a run needs onto this machine, and tries it.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use opposition_play::for_worker::{Cache, Entry, Original, build_commit, is_executable, lower_thread_priority};
use opposition_play::uci::EngineLog;
use opposition_play::{LocalFiles, PairPlayer, PlayerFiles, SetupError};
use opposition_proto::player::Engine;
use opposition_proto::uci::Source;
use opposition_proto::{Blame, Player, PlayerTerms, Rules, Terms};

use crate::clock_scale::ClockScale;
use crate::download::{holds, obtain};
use crate::worker::Worker;

pub(crate) struct ReadyRun {
    pub id: u64,
    /// The cores that one pair takes.
    pub cores: usize,
    pub terms: Terms,
    pub files: LocalFiles,
    /// An engine's odd habit has been logged, which is done once.
    pub has_warned: AtomicBool,
    clock_scale: Mutex<ClockScale>,
    engine_log: Option<EngineLog>,
    _cache_entries: Vec<Entry>,
}

impl ReadyRun {
    /// The engines have started here before, so from now on a failure to start loses a game and not the run.
    pub fn players(&self) -> Result<PairPlayer, SetupError> {
        PairPlayer::unstarted(&self.terms, &self.files, self.engine_log.as_ref())
    }

    pub fn is_timed(&self) -> bool {
        let players = self.terms.rules.iter().flat_map(|rules| rules.first.iter().chain(&rules.second));
        players.filter_map(|player| player.limit).any(|limit| limit.is_timed())
    }

    pub fn clock_scale(&self) -> MutexGuard<'_, ClockScale> {
        self.clock_scale.lock().expect("no thread panics while it holds the scale")
    }
}

pub(crate) async fn prepare(worker: &Arc<Worker>, id: u64) -> Result<Arc<ReadyRun>, SetupError> {
    let terms = worker.link.call(|services| services.terms(id)).await;
    let terms = terms.map_err(|error| SetupError::new(Blame::Passing, format!("cannot get its rules: {error}")))?;
    let rules = terms.rules.clone().unwrap_or_default();
    let cores = opposition_play::cores_per_game(&rules) as usize;
    check_needs(worker, &terms, &rules, cores).map_err(|message| SetupError::new(Blame::Worker, message))?;
    let mut cache_entries = Vec::new();
    let files = LocalFiles {
        first: gather(worker, rules.first.as_ref(), terms.first.as_ref(), &mut cache_entries).await?,
        second: gather(worker, rules.second.as_ref(), terms.second.as_ref(), &mut cache_entries).await?,
        tablebases: worker.tablebases.clone(),
    };
    let run = Arc::new(ReadyRun {
        id,
        cores,
        terms,
        files,
        has_warned: AtomicBool::new(false),
        clock_scale: Mutex::default(),
        engine_log: worker.options.engine_log.clone(),
        _cache_entries: cache_entries,
    });
    let shared_worker = worker.clone();
    on_own_thread(worker, move |stop| {
        let mut players = run.players()?;
        players.start(stop)?;
        // The engines that were tried out play the first pair, which saves starting them again.
        shared_worker.idle_players.put(run.clone(), players, shared_worker.config.threads);
        Ok(run)
    })
    .await
}

/// The coordinator should give us no run that fails this, but we do not rely on it.
fn check_needs(worker: &Worker, terms: &Terms, rules: &Rules, cores: usize) -> Result<(), String> {
    if cores > worker.config.threads {
        return Err(format!("an engine is set to {cores} threads, and this worker has only {}", worker.config.threads));
    }
    let mut players = rules.first.iter().chain(&rules.second);
    if let Some(player) = players.find(|player| matches!(player.engine, Some(Engine::Uci(_))))
        && !worker.config.allow_engines
    {
        return Err(format!(
            "{} is an outside engine, and this worker was started without --allow-engines",
            player.name
        ));
    }
    let offered = opposition_play::features_offered();
    match opposition_play::features_needed(terms).into_iter().find(|feature| !offered.contains(feature)) {
        Some(feature) => Err(format!("the run needs `{feature}`, which this worker lacks")),
        None => Ok(()),
    }
}

/// Downloads or builds a player's files. They stay in the cache for as long as their entries are `held`.
async fn gather(
    worker: &Worker,
    player: Option<&Player>,
    terms: Option<&PlayerTerms>,
    held: &mut Vec<Entry>,
) -> Result<PlayerFiles, SetupError> {
    let Some(player) = player else { return Ok(PlayerFiles::default()) };
    let mut network = None;
    // A network is only numbers, so the built-in engine may have one without --allow-engines.
    if let Some(artefact) = &player.network {
        let (path, entry) = obtain(&worker.link, &Cache::open(&worker.config.cache_dir)?, artefact, None).await?;
        network = Some(path);
        held.push(entry);
    }
    let Some(Engine::Uci(uci)) = &player.engine else { return Ok(PlayerFiles::new(None, network.as_deref())) };
    let cache = Cache::open(&worker.config.cache_dir)?;
    match uci.source.clone() {
        Some(Source::Binary(binary)) => {
            let no_file = || SetupError::new(Blame::Run, format!("the run names no file for {}", binary.path));
            let artefact = binary.file.as_ref().ok_or_else(no_file)?;
            let path = Path::new(&binary.path);
            // This is noted before the hash is checked, so that a rebuild in between is noticed too.
            let original = Original::note(path);
            let is_program = path.metadata().is_ok_and(|metadata| is_executable(&metadata));
            let is_here = path.is_absolute() && is_program && holds(path, artefact).await;
            let (program, entry) = obtain(&worker.link, &cache, artefact, is_here.then_some(path)).await?;
            held.push(entry);
            Ok(PlayerFiles::new(Some(&program), network.as_deref()).preferring(original.filter(|_| is_here)))
        }
        Some(Source::Git(git)) => {
            let terms = terms.cloned().unwrap_or_default();
            let (files, entry) = on_own_thread(worker, move |stop| {
                let (build, entry) = build_commit(&git, &terms, network.as_deref(), &cache, stop)?;
                Ok((PlayerFiles::new(Some(&build.program), network.as_deref()), entry))
            })
            .await?;
            held.push(entry);
            Ok(files)
        }
        None => {
            let message = format!("{} comes from a source that this worker does not know; update it", player.name);
            Err(SetupError::new(Blame::Worker, message))
        }
    }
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
            lower_thread_priority();
        }
        let _ = sender.send(work(&stop));
    });
    started.map_err(|error| SetupError::new(Blame::Passing, format!("cannot start a thread: {error}")))?;
    outcome.await.unwrap_or_else(|_| {
        Err(SetupError::new(Blame::Worker, "a bug made its preparation panic; see the worker's log"))
    })
}
