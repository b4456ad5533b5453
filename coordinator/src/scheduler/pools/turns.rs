//! Decides what a member does with its turn at the workers. It has as many turns as it would without pools.
//!
//! One that is ahead of what it is owed gives its turn to whatever serves the most tests for its cost. So stages
//! gather until their pool is worth playing. One that is behind plays, in its fullest pool or alone.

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

/// A worker that asks for pairs.
pub(crate) struct Turn<'a> {
    pub now: Time,
    pub runs: &'a BTreeMap<RunId, LoadedRun>,
    pub worker: &'a Worker,
    /// The runs and pools that it can play now.
    pub playable: Vec<&'a LoadedRun>,
}

impl Pools {
    /// The runs and pools on which a turn of `run` may be spent, the best first.
    pub(in crate::scheduler) fn uses_of<'a>(&self, run: &'a LoadedRun, turn: &Turn<'a>) -> Vec<&'a LoadedRun> {
        if !self.members.contains_key(&run.id) || plays_alone(run) || self.needs_trial_games(run) {
            return vec![run];
        }
        let mut uses = self.own_uses(run, turn);
        if self.is_ahead(run.id) {
            let is_peer = |other: &&&LoadedRun| {
                other.id != run.id && other.owner == run.owner && other.priority >= run.priority && !plays_alone(other)
            };
            let peers = || turn.playable.iter().filter(is_peer).copied();
            let of_peers = peers().filter(|peer| self.may_share(peer.id)).flat_map(|peer| self.own_uses(peer, turn));
            uses.extend(of_peers);
            // Of equal pools it is always the same one, so that the others need not be built.
            let rank = |used: &LoadedRun| self.open.get(&used.id).map(|pool| (!pool.is_proven(), used.id));
            uses.sort_by_cached_key(|used| (Reverse(self.worth(used, turn).to_bits()), rank(used)));
            // The sooner a trial ends, the sooner its test rides along.
            uses.splice(..0, peers().filter(|peer| self.needs_trial_games(peer)));
        }
        uses
    }

    /// Its pools, the fullest first, and then the run itself.
    fn own_uses<'a>(&self, run: &'a LoadedRun, turn: &Turn<'a>) -> Vec<&'a LoadedRun> {
        let can_play = |id: &RunId| turn.playable.iter().any(|playable| playable.id == *id);
        let mut pools: Vec<RunId> = self.of_member(run.id).map(|(id, _)| id).collect();
        let is_being_built = |id: &RunId| {
            let pool = &turn.runs[id];
            turn.worker.is_preparing(*id)
                && pool.eligibility().includes(turn.worker)
                && turn.now < pool.last_granted() + PATIENCE_WITH_BUILDS
        };
        let should_wait = turn.worker.offer().threads <= SMALL_WORKER && pools.iter().any(is_being_built);
        // It builds one pool at a time. Otherwise it would begin the next best whenever it had to wait for the best.
        let builds_some_pool = self.open.keys().any(is_being_built);
        pools.retain(|id| can_play(id) && (self.open[id].is_proven() || !builds_some_pool));
        pools.sort_by_key(|id| (!self.open[id].is_retiring, Reverse(self.open[id].size())));
        pools.iter().map(|id| &turn.runs[id]).chain((!should_wait).then_some(run)).collect()
    }

    /// The tests that it serves, over the root of its cost: dear stages should fill their pools further than cheap ones,
    /// but not until they fill the whole queue. The last pairs of a retiring pool complete many that are played.
    fn worth(&self, run: &LoadedRun, turn: &Turn) -> f64 {
        // Measured times never quite agree, so one run's stands for all at its limit.
        let is_alike = |other: &&&LoadedRun| {
            other.definition.limit == run.definition.limit && other.cores_per_game() == run.cores_per_game()
        };
        let time = turn.playable.iter().find(is_alike).unwrap_or(&run).core_seconds_of_a_pair();
        match self.open.get(&run.id) {
            Some(pool) if pool.is_retiring => f64::INFINITY,
            pool => pool.map_or(1, |pool| pool.size()) as f64 / time.sqrt(),
        }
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
