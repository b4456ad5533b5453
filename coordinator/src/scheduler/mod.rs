//! Hands out pairs and takes in results. It has no socket, database or clock: it is told the time, and what it
//! decides piles up as [`Changes`].
//!
//! One step goes like this:
//!
//! 1. Now and then, [`Scheduler::load`] and [`Scheduler::steer`] the runs as commands have left them in the store.
//! 2. Pass on the workers' calls: `enrol`, `ask_for_work`, `report`, `heartbeat` and `release`. Keep their answers.
//! 3. A few times a second, [`Scheduler::tick`]. It comes after the calls, so that no waiting heartbeat is too late.
//! 4. [`Scheduler::answer_waiters`], and keep those answers too.
//! 5. Commit [`Scheduler::take_changes`].
//! 6. Only then send the answers. If the commit fails, drop them and the scheduler, and load a new one.

mod accounts;
mod audit;
mod breakdowns;
mod changes;
mod crew;
mod grant;
mod ids;
mod leases;
mod pace;
mod packed_pair;
mod planner;
mod rejection;
mod roster;
mod run;
mod stored;
mod tally;
#[cfg(test)]
pub(crate) mod tests;
mod validate;
mod waiters;
mod window;

use std::collections::BTreeMap;
use std::time::Duration;

use accounts::Accounts;
pub(crate) use audit::AuditRecord;
pub(crate) use changes::{
    Changes, Counted, Extension, FaultyPlay, LeaseRecord, LogRecord, PairFaults, Play, RunRecord, WorkerRecord,
    WorkerState, plain_offer,
};
pub(crate) use ids::{LeaseId, RunId, Time, WorkerId};
use leases::Leases;
pub(crate) use leases::RefusalDetails;
use opposition_proto::{JoinReply, Offer};
use opposition_spec::status::State;
pub(crate) use packed_pair::PackedPair;
use rand::SeedableRng;
use rand_pcg::Pcg64;
pub(crate) use rejection::Rejection;
use roster::Roster;
use run::Run;
pub(crate) use stored::{Steering, StoredPlan, StoredRun, StoredTally};
pub(crate) use tally::Share;
pub(crate) use waiters::Ticket;
use waiters::Waiters;

/// How long a lease, or a worker, outlives its last sign of life.
const LEASE_LIFE: Duration = Duration::from_secs(20);
const HEARTBEAT: Duration = Duration::from_secs(5);
/// In a large fleet most calls would be heartbeats. At this interval a lease still survives the loss of one.
const SLOW_HEARTBEAT: Duration = Duration::from_secs(8);
const LARGE_FLEET: usize = 1000;
/// The workers of an earlier coordinator are taken to be still there until their heartbeat is this late.
const RESTART_GRACE: Duration = Duration::from_secs(3);
/// A run that has had no lease for this long is said to be waiting.
const NOTICEABLE_DELAY: Duration = Duration::from_secs(2);

pub(crate) struct Scheduler {
    runs: BTreeMap<RunId, Run>,
    roster: Roster,
    leases: Leases,
    waiters: Waiters,
    accounts: Accounts,
    random: Pcg64,
    changes: Changes,
}

impl Scheduler {
    /// `seed` decides lease tokens and audits, and must differ from every earlier scheduler's.
    pub fn new(now: Time, seed: u64, workers: Vec<WorkerRecord>) -> Self {
        let mut roster = Roster::default();
        let lost_at = now + heartbeat_among(workers.len()) + RESTART_GRACE;
        for record in workers {
            roster.insert(record, now, lost_at);
        }
        Self {
            runs: BTreeMap::new(),
            roster,
            leases: Leases::new(),
            waiters: Waiters::default(),
            accounts: Accounts::default(),
            random: Pcg64::seed_from_u64(seed),
            changes: Changes::default(),
        }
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
        self.runs.values().filter(|run| !run.is_halted()).map(|run| run.window().free().len()).sum()
    }

    pub fn leased_pairs(&self) -> usize {
        self.leases.values().map(|lease| lease.pairs.len()).sum()
    }

    /// Takes over a run. [`Self::steer`] must follow.
    pub fn load(&mut self, now: Time, mut stored: StoredRun) {
        let leases = std::mem::take(&mut stored.leases);
        let run = Run::restore(now, stored, &mut self.changes);
        self.runs.insert(run.id, run);
        for lease in leases {
            self.restore_lease(now, lease);
        }
    }

    pub fn steer(&mut self, now: Time, steering: Steering) {
        let Some(run) = self.runs.get_mut(&steering.run) else { return };
        run.steer(steering, &mut self.changes);
        self.follow_roster(now);
        // A paused run stays until its last reports are in.
        let is_draining = steering.state == State::Paused && !self.runs[&steering.run].leases().is_empty();
        if !steering.state.is_active() && !is_draining {
            self.unload(now, steering.run);
        }
    }

    pub fn unload(&mut self, now: Time, id: RunId) {
        self.end_leases_of_run(now, id);
        self.changes.runs.extend(self.runs.remove(&id).and_then(|mut run| run.take_record()));
    }

    /// Any build may join. It is given the runs whose needs its offer meets, and otherwise waits.
    pub fn enrol(&mut self, now: Time, offer: Offer) -> Result<JoinReply, Rejection> {
        validate::offer(&offer)?;
        self.roster.enrol(now, offer)?;
        Ok(JoinReply { heartbeat_ms: heartbeat_among(self.roster.len()).as_millis() as u32 })
    }

    /// Acts on the passing of time. A few calls a second are enough.
    pub fn tick(&mut self, now: Time) {
        self.roster.expire(now);
        self.expire_leases(now);
        for run in self.runs.values_mut() {
            let late_pairs = grant::late_pairs(now, run, &self.leases);
            run.tick(now, late_pairs, &mut self.roster);
        }
        self.follow_roster(now);
        self.accounts
            .settle(self.runs.values().map(|run| (&run.owner, run.has_pairs_to_give() && run.crew().seats() > 0)));
        self.explain_delays(now);
    }

    /// The coordinator itself has stood still for `stall`, so that nobody could be heard. No lease is to end for that.
    pub fn excuse_silence(&mut self, stall: Duration) {
        self.roster.excuse_silence(stall);
        for lease in self.leases.values_mut() {
            lease.expires_at += stall;
        }
    }

    /// Has the time and speed of every busy run stored, even if none of its long games has ended.
    pub fn refresh_records(&mut self, now: Time) {
        for run in self.runs.values_mut().filter(|run| !run.leases().is_empty()) {
            run.pass_time(now);
            run.mark_unsaved();
        }
    }

    /// Says of each run that has pairs and workers, but no lease, what it waits for.
    fn explain_delays(&mut self, now: Time) {
        let busy = self.runs.values().filter(|run| !run.leases().is_empty());
        let mut first_in_line = BTreeMap::new();
        for run in busy {
            let first = first_in_line.entry(run.owner.clone()).or_insert((run.priority(), run.id));
            *first = (run.priority(), run.id).max(*first);
        }
        for run in self.runs.values_mut().filter(|run| run.leases().is_empty()) {
            let is_delayed = run.has_pairs_to_give() && now >= run.last_granted() + NOTICEABLE_DELAY;
            let ahead = first_in_line.get(&run.owner).filter(|(priority, _)| *priority > run.priority());
            run.set_delay(match ahead {
                _ if !is_delayed => None,
                _ if self.waiters.is_anyone_preparing(run.id) => Some("building or fetching its engines".to_owned()),
                Some((_, other)) => Some(format!("waiting behind run {other}, which has a higher priority")),
                None => None,
            });
        }
    }

    /// Draws the consequences of changes in the roster. It looks at every worker, so it is done once a step.
    fn follow_roster(&mut self, now: Time) {
        loop {
            self.end_void_leases(now);
            let Some(run) = self.runs.values_mut().find(|run| run.crew().needs_recount(&self.roster)) else { return };
            run.follow_roster(&mut self.roster, &mut self.changes);
            let is_banned = |lease: &&LeaseId| self.roster.is_quarantined(self.leases[lease].worker);
            let banned: Vec<_> = run.leases().iter().filter(is_banned).copied().collect();
            self.end_leases(now, banned);
        }
    }

    pub fn take_changes(&mut self, now: Time) -> Changes {
        self.follow_roster(now);
        self.changes.runs.extend(self.runs.values_mut().filter_map(Run::take_record));
        self.changes.workers = self.roster.take_unsaved(now);
        std::mem::take(&mut self.changes)
    }
}

fn heartbeat_among(workers: usize) -> Duration {
    if workers < LARGE_FLEET { HEARTBEAT } else { SLOW_HEARTBEAT }
}
