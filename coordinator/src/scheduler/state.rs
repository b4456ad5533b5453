//! All that the scheduler holds in memory, and the opening and ending of a lease, which touches every part of it.

use std::collections::BTreeMap;

use rand_pcg::Pcg64;

use super::accounts::Accounts;
use super::changes::{Changes, LeaseRecord};
use super::ids::{LeaseId, RunId, Time};
use super::lease::{LEASE_LIFE, Lease, Leases};
use super::pools::Pools;
use super::run::LoadedRun;
use super::waiters::Waiters;
use super::workers::Workers;

pub(crate) struct Scheduler {
    /// Each open pool is among them.
    pub(super) runs: BTreeMap<RunId, LoadedRun>,
    pub(super) pools: Pools,
    pub(super) workers: Workers,
    pub(super) leases: Leases,
    pub(super) waiters: Waiters,
    pub(super) accounts: Accounts,
    pub(super) random: Pcg64,
    pub(super) changes: Changes,
}

impl Scheduler {
    /// A stored lease still lists the pairs that have been reported under it.
    pub(super) fn restore_lease(&mut self, now: Time, mut record: LeaseRecord) {
        let window = self.runs[&record.run].window();
        record.pairs.retain(|&number| window.get(number).is_some_and(|pair| !pair.was_played_by(record.worker)));
        if record.pairs.is_empty() || self.workers.get(record.worker).is_none() {
            self.changes.ended.push(record.id);
        } else {
            self.open_lease(now, &record, record.run, now);
        }
    }

    pub(super) fn open_lease(&mut self, now: Time, record: &LeaseRecord, turn_of: RunId, arrives_by: Time) {
        self.runs.entry(turn_of).and_modify(|run| run.turns.begin(now));
        if let (Some(pool), Some(&last)) = (self.pools.open.get_mut(&record.run), record.pairs.last()) {
            pool.note_handed_out(last);
        }
        let run = self.runs.get_mut(&record.run).expect("leases are opened for loaded runs");
        let worker = self.workers.get_mut(record.worker).expect("leases are opened for known workers");
        run.open_lease(now, record.id, &record.pairs);
        worker.leases.insert(record.id);
        worker.outstanding += record.pairs.len();
        let matchup = run.window().get(record.pairs[0]).expect("only open pairs are leased").purpose.matchup;
        let own_time = worker.pair_times.get(&(run.id, matchup)).copied();
        let expected = own_time.unwrap_or_else(|| run.expected_pair_time(matchup));
        let charge = expected.as_secs_f64() * f64::from(run.cores_per_game());
        self.accounts.charge(&run.payers, charge * record.pairs.len() as f64);
        let lease = Lease {
            run: record.run,
            turn_of,
            worker: record.worker,
            pairs: record.pairs.iter().copied().collect(),
            matchup,
            charge,
            granted_at: now,
            rounds: worker.outstanding.div_ceil(worker.seats(run.cores_per_game())),
            expires_at: now + LEASE_LIFE,
            arrives_by,
        };
        self.leases.insert(record.id, lease);
    }

    pub(super) fn expire_leases(&mut self, now: Time) {
        let expired = self.leases.iter().filter(|(_, lease)| now >= lease.expires_at);
        self.end_leases(now, expired.map(|(&id, _)| id).collect::<Vec<_>>());
    }

    /// Ends the leases of runs that have given up pairs, before those pairs' numbers are used again.
    pub(super) fn end_void_leases(&mut self, now: Time) {
        while let Some(void) = self.runs.values_mut().find_map(LoadedRun::take_void_leases) {
            self.end_leases(now, void);
        }
    }

    /// Gives the unreported pairs of these leases back to their runs.
    pub(super) fn end_leases(&mut self, now: Time, ids: impl IntoIterator<Item = LeaseId>) {
        for id in ids {
            let Some(lease) = self.leases.remove(&id) else { continue };
            self.changes.ended.push(id);
            self.runs.entry(lease.turn_of).and_modify(|run| run.turns.end());
            if let Some(worker) = self.workers.get_mut(lease.worker) {
                worker.leases.remove(&id);
                worker.outstanding -= lease.pairs.len();
            }
            let run = self.runs.get_mut(&lease.run).expect("a lease ends with its run");
            self.accounts.charge(&run.payers, -lease.charge * lease.pairs.len() as f64);
            run.close_lease(now, id, lease.pairs, &mut self.workers, &mut self.changes);
        }
    }
}
