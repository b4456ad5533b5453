//! One pool: who is still in it, and the plays that wait for their cycle to be whole.

use std::collections::BTreeMap;

use opposition_model::{MatchupId, Parts};

use crate::scheduler::ids::RunId;
use crate::scheduler::play::Play;

/// A pool is given up when over a quarter of its cycles are dropped, and at least this many.
const FEWEST_DROPPED_CYCLES: u64 = 8;

pub(crate) struct Pool {
    /// By the place of their changes. One that has left is still in the builds.
    places: Vec<Option<RunId>>,
    matchups: usize,
    /// Counted, by the number of their pair.
    plays: BTreeMap<u64, Play>,
    /// Those that are whole.
    cycles: u64,
    dropped_cycles: u64,
    /// The end of the last cycle of which a pair has been handed out.
    begun_until: u64,
    /// It only completes the cycles that it has begun.
    pub is_retiring: bool,
    /// Of both players of each matchup, as first reported. Empty if the engine's bench varies.
    benches: Vec<Option<Vec<Option<u64>>>>,
}

/// One play of each matchup, in their order.
pub(crate) struct Cycle(pub Vec<Play>);

impl Pool {
    pub(in crate::scheduler) fn new(members: &[RunId], parts: &Parts, has_steady_benches: bool) -> Self {
        let matchups = parts.matchups();
        Self {
            places: members.iter().copied().map(Some).collect(),
            matchups,
            plays: BTreeMap::new(),
            cycles: 0,
            dropped_cycles: 0,
            begun_until: 0,
            is_retiring: false,
            benches: vec![None; if has_steady_benches { matchups } else { 0 }],
        }
    }

    /// Each with the place of its change.
    pub(in crate::scheduler) fn places(&self) -> impl Iterator<Item = (usize, RunId)> {
        self.places.iter().enumerate().filter_map(|(place, member)| Some((place, (*member)?)))
    }

    pub(in crate::scheduler) fn members(&self) -> impl Iterator<Item = RunId> {
        self.places.iter().flatten().copied()
    }

    pub(in crate::scheduler) fn size(&self) -> usize {
        self.members().count()
    }

    pub(in crate::scheduler) fn remove(&mut self, run: RunId) {
        for place in &mut self.places {
            place.take_if(|member| *member == run);
        }
    }

    pub(in crate::scheduler) fn note_handed_out(&mut self, pair: u64) {
        self.begun_until = self.begun_until.max((pair + 1).next_multiple_of(self.matchups as u64));
    }

    pub(in crate::scheduler) fn begun_until(&self) -> u64 {
        self.begun_until
    }

    /// Whether all its matchups have been built and played.
    pub(in crate::scheduler) fn is_proven(&self) -> bool {
        self.cycles > 0
    }

    /// Returns whether they are the same as other workers have found.
    pub(in crate::scheduler) fn note_benches(&mut self, matchup: MatchupId, benches: Vec<Option<u64>>) -> bool {
        let Some(known) = self.benches.get_mut(matchup.0) else { return true };
        let known = known.get_or_insert_with(|| benches.clone());
        known.iter().zip(benches).all(|(known, bench)| known.zip(bench).is_none_or(|(known, bench)| known == bench))
    }

    pub(in crate::scheduler) fn add(&mut self, play: Play) {
        self.plays.insert(play.result.number, play);
    }

    /// Cycles are taken in their order, so that those with short games do not come first.
    pub(in crate::scheduler) fn take_cycle(&mut self) -> Option<Cycle> {
        let end = (self.cycles + 1) * self.matchups as u64;
        if self.plays.range(..end).count() < self.matchups {
            return None;
        }
        self.cycles += 1;
        Some(Cycle((0..self.matchups).filter_map(|_| self.plays.pop_first()).map(|(_, play)| play).collect()))
    }

    /// Returns whether it drops too many to go on.
    pub(in crate::scheduler) fn note_dropped_cycle(&mut self) -> bool {
        self.dropped_cycles += 1;
        self.dropped_cycles >= FEWEST_DROPPED_CYCLES && 4 * self.dropped_cycles > self.cycles
    }
}

impl Cycle {
    /// The plays with the side of the change at this place as the first player.
    pub(in crate::scheduler) fn seen_from(&self, place: usize) -> Vec<Play> {
        let mut plays = self.0.clone();
        for (_, play) in
            plays.iter_mut().enumerate().filter(|(matchup, _)| Parts::side(MatchupId(*matchup), place) == 1)
        {
            play.result.games.reverse();
            play.result.games.iter_mut().for_each(|game| game.score = 2 - game.score);
        }
        plays
    }
}
