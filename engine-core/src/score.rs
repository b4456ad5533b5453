//! The scale that evaluations, tablebase results and mates share.

use std::{fmt, ops::Neg};

/// The longest line that the search follows.
pub(crate) const MAX_PLY: usize = 128;

/// The score for giving mate now; each ply of delay takes one off.
pub(crate) const MATE: i32 = 32_000;
pub(crate) const INFINITE: i32 = MATE + 1;
/// Scores from here up are mates.
pub(crate) const MATE_BOUND: i32 = MATE - 2 * MAX_PLY as i32;
/// The score for reaching a position that the tablebases call won; each ply of delay takes one off.
pub(crate) const TABLEBASE_WIN: i32 = MATE_BOUND - 1;
/// No static evaluation exceeds this, and every proven result does.
pub(crate) const MAX_EVAL: i32 = TABLEBASE_WIN - 2 * MAX_PLY as i32;

/// Whether a score is a proven win or loss, not an estimate.
#[inline]
pub(crate) fn is_decisive(score: i32) -> bool {
    score.abs() > MAX_EVAL
}

/// The value of a position for the side to move. Greater is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Score(pub(crate) i32);

impl Score {
    /// `None` for a mate.
    pub fn centipawns(self) -> Option<i32> {
        (self.0.abs() < MATE_BOUND).then_some(self.0)
    }

    /// Moves until mate: positive if the side to move gives it, negative if it suffers it, and 0 if it is mated now.
    pub fn mate_in(self) -> Option<i32> {
        let plies = MATE - self.0.abs();
        (self.0.abs() >= MATE_BOUND).then_some(self.0.signum() * ((plies + 1) / 2))
    }
}

impl Neg for Score {
    type Output = Score;

    fn neg(self) -> Score {
        Score(-self.0)
    }
}

/// As in UCI: `cp 31` or `mate -2`.
impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.mate_in() {
            Some(moves) => write!(f, "mate {moves}"),
            None => write!(f, "cp {}", self.0),
        }
    }
}
