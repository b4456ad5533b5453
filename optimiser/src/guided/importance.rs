//! What each parameter has at stake, and how well that is known.
//!
//! A measured loss overstates: the worse of two noisy ends is picked, and an end that seems to lose gets more pairs.
//! Bayes' rule is immune to both, given a prior, and that is learnt from all parameters together.

use std::array;

use super::posterior::{Normal, from_logarithms, normalised};
use super::verdict::ELO_PER_LOGIT;

/// Losses are tried on a logarithmic grid, from one Elo to over two thousand.
const LOSSES: usize = 98;
const LOG_STEP: f64 = 0.08;
/// The better end loses less than the worse one, by any factor up to that of this many steps of the grid.
const LOPSIDEDNESS: usize = 30;
/// The candidates for the median importance, in Elo. Games cannot tell smaller ones apart.
const MEDIANS: [f64; 6] = [8.0, 15.0, 30.0, 60.0, 120.0, 240.0];
/// The deviation of the logarithms of one engine's importances.
const SCATTER: f64 = 1.2;
/// The share of parameters that may have any importance, whatever the others have.
const ODD_SHARE: f64 = 0.1;
/// The chance that an importance lies within its error.
const CONFIDENCE: f64 = 0.95;
/// The survey's centre moves, and is not quite the best. This share of an importance is in doubt for that.
const CENTRE_DOUBT: f64 = 0.1;

/// A figure for each loss of the grid.
type OverLosses = [f64; LOSSES];

/// The Elo between a parameter's best value and the worse end of its interval.
#[derive(Clone, Copy, Debug)]
pub(super) struct Importance {
    pub elo: f64,
    /// Half of the 95% interval.
    pub error: f64,
}

/// How well each importance explains a parameter's games.
pub(super) struct Likelihood(OverLosses);

impl Likelihood {
    /// Each of `ends` gives the log-likelihood of its pairs for a loss in logits.
    pub(crate) fn of_ends(ends: [impl Fn(f64) -> f64; 2]) -> Self {
        let [lower, upper] = ends.map(over_losses);
        let as_the_better = |end: &OverLosses, worse: usize| -> f64 {
            (0..=LOPSIDEDNESS).map(|steps| end[worse.saturating_sub(steps)]).sum()
        };
        Self(array::from_fn(|k| lower[k] * as_the_better(&upper, k) + upper[k] * as_the_better(&lower, k)))
    }

    /// `edge` is that of one value of a switch over the other, in logits.
    pub(crate) fn of_switch(edge: Normal) -> Self {
        let density = |truth: f64| -(edge.mean.abs() - truth) * (edge.mean.abs() - truth) / (2.0 * edge.variance());
        // The other value may be the better one after all.
        Self(over_losses(|loss| density(loss) + libm::log1p(libm::exp(density(-loss) - density(loss)))))
    }

    fn given(&self, prior: &OverLosses) -> OverLosses {
        array::from_fn(|k| self.0[k] * prior[k])
    }
}

/// The importance of each parameter that has a likelihood.
pub(super) fn importances(likelihoods: &[Option<Likelihood>]) -> Vec<Option<Importance>> {
    let prior = learnt_prior(likelihoods);
    likelihoods.iter().map(|likelihood| Some(summary(&normalised(likelihood.as_ref()?.given(&prior))))).collect()
}

fn elo_at(step: usize) -> f64 {
    libm::exp(LOG_STEP * step as f64)
}

fn over_losses(log_likelihood: impl Fn(f64) -> f64) -> OverLosses {
    from_logarithms(array::from_fn(|k| log_likelihood(elo_at(k) / ELO_PER_LOGIT)))
}

/// Averages over the candidates for the median, each by how well it explains the games.
fn learnt_prior(likelihoods: &[Option<Likelihood>]) -> OverLosses {
    let priors = MEDIANS.map(|median| {
        let oddness = |k: usize| (LOG_STEP * k as f64 - libm::log(median)) / SCATTER;
        let usual: OverLosses = from_logarithms(array::from_fn(|k| -oddness(k) * oddness(k) / 2.0));
        usual.map(|chance| (1.0 - ODD_SHARE) * chance + ODD_SHARE / LOSSES as f64)
    });
    let evidence = |prior: OverLosses| {
        likelihoods.iter().flatten().map(|likelihood| libm::log(likelihood.given(&prior).iter().sum())).sum()
    };
    let chances = from_logarithms(priors.map(evidence));
    array::from_fn(|k| priors.iter().zip(chances).map(|(prior, chance)| chance * prior[k]).sum())
}

/// The median, and the least distance from it that holds the truth with enough confidence.
fn summary(chances: &OverLosses) -> Importance {
    let first_to_reach = |total: f64, steps: [usize; LOSSES]| {
        let mut sum = 0.0;
        let reaches = |&step: &usize| {
            sum += chances[step];
            sum >= total
        };
        steps.into_iter().find(reaches).expect("the chances add up to 1")
    };
    let elos: OverLosses = array::from_fn(elo_at);
    let mut steps = array::from_fn(|step| step);
    let elo = elos[first_to_reach(0.5, steps)];
    steps.sort_by(|&a, &b| (elos[a] - elo).abs().total_cmp(&(elos[b] - elo).abs()));
    let error = elos[first_to_reach(CONFIDENCE, steps)] - elo;
    Importance { elo, error: libm::hypot(error, CENTRE_DOUBT * elo) }
}
