//! How what was learnt on one rung becomes the prior of the next longer one.
//!
//! A parameter either carries over, and has its best value near the cheaper rung's, or it does not, and has it within
//! the usual reach of its anchor. The share that carry over is learnt from all parameters together, as are both
//! reaches. A parameter that is idle on the cheaper rung hands on a wide belief, and so is free on the longer one.

use std::array;

use super::Rung;
use crate::guided::Guided;
use crate::guided::posterior::{
    self, Belief, ByReach, CurvaturePrior, Grid, Normal, Shares, UNEVENNESS, USUAL_REACH, mix_reaches, normalised,
    reach_candidates,
};

/// The candidates for the share of parameters that carry over.
const CARRIED_SHARES: [f64; 5] = [0.02, 0.3, 0.6, 0.85, 0.98];
/// The chance of each, before any game.
const USUAL_CHANCES: Chances = [0.15, 0.1, 0.15, 0.25, 0.35];
/// The chance that a step of the ladder carries over as much as the step below it.
const STEP_LIKENESS: f64 = 0.5;
/// How far a best value that carries over is expected to drift, as a share of its interval.
const USUAL_DRIFT: f64 = 0.02;
/// The correlation between the logarithms of a parameter's curvatures on neighbouring rungs.
const CURVATURE_LIKENESS: f64 = 0.8;
/// The deviation between the logarithms of their median curvatures.
const SCALE_DOUBT: f64 = 0.4;

type Chances = [f64; CARRIED_SHARES.len()];

/// What is believed of one rung, from its games and those of all cheaper ones.
pub(super) struct Fit {
    pub beliefs: Vec<Belief>,
    /// For each parameter, the chance that it carries over from the next cheaper rung.
    pub carried: Vec<f64>,
    pub curvature_prior: CurvaturePrior,
    chances: Chances,
}

/// One parameter's games, as each of the two cases explains them.
struct Cases {
    carried: ByReach,
    apart: ByReach,
}

/// The prior that all parameters of a rung share.
struct Blend {
    chances: Chances,
    drifts: Shares,
    reaches: Shares,
}

/// The fit of each rung, the target's first.
pub(super) fn fits(rungs: &[Rung]) -> Vec<Fit> {
    let cheapest = &rungs[rungs.len() - 1].search;
    let mut fits = vec![Fit::alone(cheapest)];
    for step in rungs.windows(2).rev() {
        fits.insert(0, Fit::above(&step[0].search, &fits[0], step[1].search.typical));
    }
    fits
}

impl Fit {
    fn alone(search: &Guided) -> Self {
        Self {
            beliefs: search.beliefs(),
            carried: vec![0.0; search.axes.len()],
            curvature_prior: CurvaturePrior::usual(search.axes.len()),
            chances: USUAL_CHANCES,
        }
    }

    fn above(search: &Guided, cheaper: &Self, cheaper_typical: f64) -> Self {
        let curvature_prior = cheaper.curvatures_handed_on(cheaper_typical);
        let grid = Grid::new();
        let trust = search.history.trust();
        let explain = |i: usize| {
            let sums = search.history.sums[i].scaled(trust, 1.0);
            let offset = curvature_prior.offsets[i];
            let log_curvature = Normal { mean: search.typical + offset.mean, ..offset };
            let origins = [cheaper.beliefs[i].best(), Normal::ANCHOR];
            let [carried, apart] = grid.fit(&search.axes[i], &sums, log_curvature, origins);
            Cases { carried, apart }
        };
        let cases: Vec<Cases> = (0..search.axes.len()).map(explain).collect();
        let expected =
            array::from_fn(|k| STEP_LIKENESS * cheaper.chances[k] + (1.0 - STEP_LIKENESS) * USUAL_CHANCES[k]);
        let blend = Blend::learn(&cases, expected);
        let (carried, beliefs) = cases.iter().map(|cases| blend.conclude(cases)).unzip();
        Self { beliefs, carried, curvature_prior, chances: blend.chances }
    }

    fn curvatures_handed_on(&self, typical: f64) -> CurvaturePrior {
        let kept = CURVATURE_LIKENESS * CURVATURE_LIKENESS;
        let offset = |belief: &Belief| {
            let own = belief.log_curvature();
            let variance = kept * own.variance() + (1.0 - kept) * UNEVENNESS * UNEVENNESS;
            Normal { mean: CURVATURE_LIKENESS * (own.mean - typical), deviation: variance.sqrt() }
        };
        CurvaturePrior {
            typical: Normal { mean: typical, deviation: SCALE_DOUBT },
            offsets: self.beliefs.iter().map(offset).collect(),
        }
    }
}

impl Blend {
    /// Averages over the candidates for the share and for both reaches, each by how well it explains the games.
    fn learn(cases: &[Cases], expected: Chances) -> Self {
        let drifts = reach_candidates(USUAL_DRIFT);
        let reaches = reach_candidates(USUAL_REACH);
        let if_carried = drifts.map(|(_, shares)| likelihoods(cases.iter().map(|case| &case.carried), &shares));
        let if_apart = reaches.map(|(_, shares)| likelihoods(cases.iter().map(|case| &case.apart), &shares));

        let mut candidates = Vec::new();
        for (k, share) in CARRIED_SHARES.into_iter().enumerate() {
            for (drift, carried) in drifts.iter().zip(&if_carried) {
                for (reach, apart) in reaches.iter().zip(&if_apart) {
                    let each =
                        carried.iter().zip(apart).map(|(carried, apart)| share * carried + (1.0 - share) * apart);
                    let evidence = log_of_product(each) + libm::log(expected[k]) + drift.0 + reach.0;
                    candidates.push((evidence, k, &drift.1, &reach.1));
                }
            }
        }

        let highest = candidates.iter().fold(f64::MIN, |highest, candidate| candidate.0.max(highest));
        let mut sum = Self { chances: Chances::default(), drifts: Shares::default(), reaches: Shares::default() };
        for (evidence, k, drifts, reaches) in candidates {
            let weight = libm::exp(evidence - highest);
            sum.chances[k] += weight;
            for reach in 0..drifts.len() {
                sum.drifts[reach] += weight * CARRIED_SHARES[k] * drifts[reach];
                sum.reaches[reach] += weight * (1.0 - CARRIED_SHARES[k]) * reaches[reach];
            }
        }
        Self { chances: normalised(sum.chances), drifts: normalised(sum.drifts), reaches: normalised(sum.reaches) }
    }

    /// The chance that a parameter carries over, and the belief about it.
    fn conclude(&self, cases: &Cases) -> (f64, Belief) {
        let share: f64 = self.chances.iter().zip(CARRIED_SHARES).map(|(chance, share)| chance * share).sum();
        let (if_carried, carried) = mix_reaches(&cases.carried, &self.drifts);
        let (if_apart, apart) = mix_reaches(&cases.apart, &self.reaches);
        let parts = [(share * if_carried, carried), ((1.0 - share) * if_apart, apart)];
        let (total, belief) = Belief::mixture(parts.into_iter());
        (share * if_carried / total, belief)
    }
}

fn likelihoods<'a>(fits: impl Iterator<Item = &'a ByReach>, shares: &Shares) -> Vec<f64> {
    fits.map(|fit| posterior::likelihood(fit, shares)).collect()
}

/// Takes a logarithm only when the product is about to vanish, since one for each factor would be most of a fit's time.
fn log_of_product(factors: impl Iterator<Item = f64>) -> f64 {
    let mut logarithm = 0.0;
    let mut product = 1.0;
    for factor in factors {
        product *= factor;
        if !(1e-200..1e200).contains(&product) {
            logarithm += libm::log(product);
            product = 1.0;
        }
    }
    logarithm + libm::log(product)
}
