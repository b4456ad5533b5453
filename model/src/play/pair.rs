//! The unit of work.

use super::MatchupId;

/// Two games from one opening: the first player has White, then Black.
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    /// Its place in its run, from 0.
    pub number: u64,
    pub matchup: MatchupId,
    pub opening: Opening,
    /// For each player, a number for each of [`Matchup::tuned`](super::Matchup::tuned).
    pub values: [Vec<f64>; 2],
    /// The games are to be reported move by move.
    pub keep_moves: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Opening {
    Fen(String),
    /// The worker generates it, since that takes a little search.
    Generated {
        seed: u64,
        index: u64,
    },
}

impl Pair {
    /// A pair of a run's first matchup, with no tuned values, whose moves are not kept.
    pub fn new(number: u64, opening: Opening) -> Self {
        Self { number, matchup: MatchupId::FIRST, opening, values: Default::default(), keep_moves: false }
    }
}
