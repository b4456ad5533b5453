//! The workers that can play a run, and why the others cannot.
//!
//! Nothing here is stored: it follows from the workers' offers and refusals.

use std::collections::BTreeSet;

use opposition_model::status::Waiting;
use opposition_model::{Blame, Needs, Run};

use super::ids::{RunId, Time, WorkerId};
use super::refusals::Refusals;
use super::window::OpenPair;
use super::workers::{Worker, Workers};

pub(super) struct Eligibility {
    run: RunId,
    /// A worker that serves only some runs must have asked for one number of each list.
    numbers: Vec<Vec<RunId>>,
    needs: Needs,
    cores_per_game: u32,
    refusals: Refusals,
    /// Workers whose builds are so slow that no result waits for their replay.
    laggards: BTreeSet<WorkerId>,
    /// How many workers can replay its pairs.
    witnesses: usize,
    workers: usize,
    seats: usize,
    /// Why there are no workers.
    absence: Option<Waiting>,
    /// The [`Workers::version`] that was counted. `None` asks for a new count.
    counted_version: Option<u64>,
}

impl Eligibility {
    pub(super) fn new(run: RunId, numbers: Vec<Vec<RunId>>, definition: &Run) -> Self {
        Self {
            run,
            numbers,
            needs: definition.needs(),
            cores_per_game: definition.cores_per_game(),
            refusals: Refusals::default(),
            laggards: BTreeSet::new(),
            witnesses: 0,
            workers: 0,
            seats: 0,
            absence: None,
            counted_version: None,
        }
    }

    pub(super) fn cores_per_game(&self) -> u32 {
        self.cores_per_game
    }

    pub(super) fn numbers(&self) -> &[Vec<RunId>] {
        &self.numbers
    }

    pub(super) fn workers(&self) -> usize {
        self.workers
    }

    /// The pairs that its workers can play at once.
    pub(super) fn seats(&self) -> usize {
        self.seats
    }

    pub(super) fn absence(&self) -> Option<&Waiting> {
        self.absence.as_ref()
    }

    pub(super) fn includes(&self, worker: &Worker) -> bool {
        worker.is_active() && self.suits(worker) && !self.refusals.is_live(worker.id())
    }

    fn suits(&self, worker: &Worker) -> bool {
        worker.wants(&self.numbers) && self.needs.unmet_by(worker.offer()).is_none()
    }

    /// Whether some worker that has not played this pair could.
    pub(super) fn has_witness(&self, pair: &OpenPair, workers: &Workers) -> bool {
        let players = pair.plays.iter().filter_map(|play| workers.get(play.worker));
        self.witnesses > players.filter(|worker| self.is_witness(worker)).count()
    }

    fn is_witness(&self, worker: &Worker) -> bool {
        self.includes(worker) && !self.laggards.contains(&worker.id())
    }

    /// Those that are getting the run ready are no witnesses until they have played.
    pub(super) fn stop_waiting_for_builds(&mut self, workers: &Workers) {
        for worker in workers.active().filter(|worker| worker.is_preparing(self.run)) {
            if self.laggards.insert(worker.id()) {
                self.counted_version = None;
            }
        }
    }

    pub(super) fn note_refusal(&mut self, now: Time, worker: WorkerId, reason: String, blame: Blame) {
        self.refusals.note(now, worker, reason, blame);
        self.ask_for_recount();
    }

    pub(super) fn note_play(&mut self, worker: WorkerId) {
        self.refusals.note_play(worker);
        if self.laggards.remove(&worker) {
            self.ask_for_recount();
        }
    }

    pub(super) fn forget_refusals(&mut self) {
        self.refusals = Refusals::default();
        self.ask_for_recount();
    }

    pub(super) fn tick(&mut self, now: Time) {
        if self.refusals.tick(now) {
            self.ask_for_recount();
        }
    }

    /// Why the run cannot be played, once no worker is left to try.
    pub(super) fn fatal_refusal(&mut self, workers: &Workers) -> Option<String> {
        let suitable: Vec<_> = workers.active().filter(|worker| self.suits(worker)).map(Worker::id).collect();
        let (worker, reason) = self.refusals.verdict(&suitable)?;
        let (name, run) = (workers.name(worker), self.run);
        if run.is_pool() {
            return Some(format!("{name}: {reason}"));
        }
        Some(format!("no worker can play this run; {name}: {reason}; `opposition logs {run}` has the whole log"))
    }

    /// Names a worker that is getting the run ready, if one is.
    pub(super) fn preparation(&self, workers: &Workers) -> Option<Waiting> {
        let worker = workers.active().find(|worker| worker.is_preparing(self.run))?;
        Some(Waiting::Preparing { worker: worker.name().to_owned(), last_failure: self.refusals.reason(worker.id()) })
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
        self.witnesses = workers.active().filter(|worker| self.is_witness(worker)).count();
        self.workers = seats.len();
        self.seats = seats.iter().sum();
        self.absence = seats.is_empty().then(|| self.explain_absence(workers));
        self.counted_version = Some(workers.version());
    }

    fn explain_absence(&self, workers: &Workers) -> Waiting {
        // One that has tried says more than one that may not.
        let tried = workers.active().find(|worker| self.suits(worker));
        let Some(worker) = tried.or_else(|| workers.active().find(|worker| worker.wants(&self.numbers))) else {
            return Waiting::NoWorker;
        };
        let shortfall = self.needs.unmet_by(worker.offer()).map(|shortfall| shortfall.to_string());
        let refusal = || self.refusals.reason(worker.id());
        Waiting::Unserved { worker: worker.name().to_owned(), reason: shortfall.or_else(refusal).unwrap_or_default() }
    }
}
