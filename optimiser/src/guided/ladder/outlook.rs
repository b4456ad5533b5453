//! What further games on each rung should gain at the target.
//!
//! Games remove some doubt about a best value on their own rung. Of that, the part reaches the next longer rung by
//! which its belief follows the cheaper one's. Doubt at the target costs strength in proportion to the curvature.

use super::carry::Fit;
use super::{Rung, TARGET};
use crate::guided::{GENERATION_PAIRS, PAIR_PRECISION};

/// A forecast hands out its cost in this many parts, each to the rung that is then best.
const FORECAST_PARTS: usize = 16;

/// One parameter on one rung.
#[derive(Clone, Copy)]
struct Doubt {
    /// The variance of the best value.
    variance: f64,
    /// What one pair on this rung adds to the inverse of that.
    pair_precision: f64,
    /// How far the best value moves when the next cheaper rung's moves by 1.
    following: f64,
}

impl Doubt {
    /// The share of the variance that `pairs` more pairs remove.
    fn resolved(&self, pairs: f64) -> f64 {
        let odds = self.variance * self.pair_precision * pairs;
        odds / (1.0 + odds)
    }
}

pub(super) struct Outlook {
    ratios: Vec<f64>,
    /// For each rung, the doubt about each parameter.
    doubts: Vec<Vec<Doubt>>,
    /// The logits that each parameter loses at the target for a unit of variance.
    stakes: Vec<f64>,
}

impl Outlook {
    /// The outlook after the finished generations.
    pub(crate) fn new(rungs: &[Rung], fits: &[Fit]) -> Self {
        let target = rungs[TARGET].search.axes.iter().zip(&fits[TARGET].beliefs);
        let stakes = target.map(|(axis, belief)| {
            // A value that is held at the end of its interval has nothing to gain.
            let parabola = belief.parabola();
            if axis.optimum(parabola) == parabola.peak() { parabola.curvature } else { 0.0 }
        });
        Self {
            ratios: rungs.iter().map(|rung| rung.ratio.into()).collect(),
            doubts: rungs.iter().zip(fits).map(|(rung, fit)| doubts(rung, fit)).collect(),
            stakes: stakes.collect(),
        }
    }

    /// The outlook once the planned generations are finished too.
    pub(crate) fn with_plans(rungs: &[Rung], fits: &[Fit]) -> Self {
        let mut outlook = Self::new(rungs, fits);
        for (index, rung) in rungs.iter().enumerate() {
            outlook.play(index, rung.search.plans.len() as f64 * GENERATION_PAIRS as f64);
        }
        outlook
    }

    /// The rung on which a block gains the most.
    pub(crate) fn best_rung(&self) -> usize {
        self.best_use(GENERATION_PAIRS as f64).0
    }

    /// The logits that are expected from spending `cost` pairs of the target well.
    pub(crate) fn gain_from(mut self, cost: f64) -> f64 {
        let part = cost / FORECAST_PARTS as f64;
        let mut total = 0.0;
        for _ in 0..FORECAST_PARTS {
            let (rung, gain) = self.best_use(part);
            self.play(rung, part * self.ratios[rung]);
            total += gain;
        }
        total
    }

    /// The rung on which `cost` gains the most, and that gain. Of equals it is the longest.
    fn best_use(&self, cost: f64) -> (usize, f64) {
        let gains = self.ratios.iter().enumerate().map(|(rung, ratio)| (rung, self.gain(rung, cost * ratio)));
        gains.rev().max_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a target")
    }

    fn gain(&self, rung: usize, pairs: f64) -> f64 {
        let gain = |(i, doubt): (usize, &Doubt)| {
            let following: f64 = self.doubts[..rung].iter().map(|longer| longer[i].following).product();
            self.stakes[i] * following * following * doubt.variance * doubt.resolved(pairs)
        };
        self.doubts[rung].iter().enumerate().map(gain).sum()
    }

    fn play(&mut self, rung: usize, pairs: f64) {
        for i in 0..self.stakes.len() {
            let doubt = &mut self.doubts[rung][i];
            let resolved = doubt.resolved(pairs);
            let mut removed = resolved * doubt.variance;
            doubt.variance -= removed;
            doubt.following *= 1.0 - resolved;
            for longer in self.doubts[..rung].iter_mut().rev() {
                removed = (removed * longer[i].following * longer[i].following).min(longer[i].variance);
                longer[i].variance -= removed;
            }
        }
    }
}

fn doubts(rung: &Rung, fit: &Fit) -> Vec<Doubt> {
    let history = &rung.search.history;
    let widths = rung.search.next_frame(&fit.beliefs, &[]).widths;
    let doubt = |i: usize| {
        let belief = &fit.beliefs[i];
        let variance = belief.uncertainty() * belief.uncertainty();
        // A best value that is off by 1 shows as a slope of twice the curvature.
        let leverage = 4.0 * belief.parabola().curvature * belief.parabola().curvature;
        let own_share = variance * leverage * history.sums[i].uu * history.trust();
        Doubt {
            variance,
            pair_precision: leverage * PAIR_PRECISION * widths[i] * widths[i] / history.dispersion(),
            following: fit.carried[i] * fit.move_share * (1.0 - own_share).max(0.0),
        }
    };
    (0..widths.len()).map(doubt).collect()
}
