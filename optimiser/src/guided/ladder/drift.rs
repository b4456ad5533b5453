//! Which best values depend on the limit, and how.

use super::{Rung, TARGET};
use crate::guided::posterior::{Belief, Normal};

/// A drift is reported when it is this many standard deviations from none.
const CLEAR: f64 = 3.0;

/// For each parameter, the rise of its best value for a doubled limit, in its own units, if that is clear.
pub(super) fn drifts(rungs: &[Rung]) -> Vec<Option<f64>> {
    // Each rung is fitted to its own games alone, so that their errors are independent.
    let played = rungs.iter().filter(|rung| rung.search.history.generations() > 0);
    let fits: Vec<(f64, Vec<Belief>)> =
        played.map(|rung| (-libm::log2(rung.ratio.into()), rung.search.beliefs())).collect();
    let axes = rungs[TARGET].search.axes.iter().enumerate();
    axes.map(|(i, axis)| {
        let best = |belief: &Belief| Normal { mean: axis.optimum(belief.parabola()), deviation: belief.uncertainty() };
        let points: Vec<(f64, Normal)> =
            fits.iter().map(|(doublings, beliefs)| (*doublings, best(&beliefs[i]))).collect();
        let rise = slope(&points)?;
        (rise.mean.abs() > CLEAR * rise.deviation).then_some(rise.mean * axis.range)
    })
    .collect()
}

/// The slope of the line through `points`, by weighted least squares. `None` for fewer than two.
fn slope(points: &[(f64, Normal)]) -> Option<Normal> {
    if points.len() < 2 {
        return None;
    }
    let weight: f64 = points.iter().map(|(_, y)| 1.0 / y.variance()).sum();
    let middle = points.iter().map(|(x, y)| x / y.variance()).sum::<f64>() / weight;
    let precision: f64 = points.iter().map(|(x, y)| (x - middle) * (x - middle) / y.variance()).sum();
    let moment: f64 = points.iter().map(|(x, y)| (x - middle) * y.mean / y.variance()).sum();
    Some(Normal { mean: moment / precision, deviation: 1.0 / precision.sqrt() })
}
