//! Makes a matchup ready to be played.

use std::sync::{Arc, Mutex, MutexGuard, Weak};

use opposition_model::{Blame, Limit, Matchup, Needs, Refusal};
use opposition_proto::MatchupRef;
use tokio::sync::OnceCell;

use crate::engines::Engines;
use crate::matchups::Key;
use crate::runs::RunState;
use crate::worker::Worker;

pub(crate) struct ReadyMatchup {
    pub run: u64,
    /// The cores that one pair takes.
    pub cores: usize,
    pub limits: [Limit; 2],
    /// It has clocks, and says what speed they are meant for.
    pub is_scaled: bool,
    pub engines: Arc<Engines>,
    pub run_state: Arc<RunState>,
    /// While this lives, other matchups find the engines.
    _slot: Arc<Slot>,
}

pub(crate) async fn prepare(worker: &Arc<Worker>, key: Key) -> Result<ReadyMatchup, Refusal> {
    let matchup = fetch(worker, key).await?;
    check_needs(worker, &matchup).map_err(|reason| Refusal::new(Blame::Worker, reason))?;
    let run_state = worker.runs.state_of(key.run, worker.link.joins());
    run_state.survey(worker, &matchup).await?;
    let slot = worker.shared_engines.slot_for(key.run, &matchup);
    let engines = slot.engines.get_or_try_init(|| Engines::set_up(worker, &matchup)).await?.clone();
    Ok(ReadyMatchup {
        run: key.run,
        cores: matchup.cores_per_game() as usize,
        limits: matchup.limits(),
        is_scaled: matchup.is_timed() && matchup.states_a_speed(),
        engines,
        run_state,
        _slot: slot,
    })
}

async fn fetch(worker: &Worker, key: Key) -> Result<Matchup, Refusal> {
    let request = MatchupRef { run: key.run, matchup: key.matchup.0 as u32 };
    let json = worker.link.call(|mut fleet| async move { fleet.get_matchup(request).await }).await;
    let json = json.map_err(|error| Refusal::new(Blame::Passing, format!("cannot get its matchup: {error}")))?;
    serde_json::from_str(&json.text).map_err(|error| {
        let reason = format!("the run has something that this worker does not know ({error}); upgrade this worker");
        Refusal::new(Blame::Worker, reason)
    })
}

/// The coordinator should give us no matchup that fails this, but we do not rely on it.
fn check_needs(worker: &Worker, matchup: &Matchup) -> Result<(), String> {
    match Needs::of([matchup]).unmet_by(worker.link.offer()) {
        Some(shortfall) => Err(shortfall.to_string()),
        None => Ok(()),
    }
}

/// The place for some engines. One matchup sets them up, while any others wait.
struct Slot {
    run: u64,
    matchup: Matchup,
    engines: OnceCell<Arc<Engines>>,
}

/// Lets the matchups of a run that differ only in their limits, as a ladder's do, have the same [`Engines`].
#[derive(Default)]
pub(crate) struct SharedEngines(Mutex<Vec<Weak<Slot>>>);

impl SharedEngines {
    fn slots(&self) -> MutexGuard<'_, Vec<Weak<Slot>>> {
        self.0.lock().expect("no task panics while it holds the slots")
    }

    fn slot_for(&self, run: u64, matchup: &Matchup) -> Arc<Slot> {
        let mut slots = self.slots();
        slots.retain(|slot| slot.strong_count() > 0);
        let fits = |slot: &Arc<Slot>| slot.run == run && slot.matchup.has_engines_of(matchup);
        if let Some(slot) = slots.iter().filter_map(Weak::upgrade).find(fits) {
            return slot;
        }
        let slot = Arc::new(Slot { run, matchup: matchup.clone(), engines: OnceCell::new() });
        slots.push(Arc::downgrade(&slot));
        slot
    }
}
