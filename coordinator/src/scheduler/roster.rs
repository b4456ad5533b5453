//! The workers: who is alive, who is trusted, and who may serve a run.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use opposition_proto::JoinRequest;
use tonic::Status;

use super::changes::{WorkerRecord, WorkerState};
use super::{LEASE_LIFE, LeaseId, RunId, Time, WorkerId};
use crate::spec::Spec;

/// Matching replays after which a worker's results count without being held.
const CONFIRMATIONS_FOR_TRUST: u64 = 3;
/// How stale a worker's stored `last_seen` may get.
const SAVE_INTERVAL: Duration = Duration::from_secs(20);
const FORGET_AFTER: Duration = Duration::from_secs(3600);

pub(super) struct Worker {
    pub record: WorkerRecord,
    pub leases: BTreeSet<LeaseId>,
    /// Pairs leased and not yet reported.
    pub outstanding: usize,
    /// Its time for one pair of each run.
    pub pair_times: BTreeMap<RunId, Duration>,
    lost_at: Time,
    saved_at: Time,
}

impl Worker {
    pub fn id(&self) -> WorkerId {
        WorkerId(self.record.introduction.worker)
    }

    pub fn name(&self) -> &str {
        &self.record.introduction.name
    }

    pub fn is_active(&self) -> bool {
        self.record.state == WorkerState::Active
    }

    /// How many games of a run it plays at once.
    pub fn seats(&self, cores_per_game: u32) -> usize {
        (self.record.introduction.threads / cores_per_game).max(1) as usize
    }

    pub fn wants(&self, run: RunId) -> bool {
        [0, run.0].contains(&self.record.introduction.only_run)
    }

    /// What keeps it from playing a run's games.
    pub fn obstacle(&self, spec: &Spec) -> Option<&'static str> {
        let introduction = &self.record.introduction;
        let syzygy_pieces = spec.rules.adjudication.map_or(0, |adjudication| adjudication.syzygy_pieces);
        if introduction.core.as_ref() != Some(&spec.core) {
            Some("its engine core differs from the run's; use the build that submitted the run")
        } else if !introduction.allow_engines && spec.has_foreign_engine() {
            Some("it may not run engines; start it with --allow-engines")
        } else if introduction.syzygy_pieces < syzygy_pieces {
            Some("it lacks the run's Syzygy tables; start it with --syzygy-path")
        } else {
            None
        }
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

    pub fn join(&mut self, now: Time, introduction: JoinRequest) -> Result<(), Status> {
        let id = WorkerId(introduction.worker);
        if !self.workers.contains_key(&id) {
            self.insert(
                WorkerRecord { introduction, state: WorkerState::Active, confirmed: 0, reason: None },
                now,
                now,
            );
            self.unsaved.insert(id);
        }
        self.hear(now, id)
    }

    /// Notes a sign of life.
    pub fn hear(&mut self, now: Time, id: WorkerId) -> Result<(), Status> {
        let worker = self.workers.get_mut(&id).ok_or_else(|| Status::not_found("this worker has not joined"))?;
        if let (WorkerState::Quarantined, Some(reason)) = (worker.record.state, &worker.record.reason) {
            return Err(Status::failed_precondition(format!("this worker is quarantined: {reason}")));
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
        // Its held results can count now.
        self.revision += u64::from(worker.record.confirmed == CONFIRMATIONS_FOR_TRUST);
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
