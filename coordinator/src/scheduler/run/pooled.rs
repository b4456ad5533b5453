//! A run as a pool, and as a member of one.

use std::path::Path;
use std::sync::Arc;

use opposition_model::stats::Pentanomial;
use opposition_model::status::Faults;
use opposition_model::{MatchupId, Opening, Pair, Run};

use super::LoadedRun;
use crate::plan::Plan;
use crate::scheduler::changes::Changes;
use crate::scheduler::eligibility::Eligibility;
use crate::scheduler::ids::{RunId, Time};
use crate::scheduler::packed_pair::PackedPair;
use crate::scheduler::play::{Counted, Play};
use crate::scheduler::stall::Stall;
use crate::scheduler::stored::StoredRun;

impl LoadedRun {
    /// The run of a new pool. It has the openings of the `newest` member, from beyond all that any member has played. So
    /// a second pool of the same members, as after a restart, repeats no game of the first.
    pub(in crate::scheduler) fn of_pool(
        now: Time,
        id: RunId,
        definition: Arc<Run>,
        newest: &Self,
        members: &[&Self],
    ) -> Self {
        let mut stored = StoredRun::new(id, Arc::clone(&definition));
        let played = members.iter().map(|member| member.planner.counted_pairs()).max().unwrap_or(0);
        stored.plan.checkpoint = Some(Plan::new(&definition).skipping_openings(played));
        let mut pool = Self::with_openings(now, stored, newest.planner.openings(), &mut Changes::default());
        pool.payers = members.iter().map(|member| member.owner.clone()).collect();

        // A worker that has asked for some runs by name runs no other code, unless all of it is from its user's own clone.
        let mut numbers: Vec<_> = members.iter().flat_map(|member| member.eligibility.numbers()).cloned().collect();
        let is_of_one_clone = definition.players[0].git().is_some_and(|git| Path::new(&git.url).is_absolute());
        if is_of_one_clone && pool.payers.iter().all(|owner| *owner == newest.owner) {
            numbers = vec![numbers.concat()];
        }
        pool.eligibility = Eligibility::new(id, numbers, &definition);
        pool.note_pair_time(MatchupId::FIRST, newest.expected_pair_time(MatchupId::FIRST));
        pool
    }

    /// Has a pool end with the pairs before this one. No later one has been handed out.
    pub(in crate::scheduler) fn end_before(&mut self, pair: u64) {
        self.planner.end_before(pair);
        self.window.drop_from(pair).for_each(drop);
    }

    /// Those of a match that its plan has been told.
    pub(in crate::scheduler) fn results(&self) -> Pentanomial {
        self.planner.plan().results().first().copied().unwrap_or_default()
    }

    pub(in crate::scheduler) fn faults(&self) -> Faults {
        self.tally.faults_in(..)
    }

    /// Those that are played, or being played.
    pub(in crate::scheduler) fn pairs_begun(&self) -> u64 {
        self.planner.plan().asked().saturating_sub(self.window.free().len() as u64)
    }

    pub(in crate::scheduler) fn pairs_left(&self) -> u64 {
        self.planner.plan().budget().saturating_sub(self.planner.plan().spent())
    }

    pub(in crate::scheduler) fn core_seconds_of_a_pair(&self) -> f64 {
        self.expected_pair_time(MatchupId::FIRST).as_secs_f64() * f64::from(self.cores_per_game())
    }

    pub(in crate::scheduler) fn set_sharing(&mut self, now: Time, is_sharing: bool) {
        self.pass_time(now);
        self.is_sharing = is_sharing;
        if is_sharing {
            self.leases.last_granted = now;
            self.delay = None;
        }
    }

    /// Counts a cycle of a pool in place of its own next pairs. It takes a part of one only at the end of its budget.
    pub(in crate::scheduler) fn take_shared(&mut self, pool: RunId, cycle: Vec<Play>, changes: &mut Changes) {
        let is_unplayed = |number: &u64| {
            self.planner.wants(*number) && self.window.get(*number).is_some_and(|pair| pair.breakdown.is_none())
        };
        let numbers: Vec<u64> = self.window.free().iter().copied().filter(is_unplayed).take(cycle.len()).collect();
        if numbers.len() < cycle.len() && self.pairs_left() > 2 * cycle.len() as u64 {
            return;
        }
        for (number, mut play) in numbers.into_iter().zip(cycle) {
            let mut pair = self.window.take(number).expect("it is free");
            let shared = Some((pool, std::mem::replace(&mut play.result.number, pair.work.number)));
            if play.result.has_fault() {
                pair.work = PackedPair::new(Pair::new(pair.work.number, Opening::Fen(play.result.opening.clone())));
            }
            self.note_faults(&pair, &play, play.forfeits().collect(), changes);
            self.planner.add_score(pair.work.number, pair.purpose, (&play.result).into());
            // Its faults raise no alarm, and its score is not held against its worker: both may be a neighbour's doing.
            self.tally.pace.count_games(2.0);
            // Its moves are not those of this run's players.
            changes.counted.push(Counted { run: self.id, purpose: pair.purpose, keeps_moves: false, play, shared });
        }
        self.stall = Stall::default();
        self.advance(changes);
    }
}
