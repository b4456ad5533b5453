//! The workers that can play a run, and why the others cannot.
//!
//! Nothing here is stored: it follows from the roster, and a worker that refused before a crash refuses again.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use opposition_proto::Blame;
use opposition_spec::definition::Definition;
use opposition_spec::status::UNSERVED;

use super::roster::{Roster, Worker};
use super::window::OpenPair;
use super::{RunId, Time, WorkerId};

/// After this long a worker is offered the run again, in case what stopped it has been mended.
const REFUSAL_LIFE: Duration = Duration::from_secs(300);
const PASSING_REFUSAL_LIFE: Duration = Duration::from_secs(20);

pub(super) struct Crew {
    run: RunId,
    definition: Arc<Definition>,
    refusals: BTreeMap<WorkerId, Refusal>,
    workers: usize,
    seats: usize,
    /// Why there are no workers.
    absence: Option<String>,
    /// The revision of the roster that was counted. `None` asks for a new count.
    counted_revision: Option<u64>,
}

struct Refusal {
    reason: String,
    blame: Blame,
    ends_at: Time,
}

impl Crew {
    pub fn new(run: RunId, definition: Arc<Definition>) -> Self {
        let refusals = BTreeMap::new();
        Self { run, definition, refusals, workers: 0, seats: 0, absence: None, counted_revision: None }
    }

    /// The pairs that its workers can play at once.
    pub fn seats(&self) -> usize {
        self.seats
    }

    pub fn absence(&self) -> Option<&str> {
        self.absence.as_deref()
    }

    pub fn includes(&self, worker: &Worker) -> bool {
        worker.is_active()
            && worker.wants(self.run)
            && self.definition.needs.unmet_by(worker.offer()).is_none()
            && !self.refusals.contains_key(&worker.id())
    }

    /// Whether some worker that has not played this pair could.
    pub fn has_witness(&self, pair: &OpenPair, roster: &Roster) -> bool {
        let players = pair.plays.iter().filter_map(|play| roster.get(play.worker));
        self.workers > players.filter(|worker| self.includes(worker)).count()
    }

    pub fn note_refusal(&mut self, now: Time, worker: WorkerId, reason: String, blame: Blame) {
        let life = if blame == Blame::Passing { PASSING_REFUSAL_LIFE } else { REFUSAL_LIFE };
        self.refusals.insert(worker, Refusal { reason, blame, ends_at: now + life });
        self.ask_for_recount();
    }

    pub fn expire_refusals(&mut self, now: Time) {
        let before = self.refusals.len();
        self.refusals.retain(|_, refusal| now < refusal.ends_at);
        if self.refusals.len() < before {
            self.ask_for_recount();
        }
    }

    /// What is wrong with the run itself, if a worker has found that out and no other is left to try.
    pub fn fatal_refusal(&self, roster: &Roster) -> Option<String> {
        let may_yet_succeed = self.workers > 0 || self.refusals.values().any(|refusal| refusal.blame == Blame::Passing);
        let (worker, refusal) = self.refusals.iter().find(|(_, refusal)| refusal.blame == Blame::Run)?;
        (!may_yet_succeed).then(|| {
            let (name, run) = (roster.name(*worker), self.run);
            format!(
                "no worker can play this run; {name}: {}; `opposition logs {run}` has the whole log",
                refusal.reason
            )
        })
    }

    pub fn ask_for_recount(&mut self) {
        self.counted_revision = None;
    }

    pub fn needs_recount(&self, roster: &Roster) -> bool {
        self.counted_revision != Some(roster.revision())
    }

    pub fn recount(&mut self, roster: &Roster) {
        let cores_per_game = self.definition.cores_per_game;
        let members = roster.active().filter(|worker| self.includes(worker));
        let seats: Vec<usize> = members.map(|worker| worker.seats(cores_per_game)).collect();
        self.workers = seats.len();
        self.seats = seats.iter().sum();
        self.absence = seats.is_empty().then(|| self.explain_absence(roster));
        self.counted_revision = Some(roster.revision());
    }

    fn explain_absence(&self, roster: &Roster) -> String {
        let Some(worker) = roster.active().find(|worker| worker.wants(self.run)) else {
            return "waiting for a worker".to_owned();
        };
        let shortfall = self.definition.needs.unmet_by(worker.offer()).map(|shortfall| shortfall.to_string());
        let refusal = || self.refusals.get(&worker.id()).map(|refusal| refusal.reason.clone());
        format!("{UNSERVED}; {}: {}", worker.name(), shortfall.or_else(refusal).unwrap_or_default())
    }
}
