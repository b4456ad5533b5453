//! What a match shows of a player's strength, with the true ends of the interval and allowing for an SPRT's stop.

use serde::{Deserialize, Serialize};

use super::brownian::Path;
use super::pentanomial::{NELO_PER_DEVIATION, Pentanomial, Z_95, elo, mean_and_deviation};
use super::sprt::Sprt;

/// Every figure is finite, and in logistic Elo unless it says otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Strength {
    /// As likely to be too high as too low.
    pub elo: f64,
    /// The ends of the 95% interval. The one that is further from 0 is also further from `elo`.
    pub low: f64,
    pub high: f64,
    /// Normalised Elo.
    pub nelo: f64,
    /// The likelihood of superiority, from 0 to 1.
    pub los: f64,
}

impl Strength {
    /// An SPRT tends to stop just after a streak of luck, so its plain Elo is too far from its bounds. This is not.
    ///
    /// ```
    /// use opposition_model::stats::{Pentanomial, Strength};
    ///
    /// let strength = Strength::of(&Pentanomial([0, 0, 3, 0, 7]), None);
    /// assert_eq!(format!("{:.0}, from {:.0} to {:.0}", strength.elo, strength.low, strength.high), "301, from 154 to 837");
    /// ```
    pub fn of(results: &Pentanomial, sprt: Option<&Sprt>) -> Self {
        let (pairs, shares) = results.distribution();
        let (mean, deviation) = mean_and_deviation(&shares);
        let ([low, middle, high], los) = match sprt {
            None => ([-Z_95, 0.0, Z_95].map(|z| mean + z * deviation / pairs.sqrt()), results.estimate().los),
            Some(sprt) => {
                // The ratio moves by `step` for each standard deviation of a pair's score.
                let (step, llr) = (sprt.deviations_between_bounds(deviation), sprt.llr(results));
                let time = pairs * step * step;
                let path = Path::new(sprt.bounds(), time, llr);
                // The drift that was seen stands for the mean score that was seen.
                let (seen_drift, score_per_drift) = (llr / time, step * deviation);
                let score_at = |chance| mean + (path.drift_at(chance) - seen_drift) * score_per_drift;
                let drift_of_equals = seen_drift + (0.5 - mean) / score_per_drift;
                ([0.025, 0.5, 0.975].map(score_at), 1.0 - path.chance_of_better(drift_of_equals))
            }
        };
        let nelo = NELO_PER_DEVIATION * (middle - 0.5) / deviation;
        Self { elo: elo(middle), low: elo(low), high: elo(high), nelo, los }
    }
}
