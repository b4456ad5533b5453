//! Gets a matchup's engines onto this machine, and tries them.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use opposition_model::{Blame, Matchup, Player, Refusal, Source};
use opposition_play::git::{PatchSet, build_commit};
use opposition_play::uci::EngineLog;
use opposition_play::{
    Cache, CacheEntry, LocalFiles, Original, PairPlayer, PlayerFiles, is_executable, lower_thread_priority,
};
use opposition_proto::Built;

use crate::download::{holds, obtain};
use crate::worker::Worker;

/// What all matchups share that differ only in their limits: files and processes.
pub(crate) struct Engines {
    /// The first of those matchups.
    pub matchup: Matchup,
    pub files: LocalFiles,
    /// One for each player, if both come from git.
    pub builds: Vec<Built>,
    log: Option<EngineLog>,
    _cache_entries: Vec<CacheEntry>,
}

impl Engines {
    pub(crate) async fn set_up(worker: &Arc<Worker>, matchup: &Matchup) -> Result<Arc<Self>, Refusal> {
        let mut cache_entries = Vec::new();
        let patches = PatchSet::of_players(&matchup.players);
        let (first, first_build) = gather(worker, &matchup.players[0], patches.clone(), &mut cache_entries).await?;
        let (second, second_build) = gather(worker, &matchup.players[1], patches, &mut cache_entries).await?;
        let engines = Arc::new(Self {
            matchup: matchup.clone(),
            files: LocalFiles { players: [first, second], tablebases: worker.tablebases.clone() },
            builds: first_build.zip(second_build).map_or_else(Vec::new, |(first, second)| vec![first, second]),
            log: worker.config.engine_log.clone(),
            _cache_entries: cache_entries,
        });
        let shared_worker = worker.clone();
        on_own_thread(worker, move |stop| {
            let mut players = engines.players()?;
            players.start(stop)?;
            // The engines that were tried out play the first pair, which saves starting them again.
            shared_worker.idle_players.put(engines.clone(), players, &engines.matchup.limits());
            Ok(engines)
        })
        .await
    }

    /// The engines have started here before, so a failure to start loses a game and not the run.
    pub(crate) fn players(&self) -> Result<PairPlayer, Refusal> {
        PairPlayer::unstarted(&self.matchup, &self.files, self.log.as_ref())
    }
}

/// Downloads or builds a player's files. They stay in the cache for as long as their entries are `held`.
async fn gather(
    worker: &Worker,
    player: &Player,
    patches: Option<PatchSet>,
    held: &mut Vec<CacheEntry>,
) -> Result<(PlayerFiles, Option<Built>), Refusal> {
    let mut network = None;
    // A network is only numbers, so the built-in engine may have one without --allow-engines.
    if let Some(artefact) = &player.network {
        let (path, entry) = obtain(&worker.link, &Cache::open(&worker.config.cache_dir)?, artefact, None).await?;
        network = Some(path);
        held.push(entry);
    }
    let Some(uci) = player.uci() else { return Ok((PlayerFiles::new(None, network.as_deref()), None)) };
    let cache = Cache::open(&worker.config.cache_dir)?.building_on(worker.config.threads);
    match uci.source.clone() {
        Source::Binary(binary) => {
            let artefact = &binary.file;
            let path = Path::new(&binary.path);
            // This is noted before the hash is checked, so that a rebuild in between is noticed too.
            let original = Original::note(path);
            let is_program = path.metadata().is_ok_and(|metadata| is_executable(&metadata));
            let is_here = path.is_absolute() && is_program && holds(path, artefact).await;
            let (program, entry) = obtain(&worker.link, &cache, artefact, is_here.then_some(path)).await?;
            held.push(entry);
            Ok((PlayerFiles::new(Some(&program), network.as_deref()).preferring(original.filter(|_| is_here)), None))
        }
        Source::Git(git) => {
            let given_network = network.clone();
            let (build, entry) = on_own_thread(worker, move |stop| match patches {
                Some(patches) => patches.build(&git, given_network.as_deref(), &cache, stop),
                None => build_commit(&git, given_network.as_deref(), &cache, stop),
            })
            .await?;
            held.push(entry);
            let built = Built { bench: build.bench, core_seconds: build.core_time.as_secs_f64() };
            Ok((PlayerFiles::new(Some(&build.program), network.as_deref()), Some(built)))
        }
    }
}

/// Runs blocking work on a thread whose priority may be lowered. Dropping the future sets the work's stop flag.
pub(crate) async fn on_own_thread<T: Send + 'static>(
    worker: &Worker,
    work: impl FnOnce(&AtomicBool) -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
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
    started.map_err(|error| Refusal::new(Blame::Passing, format!("cannot start a thread: {error}")))?;
    outcome
        .await
        .unwrap_or_else(|_| Err(Refusal::new(Blame::Worker, "a bug made its preparation panic; see the worker's log")))
}
