//! How long an SPRT will go on, by Wald's formula for a Brownian motion between two bounds.

use super::pentanomial::{Pentanomial, mean_and_deviation};
use super::sprt::Sprt;

/// Below this drift the formula loses its digits, and the motion is as good as level.
const LEVEL_DRIFT: f64 = 1e-6;

/// The mean time that a motion from `start` takes to reach either bound, if its variance grows by 1 in each unit.
pub fn expected_exit_time((lower, upper): (f64, f64), start: f64, drift: f64) -> f64 {
    // With the motion mirrored so that it rises, no exponential can overflow.
    let (ahead, behind) = if drift >= 0.0 { (upper - start, start - lower) } else { (start - lower, upper - start) };
    let (speed, width) = (drift.abs(), upper - lower);
    if ahead <= 0.0 || behind <= 0.0 {
        return 0.0;
    }
    if speed < LEVEL_DRIFT {
        return ahead * behind;
    }
    let chance_to_end_ahead = libm::expm1(-2.0 * speed * behind) / libm::expm1(-2.0 * speed * width);
    (chance_to_end_ahead * width - behind) / speed
}

/// The pairs until the ratio reaches one of the `bounds`, if it drifts on as it has so far.
pub fn expected_pairs_left(sprt: &Sprt, bounds: (f64, f64), results: &Pentanomial) -> f64 {
    let (pairs, shares) = results.distribution();
    let (_, deviation) = mean_and_deviation(&shares);
    let step = sprt.deviations_between_bounds(deviation);
    let (llr, time_of_a_pair) = (sprt.llr(results), step * step);
    expected_exit_time(bounds, llr, llr / (pairs * time_of_a_pair)) / time_of_a_pair
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Model;

    #[test]
    fn the_exit_time_has_its_known_values() {
        let time = |start, drift| expected_exit_time((-3.0, 3.0), start, drift);
        assert_eq!([time(1.0, 0.0), time(3.0, -1.0), time(-4.0, 1.0)], [8.0, 0.0, 0.0]);
        assert!((time(1.0, 2e-6) - 8.0).abs() < 1e-3);
        for drift in [0.1, -0.5, 2.0, -1e4] {
            assert!((time(0.0, drift) - 3.0 * libm::tanh(3.0 * drift) / drift).abs() < 1e-9, "{drift}");
        }
        assert!((time(1.0, 100.0) - 0.02).abs() < 1e-9 && (time(1.0, -100.0) - 0.04).abs() < 1e-9);
    }

    #[test]
    fn a_clear_gain_that_goes_on_reaches_its_bound_when_expected() {
        for model in [Model::Normalised, Model::Logistic] {
            let sprt = Sprt::new(0.0, 5.0, model).unwrap();
            let after = |tens: u64| Pentanomial([1, 1, 3, 3, 2].map(|pairs| pairs * tens));
            let last = (1..).find(|&tens| sprt.verdict(&after(tens)).is_decided()).unwrap();
            let expected = expected_pairs_left(&sprt, sprt.bounds(), &after(5));
            assert!((expected - 10.0 * (last - 5) as f64).abs() <= 10.0, "{expected} against {last} tens");
        }
    }
}
