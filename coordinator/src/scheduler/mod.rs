//! Hands out pairs and takes in results. It has no socket, database or clock: it is told the time, and what it
//! decides piles up as [`Changes`], which must be committed before any of its answers is sent.

mod audit;
mod changes;
mod grant;
mod leases;
mod pace;
mod roster;
mod run;
#[cfg(test)]
mod tests;
mod validate;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

pub(crate) use changes::{Changes, Counted, Extension, LeaseRecord, Play, RunRecord, WorkerRecord, WorkerState};
pub(crate) use leases::Grant;
use opposition_proto::{Core, JoinReply, JoinRequest};
use rand::SeedableRng;
use rand_pcg::Pcg64;
use roster::Roster;
use run::Run;
pub(crate) use run::{StoredRun, share_column};
use tonic::Status;

use crate::status::State;

/// How long a lease, or a worker, outlives its last sign of life.
const LEASE_LIFE: Duration = Duration::from_secs(20);
const HEARTBEAT: Duration = Duration::from_secs(5);
/// How long the workers of an earlier coordinator are taken to be still there.
const RESTART_GRACE: Duration = Duration::from_secs(8);

/// The time since some fixed moment.
pub(crate) type Time = Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RunId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WorkerId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LeaseId(pub u64);

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What commands have asked of a run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Steering {
    pub run: RunId,
    pub state: State,
    pub games_total: u64,
    pub steered: i64,
    pub redo: bool,
}

struct Lease {
    run: RunId,
    worker: WorkerId,
    /// Those not reported yet.
    pairs: BTreeSet<u64>,
    granted_at: Time,
    /// How many pairs each of the worker's seats had to play before this lease could be done.
    rounds: usize,
    expires_at: Time,
    /// From then on, a heartbeat that leaves it out shows that it never reached the worker.
    arrives_by: Time,
}

pub(crate) struct Scheduler {
    core: Core,
    runs: BTreeMap<RunId, Run>,
    roster: Roster,
    leases: BTreeMap<LeaseId, Lease>,
    random: Pcg64,
    changes: Changes,
}

impl Scheduler {
    /// `seed` decides lease tokens and audits, and must differ from every earlier scheduler's.
    pub fn new(now: Time, core: Core, seed: u64, workers: Vec<WorkerRecord>) -> Self {
        let mut roster = Roster::default();
        for record in workers {
            roster.insert(record, now, now + RESTART_GRACE);
        }
        let random = Pcg64::seed_from_u64(seed);
        Self { core, runs: BTreeMap::new(), roster, leases: BTreeMap::new(), random, changes: Changes::default() }
    }

    pub fn run_ids(&self) -> impl Iterator<Item = RunId> {
        self.runs.keys().copied()
    }

    pub fn has_run(&self, run: RunId) -> bool {
        self.runs.contains_key(&run)
    }

    pub fn active_workers(&self) -> usize {
        self.roster.active().count()
    }

    /// Pairs that wait for a worker.
    pub fn free_pairs(&self) -> usize {
        self.runs.values().filter(|run| !run.is_halted).map(|run| run.free.len()).sum()
    }

    pub fn leased_pairs(&self) -> usize {
        self.leases.values().map(|lease| lease.pairs.len()).sum()
    }

    /// Takes over a run. [`Self::steer`] must follow.
    pub fn load(&mut self, now: Time, mut stored: StoredRun) {
        let (held, leases) = (std::mem::take(&mut stored.held), std::mem::take(&mut stored.leases));
        let mut run = Run::restore(now, stored, &mut self.changes);
        for play in held {
            if let Some(slot) = run.slots.get_mut(&play.result.number) {
                slot.plays.push(play);
            }
        }
        self.runs.insert(run.id, run);
        for lease in leases {
            self.restore_lease(now, lease);
        }
    }

    pub fn steer(&mut self, now: Time, steering: Steering) {
        let Some(run) = self.runs.get_mut(&steering.run) else { return };
        if run.steered != steering.steered {
            // A dispute that paused the run is looked at again.
            (run.steered, run.is_unsaved, run.crew.roster_revision) = (steering.steered, true, None);
        }
        run.set_halted(!steering.state.is_active());
        run.extend_to(steering.games_total / 2, &mut self.changes);
        self.catch_up(now);
        // A paused run stays until its last reports are in.
        let is_idle = self.runs[&steering.run].leases.is_empty();
        if !steering.state.is_active() && (is_idle || steering.state != State::Paused) {
            self.unload(now, steering.run);
        }
    }

    pub fn unload(&mut self, now: Time, id: RunId) {
        self.end_leases_of_run(now, id);
        if let Some(run) = self.runs.remove(&id).filter(|run| run.is_unsaved) {
            self.changes.runs.push(run.record());
        }
    }

    pub fn join(&mut self, now: Time, introduction: JoinRequest) -> Result<JoinReply, Status> {
        validate::introduction(&introduction)?;
        let core = introduction.core.clone().unwrap_or_default();
        if core != self.core && self.runs.values().all(|run| run.spec.core != core) {
            return Err(Status::failed_precondition(format!(
                "this worker's engine core is {} with bench {}, and the coordinator's is {} with bench {}; \
                 run the same build on both",
                core.version, core.bench_nodes, self.core.version, self.core.bench_nodes
            )));
        }
        self.roster.join(now, introduction)?;
        Ok(JoinReply { heartbeat_ms: HEARTBEAT.as_millis() as u32 })
    }

    /// Acts on the passing of time. A few calls a second are enough.
    pub fn tick(&mut self, now: Time) {
        self.roster.expire(now);
        self.expire_leases(now);
        for run in self.runs.values_mut() {
            if let Some(worker) = run.outlier(&self.roster) {
                let reason = format!("its results in run {} fail the chi-squared test against the others'", run.id);
                self.roster.quarantine(worker, reason);
            }
            run.find_stragglers(now, &self.leases);
        }
        self.catch_up(now);
    }

    /// Has the time and speed of every busy run stored, even if none of its long games has ended.
    pub fn refresh_records(&mut self, now: Time) {
        for run in self.runs.values_mut().filter(|run| !run.leases.is_empty()) {
            run.pace.advance(now, true);
            run.is_unsaved = true;
        }
    }

    /// Draws the consequences of changes in the roster. It looks at every worker, so it is done once a step.
    fn catch_up(&mut self, now: Time) {
        loop {
            self.end_void_leases(now);
            let revision = Some(self.roster.revision());
            let Some(run) = self.runs.values_mut().find(|run| run.crew.roster_revision != revision) else { return };
            run.recount_crew(&self.roster);
            run.review(&mut self.roster, &mut self.changes);
            let is_banned = |lease: &&LeaseId| self.roster.is_quarantined(self.leases[lease].worker);
            let banned: Vec<_> = run.leases.iter().filter(is_banned).copied().collect();
            self.end_leases(now, banned);
        }
    }

    pub fn take_changes(&mut self, now: Time) -> Changes {
        self.catch_up(now);
        for run in self.runs.values_mut() {
            if std::mem::take(&mut run.is_unsaved) {
                self.changes.runs.push(run.record());
            }
        }
        self.changes.workers = self.roster.take_unsaved(now);
        std::mem::take(&mut self.changes)
    }
}
