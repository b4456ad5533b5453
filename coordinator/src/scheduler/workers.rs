//! The workers: who is alive, and who is trusted. Each one's [`WorkerRecord`] is stored.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use opposition_model::{MatchupId, Offer};

use super::ids::{LeaseId, RunId, Time, WorkerId};
use super::lease::LEASE_LIFE;
use super::rejection::Rejection;

/// Matching replays after which a worker's results count without being held.
const CONFIRMATIONS_FOR_TRUST: u64 = 3;
/// How stale a worker's stored `last_seen` may get.
const SAVE_INTERVAL: Duration = Duration::from_secs(20);
const FORGET_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WorkerRecord {
    pub offer: Offer,
    pub state: WorkerState,
    /// How many of its results another worker's play has matched.
    pub confirmed: u64,
    /// Why it is quarantined.
    pub reason: Option<String>,
}

impl WorkerRecord {
    pub(crate) fn id(&self) -> WorkerId {
        WorkerId(self.offer.worker)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum WorkerState {
    Active,
    /// It has not been heard for as long as a lease lives.
    Lost,
    Left,
    Quarantined,
}

pub(super) struct Worker {
    record: WorkerRecord,
    pub leases: BTreeSet<LeaseId>,
    /// Pairs leased and not yet reported.
    pub outstanding: usize,
    /// Its time for one pair of each matchup.
    pub pair_times: BTreeMap<(RunId, MatchupId), Duration>,
    /// The runs that its latest request left out, since it is not ready for them.
    pub skipped_runs: Vec<u64>,
    lost_at: Time,
    saved_at: Time,
}

impl Worker {
    pub(super) fn id(&self) -> WorkerId {
        self.record.id()
    }

    pub(super) fn name(&self) -> &str {
        &self.record.offer.name
    }

    pub(super) fn is_active(&self) -> bool {
        self.record.state == WorkerState::Active
    }

    /// How many games of a run it plays at once.
    pub(super) fn seats(&self, cores_per_game: u32) -> usize {
        (self.record.offer.threads / cores_per_game).max(1) as usize
    }

    /// Whether it serves all these runs, each of which goes by several numbers.
    pub(super) fn wants(&self, runs: &[Vec<RunId>]) -> bool {
        let only_runs = &self.record.offer.only_runs;
        only_runs.is_empty() || runs.iter().all(|numbers| numbers.iter().any(|number| only_runs.contains(&number.0)))
    }

    pub(super) fn is_preparing(&self, run: RunId) -> bool {
        self.skipped_runs.contains(&run.0)
    }

    pub(super) fn offer(&self) -> &Offer {
        &self.record.offer
    }
}

#[derive(Default)]
pub(super) struct Workers {
    known: BTreeMap<WorkerId, Worker>,
    unsaved: BTreeSet<WorkerId>,
    /// Counts every change in who is active.
    version: u64,
}

impl Workers {
    pub(super) fn version(&self) -> u64 {
        self.version
    }

    /// Those that have left lately count too.
    pub(super) fn len(&self) -> usize {
        self.known.len()
    }

    pub(super) fn get(&self, id: WorkerId) -> Option<&Worker> {
        self.known.get(&id)
    }

    pub(super) fn get_mut(&mut self, id: WorkerId) -> Option<&mut Worker> {
        self.known.get_mut(&id)
    }

    pub(super) fn active(&self) -> impl Iterator<Item = &Worker> {
        self.known.values().filter(|worker| worker.is_active())
    }

    pub(super) fn name(&self, id: WorkerId) -> &str {
        self.get(id).map_or("a worker that has left", Worker::name)
    }

    pub(super) fn is_trusted(&self, id: WorkerId) -> bool {
        self.get(id).is_some_and(|worker| worker.record.confirmed >= CONFIRMATIONS_FOR_TRUST)
    }

    pub(super) fn is_quarantined(&self, id: WorkerId) -> bool {
        self.get(id).is_some_and(|worker| worker.record.state == WorkerState::Quarantined)
    }

    /// Takes in a stored worker, which is lost unless it calls before `lost_at`.
    pub(super) fn insert(&mut self, record: WorkerRecord, now: Time, lost_at: Time) {
        let worker = Worker {
            record,
            leases: BTreeSet::new(),
            outstanding: 0,
            pair_times: BTreeMap::new(),
            skipped_runs: Vec::new(),
            lost_at,
            saved_at: now,
        };
        self.known.insert(worker.id(), worker);
        self.version += 1;
    }

    /// A worker that joins again keeps its trust.
    pub(super) fn join(&mut self, now: Time, offer: Offer) -> Result<(), Rejection> {
        let record = WorkerRecord { offer, state: WorkerState::Active, confirmed: 0, reason: None };
        let id = record.id();
        match self.known.get_mut(&id) {
            Some(known) if known.record.offer == record.offer => return self.hear(now, id),
            Some(known) => {
                known.record.offer = record.offer;
                self.version += 1;
            }
            None => self.insert(record, now, now),
        }
        self.unsaved.insert(id);
        self.hear(now, id)
    }

    /// Notes a sign of life.
    pub(super) fn hear(&mut self, now: Time, id: WorkerId) -> Result<(), Rejection> {
        let worker = self.known.get_mut(&id).ok_or(Rejection::UnknownWorker)?;
        if let (WorkerState::Quarantined, Some(reason)) = (worker.record.state, &worker.record.reason) {
            return Err(Rejection::Quarantined(reason.clone()));
        }
        worker.lost_at = now + LEASE_LIFE;
        if now >= worker.saved_at + SAVE_INTERVAL {
            self.unsaved.insert(id);
        }
        // A call that was still on its way does not bring back a worker that has left.
        if worker.record.state == WorkerState::Lost {
            self.set_state(id, WorkerState::Active);
        }
        Ok(())
    }

    pub(super) fn set_state(&mut self, id: WorkerId, state: WorkerState) {
        let Some(worker) = self.known.get_mut(&id) else { return };
        if worker.record.state != WorkerState::Quarantined {
            worker.record.state = state;
            self.unsaved.insert(id);
            self.version += 1;
        }
    }

    pub(super) fn quarantine(&mut self, id: WorkerId, reason: String) {
        self.set_state(id, WorkerState::Quarantined);
        if let Some(worker) = self.known.get_mut(&id) {
            worker.record.reason.get_or_insert(reason);
        }
    }

    pub(super) fn confirm(&mut self, id: WorkerId) {
        let Some(worker) = self.known.get_mut(&id) else { return };
        worker.record.confirmed += 1;
        self.unsaved.insert(id);
        if worker.record.confirmed == CONFIRMATIONS_FOR_TRUST {
            // Its held results can count now.
            self.version += 1;
        }
    }

    pub(super) fn excuse_silence(&mut self, stall: Duration) {
        for worker in self.known.values_mut() {
            worker.lost_at += stall;
        }
    }

    pub(super) fn expire(&mut self, now: Time) {
        let lost: Vec<_> = self.active().filter(|worker| now >= worker.lost_at).map(Worker::id).collect();
        for id in lost {
            self.set_state(id, WorkerState::Lost);
        }
        self.known
            .retain(|_, worker| worker.record.state == WorkerState::Quarantined || now < worker.lost_at + FORGET_AFTER);
    }

    pub(super) fn take_unsaved(&mut self, now: Time) -> Vec<WorkerRecord> {
        let mut records = Vec::new();
        for id in std::mem::take(&mut self.unsaved) {
            if let Some(worker) = self.known.get_mut(&id) {
                worker.saved_at = now;
                records.push(worker.record.clone());
            }
        }
        records
    }
}
