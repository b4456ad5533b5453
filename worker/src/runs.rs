//! What is found out once for all the matchups of a run, of which a pool has many.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use opposition_model::{Matchup, Refusal};
use opposition_play::Cache;
use opposition_play::git::PatchSet;
use tokio::sync::OnceCell;

use crate::clock_scale::ClockScale;
use crate::engines::on_own_thread;
use crate::worker::Worker;

/// It lives as long as a matchup of its run is ready or being prepared.
#[derive(Default)]
pub(crate) struct RunState {
    /// An engine's odd habit has been logged, which is done once.
    pub has_warned: AtomicBool,
    clock_scale: Mutex<ClockScale>,
    /// Set once its patches are known not to clash.
    surveyed: OnceCell<()>,
}

impl RunState {
    pub(crate) fn clock_scale(&self) -> MutexGuard<'_, ClockScale> {
        self.clock_scale.lock().expect("no thread panics while it holds the scale")
    }

    /// Refuses a run whose patches clash. Each of its matchups has them all, on one side or the other.
    pub(crate) async fn survey(&self, worker: &Worker, matchup: &Matchup) -> Result<(), Refusal> {
        let Some(patches) = PatchSet::of_players(&matchup.players) else { return Ok(()) };
        let cache = Cache::open(&worker.config.cache_dir)?;
        let survey = || on_own_thread(worker, move |stop| patches.survey(&cache, stop));
        self.surveyed.get_or_try_init(survey).await.copied()
    }
}

/// By the run's number and the count of our joins, since after a join the number may mean another run.
#[derive(Default)]
pub(crate) struct Runs(Mutex<BTreeMap<(u64, u64), Weak<RunState>>>);

impl Runs {
    pub(crate) fn state_of(&self, run: u64, joins: u64) -> Arc<RunState> {
        let mut states = self.0.lock().expect("no task panics while it holds the runs");
        states.retain(|_, state| state.strong_count() > 0);
        let state = states.get(&(run, joins)).and_then(Weak::upgrade).unwrap_or_default();
        states.insert((run, joins), Arc::downgrade(&state));
        state
    }
}
