//! An SPRT's log-likelihood ratio as a Brownian motion with drift, which starts at 0 and stops at either bound.
//!
//! Outcomes are ranked stage-wise: the earlier a test passes the better, the earlier it fails the worse, and those
//! that are still running lie in between, by their ratio. The formulas come from the method of images.

use std::f64::consts::{PI, SQRT_2};

/// After this many times the squared distance between the bounds, every test has long ended.
const LONGEST_TIME: f64 = 50.0;
/// An image this many standard deviations away adds nothing.
const REACH: f64 = 10.0;

/// Where a test stands. Time is measured so that the ratio's variance grows by 1 in each unit.
pub(super) struct Path {
    lower: f64,
    upper: f64,
    time: f64,
    end: f64,
}

impl Path {
    /// The last pair overshoots a bound, which is as if the bound had been there.
    pub(super) fn new((lower, upper): (f64, f64), time: f64, end: f64) -> Self {
        let (lower, upper) = (lower.min(end), upper.max(end));
        Self { lower, upper, time: time.min(LONGEST_TIME * (upper - lower) * (upper - lower)), end }
    }

    /// The drift under which a test does better than this one with this `chance`.
    pub(super) fn drift_at(&self, chance: f64) -> f64 {
        let reach = REACH * (1.0 / self.time.sqrt() + 1.0 / self.upper - 1.0 / self.lower);
        let (mut low, mut high) = (self.end / self.time - reach, self.end / self.time + reach);
        for _ in 0..40 {
            let middle = (low + high) / 2.0;
            if self.chance_of_better(middle) < chance { low = middle } else { high = middle }
        }
        (low + high) / 2.0
    }

    /// The chance that a test with this drift does better than this one.
    pub(super) fn chance_of_better(&self, drift: f64) -> f64 {
        let period = 2.0 * (self.upper - self.lower);
        let images = (REACH * self.time.sqrt() / period) as i32 + 1;
        let of_image = |image: i32| {
            let shift = f64::from(image) * period;
            self.has_passed(drift, self.upper + shift) + self.is_ahead(drift, shift)
                - self.is_ahead(drift, 2.0 * self.upper + shift)
        };
        let chance: f64 = (-images..=images).map(of_image).sum();
        if chance > 0.0 { chance.min(1.0) } else { 0.0 }
    }

    /// One image's part of the chance to have reached the upper bound by now, before the lower one.
    fn has_passed(&self, drift: f64, image: f64) -> f64 {
        let (distance, deviation) = (image.abs(), self.time.sqrt());
        let part = |speed: f64| {
            weighted_tail(drift * self.upper - speed * distance, (distance - speed * self.time) / deviation)
        };
        image.signum() * (part(drift) + part(-drift))
    }

    /// One image's part of the chance to be still running, with a higher ratio.
    fn is_ahead(&self, drift: f64, image: f64) -> f64 {
        let [from, to] = [self.end, self.upper].map(|ratio| (ratio - image - drift * self.time) / self.time.sqrt());
        // Tails near 1 would lose their digits when subtracted, and the normal distribution is symmetric.
        let (from, to) = if from > 0.0 { (from, to) } else { (-to, -from) };
        weighted_tail(drift * image, from) - weighted_tail(drift * image, to)
    }
}

/// The normal distribution's mass above `z`, times e to the `exponent`. Either alone may be out of a float's range.
fn weighted_tail(exponent: f64, z: f64) -> f64 {
    let log_tail = if z < 30.0 {
        libm::log(libm::erfc(z / SQRT_2) / 2.0)
    } else {
        -z * z / 2.0 - libm::log((z + 1.0 / z) * (2.0 * PI).sqrt())
    };
    libm::exp(exponent + log_tail)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOUNDS: (f64, f64) = (-2.0, 3.0);

    #[test]
    fn the_chance_to_pass_at_all_is_that_of_the_gamblers_ruin() {
        for drift in [-0.5_f64, 0.1, 0.5, 2.0] {
            let expected = (1.0 - (4.0 * drift).exp()) / ((-6.0 * drift).exp() - (4.0 * drift).exp());
            for end in [BOUNDS.0, 0.0, BOUNDS.1] {
                let chance = Path::new(BOUNDS, 1e6, end).chance_of_better(drift);
                assert!((chance - expected).abs() < 1e-6, "{chance} against {expected} at {drift}");
            }
        }
    }

    #[test]
    fn far_from_both_bounds_the_ratio_is_normal() {
        let path = Path::new(BOUNDS, 0.01, 0.05);
        assert!((path.drift_at(0.5) - 5.0).abs() < 1e-6);
        assert!((path.drift_at(0.975) - 24.599_64).abs() < 1e-4);
    }
}
