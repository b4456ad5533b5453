//! The workers that can play a run, and why the others cannot.
//!
//! Nothing here is stored: it follows from the workers' offers, and a worker that refused before a crash refuses again.

use std::collections::BTreeMap;
use std::time::Duration;

use opposition_model::status::Waiting;
use opposition_model::{Blame, Needs, Run};

use super::ids::{RunId, Time, WorkerId};
use super::window::OpenPair;
use super::workers::{Worker, Workers};

/// After this long a worker is offered the run again, in case what stopped it has been mended.
const REFUSAL_LIFE: Duration = Duration::from_secs(300);
const PASSING_REFUSAL_LIFE: Duration = Duration::from_secs(20);

pub(super) struct Eligibility {
    run: RunId,
    needs: Needs,
    cores_per_game: u32,
    refusals: BTreeMap<WorkerId, LiveRefusal>,
    /// How many workers can play it.
    count: usize,
    seats: usize,
    /// Why there are no workers.
    absence: Option<Waiting>,
    /// The [`Workers::version`] that was counted. `None` asks for a new count.
    counted_version: Option<u64>,
}

struct LiveRefusal {
    reason: String,
    blame: Blame,
    ends_at: Time,
}

impl Eligibility {
    pub(super) fn new(run: RunId, definition: &Run) -> Self {
        Self {
            run,
            needs: definition.needs(),
            cores_per_game: definition.cores_per_game(),
            refusals: BTreeMap::new(),
            count: 0,
            seats: 0,
            absence: None,
            counted_version: None,
        }
    }

    pub(super) fn cores_per_game(&self) -> u32 {
        self.cores_per_game
    }

    /// The pairs that its workers can play at once.
    pub(super) fn seats(&self) -> usize {
        self.seats
    }

    pub(super) fn absence(&self) -> Option<&Waiting> {
        self.absence.as_ref()
    }

    pub(super) fn includes(&self, worker: &Worker) -> bool {
        worker.is_active()
            && worker.wants(self.run)
            && self.needs.unmet_by(worker.offer()).is_none()
            && !self.refusals.contains_key(&worker.id())
    }

    /// Whether some worker that has not played this pair could.
    pub(super) fn has_witness(&self, pair: &OpenPair, workers: &Workers) -> bool {
        let players = pair.plays.iter().filter_map(|play| workers.get(play.worker));
        self.count > players.filter(|worker| self.includes(worker)).count()
    }

    pub(super) fn note_refusal(&mut self, now: Time, worker: WorkerId, reason: String, blame: Blame) {
        let life = if blame == Blame::Passing { PASSING_REFUSAL_LIFE } else { REFUSAL_LIFE };
        self.refusals.insert(worker, LiveRefusal { reason, blame, ends_at: now + life });
        self.ask_for_recount();
    }

    pub(super) fn expire_refusals(&mut self, now: Time) {
        let before = self.refusals.len();
        self.refusals.retain(|_, refusal| now < refusal.ends_at);
        if self.refusals.len() < before {
            self.ask_for_recount();
        }
    }

    /// What is wrong with the run itself, if a worker has found that out and no other is left to try.
    pub(super) fn fatal_refusal(&self, workers: &Workers) -> Option<String> {
        let may_yet_succeed = self.count > 0 || self.refusals.values().any(|refusal| refusal.blame == Blame::Passing);
        let (worker, refusal) = self.refusals.iter().find(|(_, refusal)| refusal.blame == Blame::Run)?;
        (!may_yet_succeed).then(|| {
            let (name, run) = (workers.name(*worker), self.run);
            format!(
                "no worker can play this run; {name}: {}; `opposition logs {run}` has the whole log",
                refusal.reason
            )
        })
    }

    pub(super) fn ask_for_recount(&mut self) {
        self.counted_version = None;
    }

    pub(super) fn needs_recount(&self, workers: &Workers) -> bool {
        self.counted_version != Some(workers.version())
    }

    pub(super) fn recount(&mut self, workers: &Workers) {
        let members = workers.active().filter(|worker| self.includes(worker));
        let seats: Vec<usize> = members.map(|worker| worker.seats(self.cores_per_game)).collect();
        self.count = seats.len();
        self.seats = seats.iter().sum();
        self.absence = seats.is_empty().then(|| self.explain_absence(workers));
        self.counted_version = Some(workers.version());
    }

    fn explain_absence(&self, workers: &Workers) -> Waiting {
        let Some(worker) = workers.active().find(|worker| worker.wants(self.run)) else {
            return Waiting::NoWorker;
        };
        let shortfall = self.needs.unmet_by(worker.offer()).map(|shortfall| shortfall.to_string());
        let refusal = || self.refusals.get(&worker.id()).map(|refusal| refusal.reason.clone());
        Waiting::Unserved { worker: worker.name().to_owned(), reason: shortfall.or_else(refusal).unwrap_or_default() }
    }
}
