//! Finds the numbers of a win-draw-loss model that best fit counted outcomes.

use std::collections::BTreeMap;

use opposition_core::moe::{WdlModel, model::KNOTS};

/// The least, the first and the largest value of a midpoint, a spread, a power, a safety and a par. The last is raised by
/// [`PAR_OFFSET`].
const RANGES: [[f64; 3]; NUMBERS] = [
    [5.0, 150.0, 5000.0],
    [5.0, 150.0, 5000.0],
    [0.1, 1.0, 3.0],
    [0.1, 1.0, 3.0],
    [PAR_OFFSET / 2.0, PAR_OFFSET, PAR_OFFSET * 1.5],
];
const NUMBERS: usize = 5;
/// Makes a par positive, so that it can be fitted as the other numbers are.
const PAR_OFFSET: f64 = 100.0;

/// Wins, draws and losses of the side to move, by material and score.
pub(super) type Counts = BTreeMap<(usize, i32), [u64; 3]>;

/// The model with the least squared error, by Adam on the logarithms of its numbers, which keeps them positive.
///
/// Maximum likelihood would let a few won games that end in draws flatten the whole curve.
pub(super) fn fit(counts: &Counts) -> WdlModel {
    const STEPS: usize = 400;
    /// Ties each knot to its neighbours, so that one without positions still gets sensible numbers.
    const SMOOTHING: f64 = 2e-5;
    let total = counts.values().flatten().sum::<u64>().max(1) as f64;
    let mut logs = RANGES.map(|[_, first, _]| [libm::log(first); KNOTS]);
    let (mut means, mut squares) = ([[0.0; KNOTS]; NUMBERS], [[0.0; KNOTS]; NUMBERS]);
    for step in 0..STEPS {
        let values = logs.map(|row| row.map(libm::exp));
        let slopes = error_slopes(counts, &values);
        let rate = 0.05 * (1.0 - step as f64 / STEPS as f64);
        for (row, before) in logs.into_iter().enumerate() {
            let [least, _, largest] = RANGES[row].map(libm::log);
            for knot in 0..KNOTS {
                let bend = 2.0 * before[knot] - before[knot.saturating_sub(1)] - before[(knot + 1).min(KNOTS - 1)];
                let slope = slopes[row][knot] * values[row][knot] / total + SMOOTHING * bend;
                means[row][knot] += 0.1 * (slope - means[row][knot]);
                squares[row][knot] += 0.05 * (slope * slope - squares[row][knot]);
                let moved = before[knot] - rate * means[row][knot] / (f64::sqrt(squares[row][knot]) + 1e-12);
                logs[row][knot] = moved.clamp(least, largest);
            }
        }
    }
    let [midpoints, spreads, powers, safeties, pars] = logs.map(|row| row.map(|log| libm::exp(log) as f32));
    WdlModel { midpoints, spreads, powers, safeties, pars: pars.map(|par| par - PAR_OFFSET as f32) }
}

/// The gradient of half the squared error, for each of the model's numbers.
fn error_slopes(counts: &Counts, values: &[[f64; KNOTS]; NUMBERS]) -> [[f64; KNOTS]; NUMBERS] {
    let mut slopes = [[0.0; KNOTS]; NUMBERS];
    for (&(material, score), outcomes) in counts {
        let (knot, part) = WdlModel::knot_of(material);
        let [midpoint, spread, power, safety, par] = values.map(|row| (1.0 - part) * row[knot] + part * row[knot + 1]);
        let above_par = f64::from(score) - (par - PAR_OFFSET);
        let distance = above_par.abs().max(0.5);
        // Wins and losses are those of the side ahead.
        let [wins, draws, losses] = if above_par < 0.0 { [2, 1, 0] } else { [0, 1, 2] }.map(|at| outcomes[at] as f64);
        let log_lead = libm::log(distance / midpoint);
        let lead = libm::exp(power * log_lead);
        let steepness = midpoint / spread;
        let logits = [lead, -safety * lead].map(|at| (at - 1.0) * steepness);
        let [win, loss] = logits.map(|logit| 1.0 / (1.0 + libm::exp(-logit)));
        let positions = wins + draws + losses;
        let draw_excess = positions * (1.0 - win - loss) - draws;
        let by_logit = |chance: f64, seen: f64| (positions * chance - seen - draw_excess) * chance * (1.0 - chance);
        let [by_win, by_loss] = [by_logit(win, wins), by_logit(loss, losses)];
        let by_log_steepness = by_win * logits[0] + by_loss * logits[1];
        let by_log_lead = (by_win - safety * by_loss) * steepness * lead;
        let by_midpoint = (by_log_steepness - power * by_log_lead) / midpoint;
        let by_par = -above_par.signum() * by_log_lead * power / distance;
        let by_number =
            [by_midpoint, -by_log_steepness / spread, by_log_lead * log_lead, -by_loss * steepness * lead, by_par];
        for (row, slope) in slopes.iter_mut().zip(by_number) {
            row[knot] += (1.0 - part) * slope;
            row[knot + 1] += part * slope;
        }
    }
    slopes
}
