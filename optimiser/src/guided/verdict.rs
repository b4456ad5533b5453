//! The model's beliefs, put in the user's terms.

use std::f64::consts::LN_10;

use super::axis::Axis;
use super::history::Sums;
use super::posterior::Belief;
use crate::{Answer, Note};

pub(super) const ELO_PER_LOGIT: f64 = 400.0 / LN_10;
/// A parameter does not matter if it has less at stake than this, in Elo,
const NEGLIGIBLE: f64 = 12.0;
/// and less than this share of the mean: hundreds of equally small terms do matter together.
const NEGLIGIBLE_SHARE: f64 = 0.25;

/// The logits between the best and the worst value in the interval.
pub(super) fn stake(axis: &Axis, belief: &Belief) -> f64 {
    let parabola = belief.parabola();
    parabola.at(axis.optimum(parabola)) - parabola.at(axis.low).min(parabola.at(axis.high))
}

/// `sums` are scaled to a log-likelihood.
pub(super) fn answer(axis: &Axis, belief: &Belief, sums: &Sums, width: f64, mean_stake: f64) -> Answer {
    let parabola = belief.parabola();
    let (best, stake) = (axis.optimum(parabola), stake(axis, belief));

    // The games alone must bound the slope: the prior cannot clear a parameter.
    let slope_error = 1.0 / sums.uu.sqrt();
    let is_idle = stake.max(slope_error) * ELO_PER_LOGIT < NEGLIGIBLE && stake < NEGLIGIBLE_SHARE * mean_stake;
    let rise_in_deviations = (parabola.slope - 2.0 * parabola.curvature * best) / belief.slope_variance(best).sqrt();
    let note = if is_idle {
        Some(Note::DoesNotMatter)
    } else if best == axis.low && rise_in_deviations < -1.0 {
        Some(Note::BelowInterval)
    } else if best == axis.high && rise_in_deviations > 1.0 {
        Some(Note::AboveInterval)
    } else {
        None
    };
    Answer {
        value: axis.value(best),
        spread: width * axis.range,
        uncertainty: Some(belief.uncertainty() * axis.range),
        importance: None,
        importance_error: None,
        note,
    }
}

/// The logits that are expected from measuring the slope at the optimum with this much `precision`.
pub(super) fn expected_gain(axis: &Axis, belief: &Belief, precision: f64) -> f64 {
    let parabola = belief.parabola();
    if axis.optimum(parabola) != parabola.peak() {
        return 0.0;
    }
    let variance = belief.slope_variance(parabola.peak());
    let resolved = variance * precision / (1.0 + variance * precision);
    resolved * variance / (4.0 * parabola.curvature)
}
