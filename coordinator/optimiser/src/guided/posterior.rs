//! What the history says of each parameter's best value and curvature.
//!
//! The logarithm of a curvature has a normal prior, and a best value has a heavy-tailed one around its anchor. Both
//! priors are learnt from all parameters together: that is what keeps a well-tuned engine's values where they are.

use std::array;

use super::axis::Axis;
use super::history::{History, Parabola, Sums};

/// Curvatures are tried on a logarithmic grid, from a hundredth of an Elo to thousands at the interval's ends.
const CURVATURES: usize = 29;
const LEAST_LOG_CURVATURE: f64 = -8.0;
const LOG_CURVATURE_STEP: f64 = 0.5;
/// The standard deviation of the logarithms of the curvatures.
const UNEVENNESS: f64 = 1.6;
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
const USUAL_REACH: f64 = 0.12;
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
    pub fn parabola(&self) -> Parabola {
        Parabola { slope: self.slope, curvature: self.curvature }
    }

    /// The standard deviation of the best value, with each possibility weighed by how much it would matter.
    pub fn uncertainty(&self) -> f64 {
        self.slope_variance(self.parabola().peak()).sqrt() / (2.0 * self.curvature)
    }

    /// The variance of the slope at `z`.
    pub fn slope_variance(&self, z: f64) -> f64 {
        let mean = self.slope - 2.0 * self.curvature * z;
        let square = self.slope_squared - 4.0 * z * self.slope_by_curvature + 4.0 * z * z * self.curvature_squared;
        (square - mean * mean).max(0.0)
    }

    pub fn expected_loss_at_anchor(&self) -> f64 {
        self.slope_squared / (4.0 * self.curvature)
    }

    pub fn curvature_variance(&self) -> f64 {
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
    fn mixture(parts: impl Iterator<Item = (f64, Self)>) -> (f64, Self) {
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
type ByReach = [(f64, Belief); REACHES.len()];

/// The logarithm of the median curvature that is expected before any game.
pub(super) fn usual_log_curvature(parameters: usize) -> f64 {
    libm::log(USUAL_TOTAL_CURVATURE / parameters as f64) - UNEVENNESS * UNEVENNESS / 2.0
}

/// The beliefs about all parameters, when the logarithm of their median curvature is `typical`.
pub(super) fn beliefs(axes: &[Axis], history: &History, typical: f64) -> Vec<Belief> {
    let grid: [(f64, f64); CURVATURES] = array::from_fn(|k| {
        let log_curvature = LEAST_LOG_CURVATURE + LOG_CURVATURE_STEP * k as f64;
        (log_curvature, libm::exp(log_curvature))
    });
    let trust = history.trust();
    let fit = |(axis, sums): (&Axis, &Sums)| fit_each_reach(axis, &sums.scaled(trust, 1.0), &grid, typical);
    let fits: Vec<ByReach> = axes.iter().zip(&history.sums).map(fit).collect();
    let shares = reach_shares(&fits);
    let mix = |fit: &ByReach| {
        Belief::mixture(fit.iter().zip(shares).map(|(&(likelihood, belief), share)| (likelihood * share, belief))).1
    };
    fits.iter().map(mix).collect()
}

/// A better value of `typical`: one Newton step on the evidence of each parameter and of the cost of straying.
pub(super) fn refine_typical(beliefs: &[Belief], history: &History, typical: f64) -> f64 {
    let variance = UNEVENNESS * UNEVENNESS;
    let mut information = 1.0 / (TOTAL_CURVATURE_DOUBT * TOTAL_CURVATURE_DOUBT);
    let mut pull = (usual_log_curvature(beliefs.len()) - typical) * information;
    let (mut cost, mut cost_variance, mut cost_gradient) = (0.0, 0.0, 0.0);
    for (belief, square) in beliefs.iter().zip(&history.straying.squares) {
        let remaining = belief.log_curvature_squared - belief.log_curvature * belief.log_curvature;
        pull += (belief.log_curvature - typical) / variance;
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

/// Given the curvature and the reach, the best value's posterior is normal, so only those two need a grid.
fn fit_each_reach(axis: &Axis, sums: &Sums, grid: &[(f64, f64); CURVATURES], typical: f64) -> ByReach {
    let cells = REACHES.map(|reach| {
        let prior_variance = reach * reach + axis.grain * axis.grain / 4.0;
        grid.map(|(log_curvature, curvature)| {
            let variance = 1.0 / (4.0 * curvature * curvature * sums.uu + 1.0 / prior_variance);
            let pull = 2.0 * curvature * (sums.uy - curvature * sums.uv);
            let oddness = (log_curvature - typical) / UNEVENNESS;
            let exponent =
                curvature * (sums.vy - curvature * sums.vv / 2.0) + (pull * pull * variance - oddness * oddness) / 2.0;
            (exponent, pull * variance, variance, prior_variance)
        })
    });
    let highest = cells.as_flattened().iter().fold(f64::MIN, |highest, cell| cell.0.max(highest));
    cells.map(|row| {
        let likely = row.into_iter().zip(grid).filter(|(cell, _)| cell.0 > highest - 25.0);
        Belief::mixture(likely.map(|((exponent, best, variance, prior_variance), &(log_curvature, curvature))| {
            let likelihood = libm::exp(exponent - highest) * (variance / prior_variance).sqrt();
            (likelihood, Belief::given(log_curvature, curvature, best, variance))
        }))
    })
}

/// The share of parameters at each reach, averaged over the typical reaches that explain the games.
fn reach_shares(fits: &[ByReach]) -> [f64; REACHES.len()] {
    let log_density = |value: f64, median: f64, deviation: f64| {
        let oddness = libm::log(value / median) / deviation;
        -oddness * oddness / 2.0
    };
    let candidates = TYPICAL_REACHES.map(|typical| {
        let density = REACHES.map(|reach| libm::exp(log_density(reach, typical, REACH_SCATTER)) + LEAST_REACH_SHARE);
        let shares = normalised(density);
        let likelihood = |fit: &ByReach| fit.iter().zip(shares).map(|(part, share)| part.0 * share).sum::<f64>();
        let evidence: f64 = fits.iter().map(|fit| libm::log(likelihood(fit))).sum();
        (evidence + log_density(typical, USUAL_REACH, REACH_DOUBT), shares)
    });
    let highest = candidates.iter().fold(f64::MIN, |highest, candidate| candidate.0.max(highest));
    normalised(array::from_fn(|reach| {
        candidates.iter().map(|(evidence, shares)| libm::exp(evidence - highest) * shares[reach]).sum()
    }))
}

fn normalised<const N: usize>(weights: [f64; N]) -> [f64; N] {
    let total: f64 = weights.iter().sum();
    weights.map(|weight| weight / total)
}
