//! What is asked of the caller, and why an answer may be refused.

use std::ops::Range;

/// Two players that are to meet in a pair of games, as values in the parameters' own units.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// Pairs are numbered from 0.
    pub pair: u64,
    pub first: Vec<f64>,
    pub second: Vec<f64>,
}

/// A result that was refused. The tuner is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TellError {
    #[error("pair {pair} has not been asked")]
    NotAsked { pair: u64 },
    #[error("pair {pair} was told out of order; pair {expected} is next")]
    OutOfOrder { pair: u64, expected: u64 },
    #[error("a pair scores 0 to 4 half-points, not {score}")]
    Score { score: u8 },
}

impl TellError {
    /// Accepts only a possible score for the oldest of the pairs `in_flight`.
    pub(crate) fn check(pair: u64, score: u8, in_flight: Range<u64>) -> Result<(), Self> {
        if pair >= in_flight.end {
            return Err(Self::NotAsked { pair });
        }
        if pair != in_flight.start {
            return Err(Self::OutOfOrder { pair, expected: in_flight.start });
        }
        if score > 4 {
            return Err(Self::Score { score });
        }
        Ok(())
    }
}
