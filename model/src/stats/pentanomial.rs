//! The results of a match, and the Elo that they imply.

use std::f64::consts::{LN_10, SQRT_2};

use serde::{Deserialize, Serialize};

/// The share of the points for each outcome of a pair.
pub(super) const SCORES: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];
/// Normalised Elo for a mean score one standard deviation of a pair above a half.
pub(super) const NELO_PER_DEVIATION: f64 = 800.0 / (SQRT_2 * LN_10);
/// Half a 95% interval, in standard errors.
pub const Z_95: f64 = 1.959_963_984_540_054;
/// Stands in for a count of zero, so that no outcome is impossible.
const EMPTY_COUNT: f64 = 0.001;

/// The numbers of pairs in which a player took 0, ½, 1, 1½ and 2 points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pentanomial(pub [u64; 5]);

/// A player's strength over its opponent, taking the number of pairs as fixed beforehand. Always finite.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub elo: f64,
    /// Half the width of the 95% interval.
    pub elo_error: f64,
    /// Normalised Elo.
    pub nelo: f64,
    /// The likelihood of superiority, from 0 to 1.
    pub los: f64,
}

impl Pentanomial {
    /// Counts a pair in which the player took `score` half-points.
    ///
    /// # Panics
    /// If `score` is more than 4.
    pub fn add(&mut self, score: u8) {
        self.0[usize::from(score)] += 1;
    }

    pub fn pairs(&self) -> u64 {
        self.0.into_iter().fold(0, u64::saturating_add)
    }

    /// ```
    /// let estimate = opposition_model::stats::Pentanomial([60, 480, 1000, 580, 80]).estimate();
    /// assert_eq!(format!("{:.1} ± {:.1}", estimate.elo, estimate.elo_error), "11.1 ± 6.2");
    /// ```
    pub fn estimate(&self) -> Estimate {
        let (pairs, shares) = self.distribution();
        let (mean, deviation) = mean_and_deviation(&shares);
        let error = deviation / pairs.sqrt();
        Estimate {
            elo: elo(mean),
            elo_error: (elo(mean + Z_95 * error) - elo(mean - Z_95 * error)) / 2.0,
            nelo: NELO_PER_DEVIATION * (mean - 0.5) / deviation,
            los: libm::erfc((0.5 - mean) / (error * SQRT_2)) / 2.0,
        }
    }

    /// The number of pairs and the share of each outcome, none of which is zero.
    pub(super) fn distribution(&self) -> (f64, [f64; 5]) {
        let counts = self.0.map(|count| (count as f64).max(EMPTY_COUNT));
        let pairs: f64 = counts.iter().sum();
        (pairs, counts.map(|count| count / pairs))
    }
}

/// The standard error of a normalised Elo after so many pairs.
pub fn nelo_deviation(pairs: f64) -> f64 {
    NELO_PER_DEVIATION / pairs.sqrt()
}

pub(super) fn mean_and_deviation(shares: &[f64; 5]) -> (f64, f64) {
    let outcomes = || shares.iter().zip(SCORES);
    let mean: f64 = outcomes().map(|(share, score)| share * score).sum();
    let variance: f64 = outcomes().map(|(share, score)| share * (score - mean) * (score - mean)).sum();
    (mean, variance.sqrt())
}

pub(super) fn elo(score: f64) -> f64 {
    let score = score.clamp(0.001, 0.999);
    400.0 * libm::log10(score / (1.0 - score))
}
