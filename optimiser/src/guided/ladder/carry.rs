//! How what was learnt on one rung becomes the prior of the next longer one.
//!
//! A parameter either carries over, and makes a part of the cheaper rung's move, or it does not, and has its best
//! value within the usual reach of its anchor. The share that carry over is learnt from all parameters together, as
//! are that part and both reaches. A parameter that is idle on the cheaper rung hands on a wide belief, and so is free
//! on the longer one.
//!
//! Random corners would take long to show that share, since each has only a sliver of the cheaper rung's move in it.
//! So a few pairs play that whole move, the advice, against its opposite.

use super::Rung;
use super::blend::{Blend, Cases, Chances, MOVE_SHARES};
use crate::guided::Guided;
use crate::guided::axis::Axis;
use crate::guided::corner::Corner;
use crate::guided::posterior::{Belief, CurvaturePrior, Grid, Normal};

/// The chance that a parameter behaves at a step as it did at the step below.
const PARAMETER_LIKENESS: f64 = 0.9;
/// The correlation between the logarithms of a parameter's curvatures on neighbouring rungs.
const CURVATURE_LIKENESS: f64 = 0.8;
/// The deviation between the logarithms of their median curvatures.
const SCALE_DOUBT: f64 = 0.4;

/// The deviation between parameters of the share of the cheaper rung's move that they make.
const MOVE_SCATTER: f64 = 0.2;
/// A parameter is remembered for carrying over if its chance was above this, and for not doing so if below.
const USUAL_CARRIED_SHARE: f64 = 0.7;

/// What is believed of one rung, from its games and those of all cheaper ones.
pub(super) struct Fit {
    pub beliefs: Vec<Belief>,
    /// For each parameter, the chance that it carries over from the next cheaper rung.
    pub carried: Vec<f64>,
    /// The share of the cheaper rung's move that those make.
    pub move_share: f64,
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
            move_share: 0.0,
            curvature_prior: CurvaturePrior::usual(&search.axes),
            advice: None,
            odds_factors: vec![1.0; search.axes.len()],
            chances: Chances::USUAL,
        }
    }

    fn above(search: &Guided, cheaper: &Self, cheaper_typical: f64) -> Self {
        let curvature_prior = cheaper.curvatures_handed_on(cheaper_typical, &search.axes);
        let grid = Grid::new();
        let trust = search.history.trust();
        let explain = |i: usize| {
            let sums = search.history.sums[i].scaled(trust, 1.0);
            let offset = curvature_prior.offsets[i];
            let log_curvature = Normal { mean: search.typical + offset.mean, ..offset };
            let [most, half, little] = MOVE_SHARES.map(|share| tempered_move(cheaper.beliefs[i].best(), share));
            let [carried @ .., apart] =
                grid.fit(&search.axes[i], &sums, log_curvature, [most, half, little, Normal::ANCHOR]);
            let remembered =
                search.axes[i].guess.carried.map_or(1.0, |chance| odds_factor(chance, USUAL_CARRIED_SHARE));
            Cases { carried, apart, odds_factor: cheaper.odds_factors[i] * remembered }
        };
        let cases: Vec<Cases> = (0..search.axes.len()).map(explain).collect();
        let blend = Blend::learn(&cases, &search.history, cheaper.chances.handed_on());
        let (carried, beliefs): (Vec<f64>, _) = cases.iter().map(|cases| blend.conclude(cases)).unzip();
        let odds_factors = carried.iter().map(|&chance| odds_factor(chance, blend.share())).collect();
        let moves: Vec<f64> = cheaper.beliefs.iter().map(|belief| belief.parabola().peak()).collect();
        Self {
            beliefs,
            carried,
            move_share: blend.move_share(),
            curvature_prior,
            advice: Some(Corner::towards(&moves)),
            odds_factors,
            chances: blend.chances,
        }
    }

    fn curvatures_handed_on(&self, typical: f64, axes: &[Axis]) -> CurvaturePrior {
        let offset = |(belief, axis): (&Belief, &Axis)| {
            let own = belief.log_curvature();
            Normal { mean: own.mean - typical, ..own }.faded_towards(axis.guess.steepness, CURVATURE_LIKENESS)
        };
        CurvaturePrior {
            typical: Normal { mean: typical, deviation: SCALE_DOUBT },
            offsets: self.beliefs.iter().zip(axes).map(offset).collect(),
        }
    }
}

/// Where a parameter that carries over should have its best value, if it makes that `share` of the move to `best`.
fn tempered_move(best: Normal, share: f64) -> Normal {
    let deviation = libm::hypot(best.deviation, MOVE_SCATTER * best.mean);
    Normal { mean: share * best.mean, deviation }
}

/// The factor on the odds of a parameter that carried over the step below with this `chance`, where `share` did.
fn odds_factor(chance: f64, share: f64) -> f64 {
    let tempered = |ratio: f64| PARAMETER_LIKENESS * ratio + 1.0 - PARAMETER_LIKENESS;
    tempered(chance / share) / tempered((1.0 - chance) / (1.0 - share))
}
