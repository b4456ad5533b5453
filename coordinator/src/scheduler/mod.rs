//! Hands out pairs and takes in results. It has no socket, database or clock: it is told the time, and what it
//! decides piles up as [`Changes`].
//!
//! One step goes like this:
//!
//! 1. Now and then, [`Scheduler::load`] and [`Scheduler::steer`] the runs as commands have left them in the store.
//! 2. Pass on the workers' calls: `join`, `ask_for_work`, `report`, `heartbeat` and `release`. Keep their answers.
//! 3. A few times a second, [`Scheduler::tick`]. It comes after the calls, so that no waiting heartbeat is too late.
//! 4. [`Scheduler::answer_waiters`], and keep those answers too.
//! 5. Commit [`Scheduler::take_changes`].
//! 6. Only then send the answers. If the commit fails, drop them and the scheduler, and load a new one.

mod accounts;
mod audit;
mod breakdowns;
mod calls;
mod changes;
mod eligibility;
mod grant;
mod ids;
mod lease;
mod pace;
mod packed_pair;
mod planner;
mod play;
mod pools;
mod refusals;
mod rejection;
mod run;
mod sharing;
pub mod simulation;
mod stall;
mod state;
mod stored;
mod tally;
#[cfg(test)]
pub(crate) mod tests;
mod waiters;
mod window;
mod workers;

use std::collections::BTreeMap;
use std::time::Duration;

use accounts::Accounts;
pub(crate) use changes::{Changes, LeaseRecord, LogRecord, PoolChange, RunRecord};
pub(crate) use ids::{LeaseId, RunId, Time, WorkerId};
use lease::{Leases, heartbeat_among};
use opposition_model::status::{State, Waiting};
pub(crate) use packed_pair::PackedPair;
pub(crate) use play::{Counted, FaultyPlay, PairFaults, Play};
use pools::Pools;
use rand::SeedableRng;
use rand_pcg::Pcg64;
pub(crate) use rejection::Rejection;
use run::LoadedRun;
pub(crate) use state::Scheduler;
pub(crate) use stored::{Steering, StoredPlan, StoredRun};
pub(crate) use tally::{Share, StoredTally};
pub(crate) use waiters::Ticket;
use waiters::Waiters;
use workers::Workers;
pub(crate) use workers::{WorkerRecord, WorkerState};

/// The workers of the previous leader are taken to be still there until their heartbeat is this late.
const RESTART_GRACE: Duration = Duration::from_secs(3);
/// A run that has had no lease for this long is said to be waiting.
const NOTICEABLE_DELAY: Duration = Duration::from_secs(2);

impl Scheduler {
    /// `seed` decides lease tokens and audits, and must differ from every earlier scheduler's.
    pub(crate) fn new(now: Time, seed: u64, records: Vec<WorkerRecord>) -> Self {
        let mut workers = Workers::default();
        let lost_at = now + heartbeat_among(records.len()) + RESTART_GRACE;
        for record in records {
            workers.insert(record, now, lost_at);
        }
        Self {
            runs: BTreeMap::new(),
            pools: Pools::default(),
            workers,
            leases: Leases::new(),
            waiters: Waiters::default(),
            accounts: Accounts::default(),
            random: Pcg64::seed_from_u64(seed),
            changes: Changes::default(),
        }
    }

    pub(crate) fn run_ids(&self) -> impl Iterator<Item = RunId> {
        self.runs.keys().copied().filter(|run| !run.is_pool())
    }

    pub(crate) fn has_run(&self, run: RunId) -> bool {
        self.runs.contains_key(&run)
    }

    pub(crate) fn active_workers(&self) -> usize {
        self.workers.active().count()
    }

    /// Pairs that wait for a worker.
    pub(crate) fn free_pairs(&self) -> usize {
        self.runs
            .values()
            .filter(|run| !run.is_halted() && !run.id.is_pool())
            .map(|run| run.window().free().len())
            .sum()
    }

    pub(crate) fn leased_pairs(&self) -> usize {
        self.leases.values().map(|lease| lease.pairs.len()).sum()
    }

    /// Takes over a run. [`Self::steer`] must follow.
    pub(crate) fn load(&mut self, now: Time, mut stored: StoredRun) {
        let leases = std::mem::take(&mut stored.leases);
        let mut run = LoadedRun::restore(now, stored, &mut self.changes);
        self.pools.admit(now, &mut run);
        self.runs.insert(run.id, run);
        for lease in leases {
            self.restore_lease(now, lease);
        }
    }

    pub(crate) fn steer(&mut self, now: Time, steering: Steering) {
        let Some(run) = self.runs.get_mut(&steering.run) else { return };
        run.steer(steering, &mut self.changes);
        self.follow_workers(now);
        // A paused run stays until its last reports are in.
        let is_draining = steering.state == State::Paused && !self.runs[&steering.run].leases().is_empty();
        if !steering.state.is_active() && !is_draining {
            self.unload(now, steering.run);
        }
    }

    pub(crate) fn unload(&mut self, now: Time, id: RunId) {
        self.leave_pools(now, id);
        self.pools.dismiss(now, id);
        self.end_leases(now, self.runs.get(&id).map(|run| run.leases().clone()).unwrap_or_default());
        self.changes.runs.extend(self.runs.remove(&id).and_then(|mut run| run.take_record()));
    }

    /// Acts on the passing of time. A few calls a second are enough.
    pub(crate) fn tick(&mut self, now: Time) {
        self.workers.expire(now);
        self.expire_leases(now);
        for run in self.runs.values_mut() {
            let late_pairs = grant::late_pairs(now, run, &self.leases);
            run.tick(now, late_pairs, &mut self.workers);
        }
        self.follow_members(now);
        self.follow_workers(now);
        let runs = self.runs.values().filter(|run| !run.id.is_pool());
        self.accounts.settle(runs.map(|run| (&run.owner, run.has_pairs_to_give() && run.eligibility().seats() > 0)));
        self.explain_delays(now);
    }

    /// The coordinator itself has stood still for `stall`, so that nobody could be heard. No lease is to end for that.
    pub(crate) fn excuse_silence(&mut self, stall: Duration) {
        self.workers.excuse_silence(stall);
        for lease in self.leases.values_mut() {
            lease.expires_at += stall;
        }
    }

    /// Has the time and speed of every busy run stored, even if none of its long games has ended.
    pub(crate) fn refresh_records(&mut self, now: Time) {
        for run in self.runs.values_mut().filter(|run| run.is_busy()) {
            run.pass_time(now);
            run.ask_for_record();
        }
    }

    /// Says of each run that has pairs and workers, but no lease, what it waits for.
    fn explain_delays(&mut self, now: Time) {
        let busy = self.runs.values().filter(|run| run.is_busy() && !run.id.is_pool());
        let mut first_in_line = BTreeMap::new();
        for run in busy {
            let first = first_in_line.entry(run.owner.clone()).or_insert((run.priority, run.id));
            *first = (run.priority, run.id).max(*first);
        }
        let delay_of = |run: &LoadedRun| {
            let ahead = first_in_line.get(&run.owner).filter(|(priority, _)| *priority > run.priority);
            let behind = ahead.map(|(_, other)| Waiting::Behind { run: other.0 });
            let mut with_pools = self.pools.of_member(run.id).map(|(pool, _)| &self.runs[&pool]).chain([run]);
            let preparation = with_pools.find_map(|run| run.eligibility().preparation(&self.workers));
            let gives_way = !first_in_line.is_empty() && self.pools.may_share(run.id) && self.pools.is_ahead(run.id);
            preparation.or(behind).or(gives_way.then_some(Waiting::ForCompany))
        };
        let is_delayed =
            |run: &LoadedRun| !run.is_busy() && run.has_pairs_to_give() && now >= run.last_granted() + NOTICEABLE_DELAY;
        let delays: Vec<_> = self.runs.values().map(|run| is_delayed(run).then(|| delay_of(run)).flatten()).collect();
        for (run, delay) in self.runs.values_mut().zip(delays) {
            run.delay = delay;
        }
    }

    /// Draws the consequences of changes among the workers. It looks at every worker, so it is done once a step.
    fn follow_workers(&mut self, now: Time) {
        loop {
            self.end_void_leases(now);
            let Some(run) = self.runs.values_mut().find(|run| run.eligibility().needs_recount(&self.workers)) else {
                return;
            };
            run.follow_workers(&mut self.workers, &mut self.changes);
            let is_banned = |lease: &&LeaseId| self.workers.is_quarantined(self.leases[lease].worker);
            let banned: Vec<_> = run.leases().iter().filter(is_banned).copied().collect();
            self.end_leases(now, banned);
        }
    }

    pub(crate) fn take_changes(&mut self, now: Time) -> Changes {
        self.follow_workers(now);
        self.share_out(now);
        self.end_void_leases(now);
        self.changes
            .runs
            .extend(self.runs.values_mut().filter(|run| !run.id.is_pool()).filter_map(LoadedRun::take_record));
        self.changes.forget_pools();
        self.changes.workers = self.workers.take_unsaved(now);
        std::mem::take(&mut self.changes)
    }
}
