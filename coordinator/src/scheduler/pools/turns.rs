//! Decides what a member does with its turn at the workers. It has as many turns as it would without pools.
//!
//! One that is ahead of what it is owed gives its turn to whatever serves the most tests for its cost. So stages gather
//! until their pool is worth playing. One that is behind plays, in its fullest pool or alone.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::state::Pools;
use crate::scheduler::ids::{RunId, Time};
use crate::scheduler::run::LoadedRun;
use crate::scheduler::workers::Worker;

/// A member is owed this much of the games that its turns are worth, so no test takes twice as long as without pools.
const OWED_SHARE: f64 = 0.65;
/// A build keeps a worker of so few cores busy, so games alone would only delay it.
const SMALL_WORKER: u32 = 4;
const PATIENCE_WITH_BUILDS: Duration = Duration::from_secs(600);

/// What one worker could play now for each member.
pub(in crate::scheduler) struct Uses<'a> {
    pools: &'a Pools,
    /// Its pools, the fullest first, and then the member itself. One that must play alone has no entry.
    own: BTreeMap<RunId, Vec<&'a LoadedRun>>,
    /// Those members with the first of their uses, the most worthwhile first.
    best: Vec<(&'a LoadedRun, &'a LoadedRun)>,
}

impl<'a> Uses<'a> {
    /// The runs and pools on which a turn of `run` may be spent, the best first.
    pub(in crate::scheduler) fn of(&self, run: &'a LoadedRun) -> Vec<&'a LoadedRun> {
        let Some(own) = self.own.get(&run.id).filter(|_| !self.pools.needs_trial_games(run)) else { return vec![run] };
        let of_peers = self.best.iter().filter(|(peer, _)| peer.owner == run.owner && peer.priority >= run.priority);
        // Among tests that are all alone, each keeps its turn.
        let is_no_better = |used: &LoadedRun| {
            !used.id.is_pool() && !self.pools.needs_trial_games(used) && used.definition.limit == run.definition.limit
        };
        let better = of_peers.map(|&(_, used)| used).take_while(|used| !is_no_better(used));
        better.take_while(|_| self.pools.is_ahead(run.id)).chain(own.iter().copied()).collect()
    }
}

impl Pools {
    /// `playable` are the runs and pools that the worker can play now.
    pub(in crate::scheduler) fn uses<'a>(
        &'a self,
        now: Time,
        runs: &'a BTreeMap<RunId, LoadedRun>,
        worker: &Worker,
        playable: &[&'a LoadedRun],
    ) -> Uses<'a> {
        let shares = |run: &&&LoadedRun| self.members.contains_key(&run.id) && !plays_alone(run);
        let mut own: BTreeMap<_, _> = playable.iter().filter(shares).map(|&run| (run.id, vec![run])).collect();

        let is_being_built = |id: &&RunId| {
            let pool = &runs[id];
            worker.is_preparing(pool.id)
                && pool.eligibility().includes(worker)
                && now < pool.last_granted() + PATIENCE_WITH_BUILDS
        };
        let being_built: Vec<&RunId> = self.open.keys().filter(is_being_built).collect();
        if worker.offer().threads <= SMALL_WORKER {
            for member in being_built.iter().flat_map(|id| self.open[id].members()) {
                own.entry(member).and_modify(Vec::clear);
            }
        }
        // It builds one pool at a time. Otherwise it would begin the next best whenever it had to wait for the best.
        let mut pools: Vec<_> = playable.iter().filter_map(|&run| Some((run, self.open.get(&run.id)?))).collect();
        pools.retain(|(_, pool)| pool.is_proven() || being_built.is_empty());
        pools.sort_by_cached_key(|(run, pool)| (pool.is_retiring, pool.size(), pool.is_proven(), Reverse(run.id)));
        for (run, pool) in pools {
            for member in pool.members() {
                own.entry(member).and_modify(|uses| uses.insert(0, run));
            }
        }

        let firsts = own.iter().filter_map(|(id, uses)| Some((&runs[id], *uses.first()?)));
        let mut best: Vec<_> =
            firsts.filter(|(run, _)| self.may_share(run.id) || self.needs_trial_games(run)).collect();
        // Of equal pools it is always the same one, so that the others need not be built.
        let rank = |used: &LoadedRun| self.open.get(&used.id).map(|pool| (!pool.is_proven(), used.id));
        best.sort_by_cached_key(|(_, used)| (Reverse(self.worth(used, playable).to_bits()), rank(used)));
        Uses { pools: self, own, best }
    }

    /// The tests that it serves, over the root of its cost: dear stages should fill their pools further than cheap ones,
    /// but not until they fill the whole queue.
    fn worth(&self, run: &LoadedRun, playable: &[&LoadedRun]) -> f64 {
        let pool = self.open.get(&run.id);
        // A test rides along once its trial ends, and the last pairs of a retiring pool complete many that are played.
        if self.needs_trial_games(run) || pool.is_some_and(|pool| pool.is_retiring) {
            return f64::INFINITY;
        }
        // Measured times never quite agree, so one run's stands for all at its limit.
        let is_alike = |other: &&&LoadedRun| {
            other.definition.limit == run.definition.limit && other.cores_per_game() == run.cores_per_game()
        };
        let time = playable.iter().find(is_alike).unwrap_or(&run).core_seconds_of_a_pair();
        pool.map_or(1, |pool| pool.size()) as f64 / time.sqrt()
    }

    fn needs_trial_games(&self, run: &LoadedRun) -> bool {
        self.members.get(&run.id).is_some_and(|member| run.pairs_begun() < member.trial_pairs)
    }

    /// Whether it would give its turn away.
    pub(in crate::scheduler) fn is_ahead(&self, run: RunId) -> bool {
        self.members.get(&run).is_some_and(|member| member.credit > 0.0)
    }

    /// A turn of the run has taken so long, whatever was played in it.
    pub(in crate::scheduler) fn note_turn(&mut self, run: RunId, core_seconds: f64) {
        self.note_games(run, -OWED_SHARE * core_seconds);
    }

    /// Games that took so long count for the run.
    pub(in crate::scheduler) fn note_games(&mut self, run: RunId, core_seconds: f64) {
        self.members.entry(run).and_modify(|member| member.credit += core_seconds);
    }
}

fn plays_alone(run: &LoadedRun) -> bool {
    run.standing.as_ref().is_none_or(|standing| standing.alone.is_some())
}
