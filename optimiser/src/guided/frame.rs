//! The box around the model's optimum at whose corners the players stand.

use serde::{Deserialize, Serialize};

use super::axis::Axis;
use super::corner::Corner;
use super::posterior::Belief;

/// The most that a corner may be weaker than the centre, in logits. Both sides of a pair pay it alike, so it is not
/// lost; but past it, the errors of some parameters drown the effect of the others.
const MOST_COST: f64 = 1.2;
/// A wide frame also shifts the optimum a little, so it may cost only this many times what the start has to gain.
const COST_PER_STAKE: f64 = 4.0;
const WIDEST: f64 = 0.3;
/// Sets the width at which a lopsided hill misleads as much as noise does.
const BOLDNESS: f64 = 0.5;
/// How many widths a tethered frame's centre may lie from its peg.
const TETHER: f64 = 0.5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Frame {
    /// The first generation that plays in it.
    pub since: u64,
    pub centre: Vec<f64>,
    /// The distance from the centre to either face.
    pub widths: Vec<f64>,
    /// On a ladder, the corner in the direction that the next cheaper rung has moved in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<Corner>,
}

impl Frame {
    /// The frame for what is believed after `pairs` pairs. It stays within reach of the `explored` frames.
    pub(crate) fn new(since: u64, axes: &[Axis], beliefs: &[Belief], pairs: u64, explored: &[&Self]) -> Self {
        let place = |(i, (axis, belief)): (usize, (&Axis, &Belief))| {
            let optimum = axis.optimum(belief.parabola());
            let lowest = explored.iter().map(|old| old.centre[i] - old.widths[i]).reduce(f64::min);
            let highest = explored.iter().map(|old| old.centre[i] + old.widths[i]).reduce(f64::max);
            optimum.clamp(lowest.unwrap_or(optimum), highest.unwrap_or(optimum))
        };
        let centre = axes.iter().zip(beliefs).enumerate().map(place).collect();
        Self { since, centre, widths: widths(axes, beliefs, pairs), advice: None }
    }

    /// Puts both values of every switch in the frame, so that a duel measures it as fully as it can.
    pub(crate) fn spanning_switches(mut self, axes: &[Axis]) -> Self {
        for (width, _) in self.widths.iter_mut().zip(axes).filter(|(_, axis)| axis.is_switch()) {
            *width = 0.5;
        }
        self
    }

    /// Draws the centre back until the optimum of `beliefs` is well inside the frame.
    pub(crate) fn tethered_to(mut self, axes: &[Axis], beliefs: &[Belief]) -> Self {
        for (i, (axis, belief)) in axes.iter().zip(beliefs).enumerate() {
            let (peg, slack) = (axis.optimum(belief.parabola()), TETHER * self.widths[i]);
            self.centre[i] = self.centre[i].clamp(peg - slack, peg + slack);
        }
        self
    }

    /// The point `stretch` times as far from the centre as `corner`. It may lie out of bounds.
    pub(crate) fn point(&self, corner: &Corner, stretch: impl Fn(usize) -> f64) -> Vec<f64> {
        (0..self.centre.len()).map(|i| self.centre[i] + stretch(i) * corner.sign(i) * self.widths[i]).collect()
    }
}

/// Noise costs 1 / (curvature · width² · pairs) and lopsidedness costs curvature · width⁴, which gives the powers.
pub(super) fn widths(axes: &[Axis], beliefs: &[Belief], pairs: u64) -> Vec<f64> {
    let curvatures: Vec<f64> = beliefs.iter().map(|belief| belief.parabola().curvature).collect();
    let shapes: Vec<f64> =
        curvatures.iter().zip(axes).map(|(curvature, axis)| 1.0 / libm::cbrt(curvature / axis.guess.scale)).collect();
    let at_scale = |scale: f64| shapes.iter().map(move |shape| (scale * shape).min(WIDEST));
    let cost = |scale: f64| at_scale(scale).zip(&curvatures).map(|(w, curvature)| curvature * w * w).sum::<f64>();

    let stake: f64 = beliefs.iter().map(Belief::expected_loss_at_anchor).sum();
    let affordable = (COST_PER_STAKE * stake).min(MOST_COST);

    let (mut low, mut high) = (0.0, BOLDNESS * libm::pow(pairs as f64 + 200.0, -1.0 / 6.0));
    for _ in 0..16 {
        let middle = (low + high) / 2.0;
        if cost(middle) < affordable { low = middle } else { high = middle }
    }
    // Rounding must leave the two sides different at least half of the time.
    at_scale(high).zip(axes).map(|(width, axis)| width.max(axis.grain / 4.0)).collect()
}
