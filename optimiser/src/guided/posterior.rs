//! What the history says of each parameter's best value and curvature.
//!
//! The logarithm of a curvature has a normal prior, and a best value has a heavy-tailed one around its anchor. Both
//! priors are learnt from all parameters together: that is what keeps a well-tuned engine's values where they are.

use std::array;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::axis::Axis;
use super::history::{History, Parabola, Sums};

/// Curvatures are tried on a logarithmic grid, from a hundredth of an Elo to thousands at the interval's ends.
const CURVATURES: usize = 29;
const LEAST_LOG_CURVATURE: f64 = -8.0;
const LOG_CURVATURE_STEP: f64 = 0.5;
pub(super) const LOG_CURVATURES: RangeInclusive<f64> =
    LEAST_LOG_CURVATURE..=LEAST_LOG_CURVATURE + LOG_CURVATURE_STEP * (CURVATURES - 1) as f64;
/// The standard deviation of the logarithms of the curvatures.
pub(super) const UNEVENNESS: f64 = 1.6;
/// The sum of all curvatures that is expected before any game, and the deviation of its logarithm.
const USUAL_TOTAL_CURVATURE: f64 = 20.0;
const TOTAL_CURVATURE_DOUBT: f64 = 1.5;

/// A best value's prior is a mixture of normal distributions with these deviations.
const REACHES: [f64; 6] = [0.0125, 0.03, 0.07, 0.14, 0.28, 0.56];
/// The candidates for an engine's typical reach. Larger ones only chase the slopes that a wide frame itself causes.
const TYPICAL_REACHES: [f64; 6] = [0.0125, 0.025, 0.045, 0.07, 0.1, 0.14];
/// The deviation of the logarithm of the reach between the parameters of one engine.
const REACH_SCATTER: f64 = 0.5;
/// The typical reach that is expected before any game, and the deviation of its logarithm.
pub(super) const USUAL_REACH: f64 = 0.12;
const REACH_DOUBT: f64 = 1.0;
/// The least share of any reach, so that one bad value among many good ones is still found.
const LEAST_REACH_SHARE: f64 = 0.004;

/// Posterior means for one parameter.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Belief {
    curvature: f64,
    curvature_squared: f64,
    log_curvature: f64,
    log_curvature_squared: f64,
    curvature_by_log: f64,
    slope: f64,
    slope_squared: f64,
    slope_by_curvature: f64,
}

impl Belief {
    /// The expected strength. Its peak is the value with the least expected loss.
    pub(crate) fn parabola(&self) -> Parabola {
        Parabola { slope: self.slope, curvature: self.curvature }
    }

    /// The standard deviation of the best value, with each possibility weighed by how much it would matter.
    pub(crate) fn uncertainty(&self) -> f64 {
        self.slope_variance(self.parabola().peak()).sqrt() / (2.0 * self.curvature)
    }

    /// The variance of the slope at `z`.
    pub(crate) fn slope_variance(&self, z: f64) -> f64 {
        let mean = self.slope - 2.0 * self.curvature * z;
        let square = self.slope_squared - 4.0 * z * self.slope_by_curvature + 4.0 * z * z * self.curvature_squared;
        (square - mean * mean).max(0.0)
    }

    pub(crate) fn expected_loss_at_anchor(&self) -> f64 {
        self.slope_squared / (4.0 * self.curvature)
    }

    /// The best value. Its deviation leaves out the doubt about the curvature, which `log_curvature` has.
    pub(crate) fn best(&self) -> Normal {
        let mean = self.parabola().peak();
        Normal { mean, deviation: (self.slope_variance(mean) / (4.0 * self.curvature_squared)).sqrt() }
    }

    pub(crate) fn log_curvature(&self) -> Normal {
        let variance = self.log_curvature_squared - self.log_curvature * self.log_curvature;
        Normal { mean: self.log_curvature, deviation: variance.max(0.0).sqrt() }
    }

    /// The mean of `slope · u + curvature · v`, and the mean of its square.
    pub(crate) fn moments(&self, u: f64, v: f64) -> (f64, f64) {
        let square =
            u * u * self.slope_squared + 2.0 * u * v * self.slope_by_curvature + v * v * self.curvature_squared;
        (self.slope * u + self.curvature * v, square)
    }

    pub(crate) fn curvature_variance(&self) -> f64 {
        (self.curvature_squared - self.curvature * self.curvature).max(0.0)
    }

    /// A known curvature, and a best value that is normal given it.
    fn given(log_curvature: f64, curvature: f64, best: f64, variance: f64) -> Self {
        let best_squared = best * best + variance;
        Self {
            curvature,
            curvature_squared: curvature * curvature,
            log_curvature,
            log_curvature_squared: log_curvature * log_curvature,
            curvature_by_log: curvature * log_curvature,
            slope: 2.0 * curvature * best,
            slope_squared: 4.0 * curvature * curvature * best_squared,
            slope_by_curvature: 2.0 * curvature * curvature * best,
        }
    }

    /// The mean of `parts`, and the sum of their weights.
    pub(crate) fn mixture(parts: impl Iterator<Item = (f64, Self)>) -> (f64, Self) {
        let (mut total, mut sum) = (0.0, Self::default());
        for (weight, part) in parts {
            total += weight;
            sum.add(weight, &part);
        }
        let mut mean = Self::default();
        mean.add(1.0 / total.max(f64::MIN_POSITIVE), &sum);
        (total, mean)
    }

    fn add(&mut self, weight: f64, other: &Self) {
        self.curvature += weight * other.curvature;
        self.curvature_squared += weight * other.curvature_squared;
        self.log_curvature += weight * other.log_curvature;
        self.log_curvature_squared += weight * other.log_curvature_squared;
        self.curvature_by_log += weight * other.curvature_by_log;
        self.slope += weight * other.slope;
        self.slope_squared += weight * other.slope_squared;
        self.slope_by_curvature += weight * other.slope_by_curvature;
    }
}

/// For each reach, its likelihood and the belief that follows from it.
pub(super) type ByReach = [(f64, Belief); REACHES.len()];
/// The share of parameters at each reach.
pub(super) type Shares = [f64; REACHES.len()];

/// A normal distribution.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Normal {
    pub mean: f64,
    pub deviation: f64,
}

impl Normal {
    /// A best value's reach is measured from here, unless a cheaper limit suggests a better place.
    pub(crate) const ANCHOR: Self = Self { mean: 0.0, deviation: 0.0 };

    /// What this belief says of another quantity, when both have the `prior` and their correlation is `likeness`.
    pub(crate) fn faded_towards(self, prior: Self, likeness: f64) -> Self {
        let kept = likeness * likeness;
        let variance = kept * self.variance() + (1.0 - kept) * prior.variance();
        Self { mean: prior.mean + likeness * (self.mean - prior.mean), deviation: variance.sqrt() }
    }

    pub(crate) fn variance(&self) -> f64 {
        self.deviation * self.deviation
    }
}

/// What is expected of the logarithms of the curvatures, before a history is read.
pub(super) struct CurvaturePrior {
    /// That of the median curvature.
    pub typical: Normal,
    /// For each parameter, how far its own lies above that.
    pub offsets: Vec<Normal>,
}

impl CurvaturePrior {
    /// The prior before any game.
    pub(crate) fn usual(axes: &[Axis]) -> Self {
        let mean = libm::log(USUAL_TOTAL_CURVATURE / axes.len() as f64) - UNEVENNESS * UNEVENNESS / 2.0;
        Self {
            typical: Normal { mean, deviation: TOTAL_CURVATURE_DOUBT },
            offsets: axes.iter().map(|axis| axis.guess.steepness).collect(),
        }
    }
}

/// The beliefs about all parameters, when the logarithm of their median curvature is `typical`.
pub(super) fn beliefs(axes: &[Axis], history: &History, typical: f64) -> Vec<Belief> {
    let grid = Grid::new();
    let trust = history.trust();
    let fit = |(axis, sums): (&Axis, &Sums)| {
        let log_curvature = Normal { mean: typical + axis.guess.steepness.mean, ..axis.guess.steepness };
        let [fit] = grid.fit(axis, &sums.scaled(trust, 1.0), log_curvature, [Normal::ANCHOR]);
        fit
    };
    let fits: Vec<ByReach> = axes.iter().zip(&history.sums).map(fit).collect();
    let shares = reach_shares(&fits);
    fits.iter().map(|fit| mix_reaches(fit, &shares).1).collect()
}

/// A better value of `typical`: one Newton step on the evidence of each parameter and of the cost of straying.
pub(super) fn refine_typical(beliefs: &[Belief], history: &History, typical: f64, prior: &CurvaturePrior) -> f64 {
    let mut information = 1.0 / prior.typical.variance();
    let mut pull = (prior.typical.mean - typical) * information;
    let (mut cost, mut cost_variance, mut cost_gradient) = (0.0, 0.0, 0.0);
    for ((belief, square), offset) in beliefs.iter().zip(&history.straying.squares).zip(&prior.offsets) {
        let variance = offset.variance();
        let remaining = belief.log_curvature_squared - belief.log_curvature * belief.log_curvature;
        pull += (belief.log_curvature - typical - offset.mean) / variance;
        information += (1.0 - remaining / variance).max(0.0) / variance;
        cost += square * belief.curvature;
        cost_variance += square * square * belief.curvature_variance();
        cost_gradient += square * (belief.curvature_by_log - belief.curvature * belief.log_curvature) / variance;
    }
    if history.straying.weight > 0.0 {
        cost_variance += history.straying.weight / history.trust();
        pull += (history.straying.cost - cost) * cost_gradient / cost_variance;
        information += cost_gradient * cost_gradient / cost_variance;
    }
    typical + (pull / information).clamp(-0.5, 0.5)
}

/// The curvatures that are tried, each after its logarithm.
pub(super) struct Grid([(f64, f64); CURVATURES]);

impl Grid {
    pub(crate) fn new() -> Self {
        Self(array::from_fn(|k| {
            let log_curvature = LEAST_LOG_CURVATURE + LOG_CURVATURE_STEP * k as f64;
            (log_curvature, libm::exp(log_curvature))
        }))
    }

    /// Fits one parameter for each of the `origins` from which its best value may be within reach. All likelihoods
    /// are on one scale.
    ///
    /// Given the curvature and the reach, the best value's posterior is normal, so only those two need a grid.
    pub(crate) fn fit<const N: usize>(
        &self,
        axis: &Axis,
        sums: &Sums,
        prior: Normal,
        origins: [Normal; N],
    ) -> [ByReach; N] {
        // A logarithm is that of the curvature over the guessed scale, so that all parameters can share one prior.
        let scale = axis.guess.scale;
        let grid = Self(self.0.map(|(log_curvature, curvature)| (log_curvature, curvature / (scale * scale))));
        let cells = origins.map(|origin| {
            let sums = sums.around(origin.mean);
            REACHES.map(|reach| {
                let reach = reach * scale;
                let prior_variance = reach * reach + axis.grain * axis.grain / 4.0 + origin.variance();
                grid.0.map(|(log_curvature, curvature)| {
                    let variance = 1.0 / (4.0 * curvature * curvature * sums.uu + 1.0 / prior_variance);
                    let pull = 2.0 * curvature * (sums.uy - curvature * sums.uv);
                    let oddness = (log_curvature - prior.mean) / prior.deviation;
                    let exponent = curvature * (sums.vy - curvature * sums.vv / 2.0)
                        + (pull * pull * variance - oddness * oddness) / 2.0;
                    Cell { exponent, best: origin.mean + pull * variance, variance, prior_variance }
                })
            })
        });
        let highest = cells.as_flattened().as_flattened().iter().fold(f64::MIN, |most, cell| cell.exponent.max(most));
        cells.map(|rows| rows.map(|row| grid.mix_curvatures(&row, highest)))
    }

    fn mix_curvatures(&self, row: &[Cell; CURVATURES], highest: f64) -> (f64, Belief) {
        let likely = row.iter().zip(&self.0).filter(|(cell, _)| cell.exponent > highest - 25.0);
        Belief::mixture(likely.map(|(cell, &(log_curvature, curvature))| {
            let likelihood = libm::exp(cell.exponent - highest) * (cell.variance / cell.prior_variance).sqrt();
            (likelihood, Belief::given(log_curvature, curvature, cell.best, cell.variance))
        }))
    }
}

/// A best value's posterior for one curvature and one reach.
struct Cell {
    exponent: f64,
    best: f64,
    variance: f64,
    prior_variance: f64,
}

/// The likelihood of a parameter's games, and the belief that follows, when the reaches have these `shares`.
pub(super) fn mix_reaches(fit: &ByReach, shares: &Shares) -> (f64, Belief) {
    Belief::mixture(fit.iter().zip(shares).map(|(&(likelihood, belief), share)| (likelihood * share, belief)))
}

/// The first part of [`mix_reaches`] alone.
fn likelihood(fit: &ByReach, shares: &Shares) -> f64 {
    fit.iter().zip(shares).map(|(part, share)| part.0 * share).sum()
}

/// For each candidate for the typical reach, the logarithm of its prior density around `usual`, and its shares.
pub(super) fn reach_candidates(usual: f64) -> [(f64, Shares); TYPICAL_REACHES.len()] {
    let log_density = |value: f64, median: f64, deviation: f64| {
        let oddness = libm::log(value / median) / deviation;
        -oddness * oddness / 2.0
    };
    TYPICAL_REACHES.map(|typical| {
        let density = REACHES.map(|reach| libm::exp(log_density(reach, typical, REACH_SCATTER)) + LEAST_REACH_SHARE);
        (log_density(typical, usual, REACH_DOUBT), normalised(density))
    })
}

/// The share of parameters at each reach, averaged over the typical reaches that explain the games.
fn reach_shares(fits: &[ByReach]) -> Shares {
    let candidates = reach_candidates(USUAL_REACH).map(|(log_prior, shares)| {
        let evidence: f64 = fits.iter().map(|fit| libm::log(likelihood(fit, &shares))).sum();
        (evidence + log_prior, shares)
    });
    let highest = candidates.iter().fold(f64::MIN, |highest, candidate| candidate.0.max(highest));
    normalised(array::from_fn(|reach| {
        candidates.iter().map(|(evidence, shares)| libm::exp(evidence - highest) * shares[reach]).sum()
    }))
}

pub(super) fn normalised<const N: usize>(weights: [f64; N]) -> [f64; N] {
    let total: f64 = weights.iter().sum();
    weights.map(|weight| weight / total)
}

/// The chances that are in proportion to the numbers with these logarithms.
pub(super) fn from_logarithms<const N: usize>(logarithms: [f64; N]) -> [f64; N] {
    let highest = logarithms.into_iter().fold(f64::MIN, f64::max);
    normalised(logarithms.map(|logarithm| libm::exp(logarithm - highest)))
}
