//! How what was learnt on one rung becomes the prior of the next longer one.
//!
//! A parameter either carries over, and makes most of the cheaper rung's move, or it does not, and has its best value
//! within the usual reach of its anchor. The share that carry over is learnt from all parameters together, as are both
//! reaches. A parameter that is idle on the cheaper rung hands on a wide belief, and so is free on the longer one.
//!
//! Random corners would take long to show that share, since each has only a sliver of the cheaper rung's move in it.
//! So a few pairs play that whole move, the advice, against its opposite.

use std::array;

use super::Rung;
use super::blend::{Blend, Cases, Chances, USUAL_CHANCES};
use crate::guided::Guided;
use crate::guided::corner::Corner;
use crate::guided::posterior::{Belief, CurvaturePrior, Grid, Normal, UNEVENNESS};

/// The chance that a step of the ladder carries over as much as the step below it.
const STEP_LIKENESS: f64 = 0.5;
/// The chance that a parameter behaves at a step as it did at the step below.
const PARAMETER_LIKENESS: f64 = 0.9;
/// The correlation between the logarithms of a parameter's curvatures on neighbouring rungs.
const CURVATURE_LIKENESS: f64 = 0.8;
/// The deviation between the logarithms of their median curvatures.
const SCALE_DOUBT: f64 = 0.4;

/// A shorter limit tends to pull a value the same way as a longer one, but further. So a parameter that carries over is
/// expected to make about this share of the cheaper rung's move.
const MOVE_SHARE: Normal = Normal { mean: 0.85, deviation: 0.2 };

/// What is believed of one rung, from its games and those of all cheaper ones.
pub(super) struct Fit {
    pub beliefs: Vec<Belief>,
    /// For each parameter, the chance that it carries over from the next cheaper rung.
    pub carried: Vec<f64>,
    pub curvature_prior: CurvaturePrior,
    /// The direction in which the next cheaper rung has moved, if there is one.
    pub advice: Option<Corner>,
    /// For each parameter, the factor by which this step changes the odds that it carries over the next one.
    odds_factors: Vec<f64>,
    chances: Chances,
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
            advice: None,
            odds_factors: vec![1.0; search.axes.len()],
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
            let origins = [tempered_move(cheaper.beliefs[i].best()), Normal::ANCHOR];
            let [carried, apart] = grid.fit(&search.axes[i], &sums, log_curvature, origins);
            Cases { carried, apart, odds_factor: cheaper.odds_factors[i] }
        };
        let cases: Vec<Cases> = (0..search.axes.len()).map(explain).collect();
        let expected =
            array::from_fn(|k| STEP_LIKENESS * cheaper.chances[k] + (1.0 - STEP_LIKENESS) * USUAL_CHANCES[k]);
        let blend = Blend::learn(&cases, &search.history, expected);
        let (carried, beliefs): (Vec<f64>, _) = cases.iter().map(|cases| blend.conclude(cases)).unzip();
        let odds_factors = carried.iter().map(|&chance| odds_factor(chance, blend.share())).collect();
        let moves: Vec<f64> = cheaper.beliefs.iter().map(|belief| belief.parabola().peak()).collect();
        Self {
            beliefs,
            carried,
            curvature_prior,
            advice: Some(Corner::towards(&moves)),
            odds_factors,
            chances: blend.chances,
        }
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

/// Where a parameter that carries over should have its best value, if the cheaper rung has it at `best`.
fn tempered_move(best: Normal) -> Normal {
    let deviation = libm::hypot(best.deviation, MOVE_SHARE.deviation * best.mean);
    Normal { mean: MOVE_SHARE.mean * best.mean, deviation }
}

/// The factor on the odds of a parameter that carried over the step below with this `chance`, where `share` did.
fn odds_factor(chance: f64, share: f64) -> f64 {
    let tempered = |ratio: f64| PARAMETER_LIKENESS * ratio + 1.0 - PARAMETER_LIKENESS;
    tempered(chance / share) / tempered((1.0 - chance) / (1.0 - share))
}
