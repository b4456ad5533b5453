//! What an SPRT will cost before it starts, and how it is likely to end.

use serde::Serialize;

use super::pentanomial::NELO_PER_DEVIATION;
use super::remaining::expected_exit_time;
use super::sprt::{Model, Sprt, expected_score};

/// The standard deviation of a pair's score where about half of the pairs are level. Only logistic bounds depend on it.
const USUAL_DEVIATION: f64 = 0.21;
/// A random walk passes a bound by this many standard deviations of its step, on average (Siegmund's correction).
const OVERSHOOT: f64 = 0.583;

/// What to expect of an SPRT if the change is truly worth `elo`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Forecast {
    /// In the unit of the SPRT's bounds.
    pub elo: f64,
    /// The mean, without a cap. One test may take several times as many.
    pub games: u64,
    pub chance_to_pass: f64,
}

impl Sprt {
    /// The ratio is taken for a Brownian motion, which is close unless a test ends within a few dozen pairs.
    ///
    /// ```
    /// use opposition_model::stats::{Model, Sprt};
    ///
    /// let forecast = Sprt::new(0.0, 5.0, Model::Normalised)?.forecast(5.0);
    /// assert_eq!(format!("{:.2}", forecast.chance_to_pass), "0.95");
    /// # Ok::<(), opposition_model::stats::SprtError>(())
    /// ```
    pub fn forecast(&self, elo: f64) -> Forecast {
        let deviations_ahead = |elo: f64| match self.model() {
            Model::Normalised => elo / NELO_PER_DEVIATION,
            Model::Logistic => (expected_score(elo) - 0.5) / USUAL_DEVIATION,
        };
        // Each pair moves the ratio with this standard deviation, and so takes its square in time.
        let step = self.deviations_between_bounds(USUAL_DEVIATION);
        let drift = (deviations_ahead(elo) - deviations_ahead(self.elo0())) / step - 0.5;
        let (lower, upper) = self.bounds();
        let bounds = (lower - OVERSHOOT * step, upper + OVERSHOOT * step);
        let pairs = expected_exit_time(bounds, 0.0, drift) / (step * step);
        Forecast { elo, games: (2.0 * pairs.ceil()) as u64, chance_to_pass: chance_of_upper(bounds, drift) }
    }

    /// At both bounds, and at true Elos between them and beyond them.
    pub fn forecasts(&self) -> [Forecast; 9] {
        let shares_of_the_gap = [-1.0, -0.5, 0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0];
        shares_of_the_gap.map(|share| self.forecast(self.elo0() + share * (self.elo1() - self.elo0())))
    }
}

/// The gambler's ruin: the chance that a motion from 0 reaches the upper bound first.
fn chance_of_upper((lower, upper): (f64, f64), drift: f64) -> f64 {
    if drift.abs() < 1e-9 {
        -lower / (upper - lower)
    } else if drift < 0.0 {
        // The mirror image keeps the exponents negative.
        1.0 - chance_of_upper((-upper, -lower), -drift)
    } else {
        libm::expm1(2.0 * drift * lower) / libm::expm1(-2.0 * drift * (upper - lower))
    }
}
