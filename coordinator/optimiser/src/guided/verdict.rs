//! The model's beliefs, put in the user's terms.

use std::f64::consts::LN_10;

use super::axis::Axis;
use super::history::Sums;
use super::posterior::Belief;
use crate::{Answer, Note};

pub(super) const ELO_PER_LOGIT: f64 = 400.0 / LN_10;
/// A parameter with less at stake over its whole interval does not matter, in Elo.
const NEGLIGIBLE: f64 = 10.0;
/// How many standard deviations a note needs.
const CONFIDENCE: f64 = 2.0;

/// `sums` are scaled to a log-likelihood.
pub(super) fn answer(axis: &Axis, belief: &Belief, sums: &Sums, width: f64) -> Answer {
    let parabola = belief.parabola();
    let best = axis.clamp(parabola.peak());
    let stake = parabola.at(best) - parabola.at(axis.low).min(parabola.at(axis.high));

    let rise_at = |z: f64| (parabola.slope - 2.0 * parabola.curvature * z) / belief.slope_variance(z).sqrt();
    // The games alone must bound the slope: the prior cannot clear a parameter.
    let slope_error = 1.0 / sums.uu.sqrt();
    let note = if stake.max(CONFIDENCE * slope_error) * ELO_PER_LOGIT < NEGLIGIBLE {
        Some(Note::DoesNotMatter)
    } else if best == axis.low && rise_at(axis.low) < -1.0 {
        Some(Note::BelowInterval)
    } else if best == axis.high && rise_at(axis.high) > 1.0 {
        Some(Note::AboveInterval)
    } else {
        None
    };
    Answer {
        value: axis.value(best),
        spread: width * axis.range,
        uncertainty: Some(belief.uncertainty() * axis.range),
        importance: Some(stake * ELO_PER_LOGIT),
        note,
    }
}

/// The logits that are expected from measuring the slope at the optimum with this much `precision`.
pub(super) fn expected_gain(axis: &Axis, belief: &Belief, precision: f64) -> f64 {
    let parabola = belief.parabola();
    if axis.clamp(parabola.peak()) != parabola.peak() {
        return 0.0;
    }
    let variance = belief.slope_variance(parabola.peak());
    let resolved = variance * precision / (1.0 + variance * precision);
    resolved * variance / (4.0 * parabola.curvature)
}
