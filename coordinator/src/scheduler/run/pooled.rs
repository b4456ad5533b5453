//! A run as a pool, and as a member of one.

use std::sync::Arc;

use opposition_model::stats::Pentanomial;
use opposition_model::status::Faults;
use opposition_model::{MatchupId, Opening, Pair, Run};

use super::LoadedRun;
use crate::scheduler::changes::Changes;
use crate::scheduler::eligibility::Eligibility;
use crate::scheduler::ids::{RunId, Time};
use crate::scheduler::packed_pair::PackedPair;
use crate::scheduler::play::{Counted, Play};
use crate::scheduler::stall::Stall;
use crate::scheduler::stored::StoredRun;

impl LoadedRun {
    /// The run of a new pool. It takes its book from the `newest` of its members.
    pub(in crate::scheduler) fn of_pool(
        now: Time,
        id: RunId,
        definition: Arc<Run>,
        newest: &Self,
        members: &[&Self],
    ) -> Self {
        let stored = StoredRun::new(id, Arc::clone(&definition), newest.planner.book());
        let mut pool = Self::restore(now, stored, &mut Changes::default());
        pool.payers = members.iter().map(|member| member.owner.clone()).collect();
        // A worker that has asked for some runs by name is to run no other author's code.
        let may_be_asked_for = members.iter().filter(|_| pool.payers.iter().all(|owner| *owner == newest.owner));
        let numbers = may_be_asked_for.flat_map(|member| member.eligibility.numbers()).copied().collect();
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

    /// Counts the plays of a pool in place of its own next pairs, as far as it wants any.
    pub(in crate::scheduler) fn take_shared(
        &mut self,
        pool: RunId,
        plays: impl Iterator<Item = Play>,
        changes: &mut Changes,
    ) {
        for mut play in plays {
            let next = self.window.free().iter().copied().find(|&number| self.planner.wants(number));
            let Some(mut pair) = next.and_then(|number| self.window.take(number)) else { break };
            let shared = Some((pool, std::mem::replace(&mut play.result.number, pair.work.number)));
            if play.result.has_fault() {
                pair.work = PackedPair::new(Pair::new(pair.work.number, Opening::Fen(play.result.opening.clone())));
            }
            self.note_faults(&pair, &play, play.forfeits().collect(), changes);
            self.planner.add_score(pair.work.number, pair.purpose, (&play.result).into());
            self.tally.count_shared(&play);
            // Its moves are not those of this run's players.
            changes.counted.push(Counted { run: self.id, purpose: pair.purpose, keeps_moves: false, play, shared });
        }
        self.stall = Stall::default();
        self.advance(changes);
    }
}
