//! The workers: who is alive, and who is trusted. Each one's [`WorkerRecord`] is stored.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use opposition_proto::Offer;
use opposition_spec::definition::LimitId;

use super::changes::{WorkerRecord, WorkerState};
use super::{LEASE_LIFE, LeaseId, Rejection, RunId, Time, WorkerId};

/// Matching replays after which a worker's results count without being held.
const CONFIRMATIONS_FOR_TRUST: u64 = 3;
/// How stale a worker's stored `last_seen` may get.
const SAVE_INTERVAL: Duration = Duration::from_secs(20);
const FORGET_AFTER: Duration = Duration::from_secs(3600);

pub(super) struct Worker {
    record: WorkerRecord,
    pub leases: BTreeSet<LeaseId>,
    /// Pairs leased and not yet reported.
    pub outstanding: usize,
    /// Its time for one pair of each run at each limit.
    pub pair_times: BTreeMap<(RunId, LimitId), Duration>,
    lost_at: Time,
    saved_at: Time,
}

impl Worker {
    pub fn id(&self) -> WorkerId {
        self.record.id()
    }

    pub fn name(&self) -> &str {
        &self.record.introduction().name
    }

    pub fn is_active(&self) -> bool {
        self.record.state == WorkerState::Active
    }

    /// How many games of a run it plays at once.
    pub fn seats(&self, cores_per_game: u32) -> usize {
        (self.record.introduction().threads / cores_per_game).max(1) as usize
    }

    pub fn wants(&self, run: RunId) -> bool {
        [0, run.0].contains(&self.record.introduction().only_run)
    }

    pub fn offer(&self) -> &Offer {
        &self.record.offer
    }
}

#[derive(Default)]
pub(super) struct Roster {
    workers: BTreeMap<WorkerId, Worker>,
    unsaved: BTreeSet<WorkerId>,
    /// Counts every change in who is active.
    revision: u64,
}

impl Roster {
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Those that have left lately count too.
    pub fn len(&self) -> usize {
        self.workers.len()
    }

    pub fn get(&self, id: WorkerId) -> Option<&Worker> {
        self.workers.get(&id)
    }

    pub fn get_mut(&mut self, id: WorkerId) -> Option<&mut Worker> {
        self.workers.get_mut(&id)
    }

    pub fn active(&self) -> impl Iterator<Item = &Worker> {
        self.workers.values().filter(|worker| worker.is_active())
    }

    pub fn name(&self, id: WorkerId) -> &str {
        self.get(id).map_or("a worker that has left", Worker::name)
    }

    pub fn is_trusted(&self, id: WorkerId) -> bool {
        self.get(id).is_some_and(|worker| worker.record.confirmed >= CONFIRMATIONS_FOR_TRUST)
    }

    pub fn is_quarantined(&self, id: WorkerId) -> bool {
        self.get(id).is_some_and(|worker| worker.record.state == WorkerState::Quarantined)
    }

    /// Takes in a stored worker, which is lost unless it calls before `lost_at`.
    pub fn insert(&mut self, record: WorkerRecord, now: Time, lost_at: Time) {
        let worker = Worker {
            record,
            leases: BTreeSet::new(),
            outstanding: 0,
            pair_times: BTreeMap::new(),
            lost_at,
            saved_at: now,
        };
        self.workers.insert(worker.id(), worker);
        self.revision += 1;
    }

    /// A worker that enrols again keeps its trust. It may offer more than before, if the coordinator was upgraded.
    pub fn enrol(&mut self, now: Time, offer: Offer) -> Result<(), Rejection> {
        let record = WorkerRecord { offer, state: WorkerState::Active, confirmed: 0, reason: None };
        let id = record.id();
        match self.workers.get_mut(&id) {
            Some(known) if known.record.offer == record.offer => return self.hear(now, id),
            Some(known) => {
                known.record.offer = record.offer;
                self.revision += 1;
            }
            None => self.insert(record, now, now),
        }
        self.unsaved.insert(id);
        self.hear(now, id)
    }

    /// Notes a sign of life.
    pub fn hear(&mut self, now: Time, id: WorkerId) -> Result<(), Rejection> {
        let worker = self.workers.get_mut(&id).ok_or(Rejection::UnknownWorker)?;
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

    pub fn set_state(&mut self, id: WorkerId, state: WorkerState) {
        let Some(worker) = self.workers.get_mut(&id) else { return };
        if worker.record.state != WorkerState::Quarantined {
            worker.record.state = state;
            self.unsaved.insert(id);
            self.revision += 1;
        }
    }

    pub fn quarantine(&mut self, id: WorkerId, reason: String) {
        self.set_state(id, WorkerState::Quarantined);
        if let Some(worker) = self.workers.get_mut(&id) {
            worker.record.reason.get_or_insert(reason);
        }
    }

    pub fn confirm(&mut self, id: WorkerId) {
        let Some(worker) = self.workers.get_mut(&id) else { return };
        worker.record.confirmed += 1;
        self.unsaved.insert(id);
        if worker.record.confirmed == CONFIRMATIONS_FOR_TRUST {
            // Its held results can count now.
            self.revision += 1;
        }
    }

    pub fn excuse_silence(&mut self, stall: Duration) {
        for worker in self.workers.values_mut() {
            worker.lost_at += stall;
        }
    }

    pub fn expire(&mut self, now: Time) {
        let lost: Vec<_> = self.active().filter(|worker| now >= worker.lost_at).map(Worker::id).collect();
        for id in lost {
            self.set_state(id, WorkerState::Lost);
        }
        self.workers
            .retain(|_, worker| worker.record.state == WorkerState::Quarantined || now < worker.lost_at + FORGET_AFTER);
    }

    pub fn take_unsaved(&mut self, now: Time) -> Vec<WorkerRecord> {
        let mut records = Vec::new();
        for id in std::mem::take(&mut self.unsaved) {
            if let Some(worker) = self.workers.get_mut(&id) {
                worker.saved_at = now;
                records.push(worker.record.clone());
            }
        }
        records
    }
}
