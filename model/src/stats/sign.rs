//! The sign test: whether something happens to one of two players more often than chance allows.

use std::f64::consts::LN_2;

/// The chance that `own` or more of `own + other` fair tosses fall one way.
///
/// ```
/// assert!((opposition_model::stats::chance_of_excess(9, 2) - 67.0 / 2048.0).abs() < 1e-12);
/// ```
pub fn chance_of_excess(own: u64, other: u64) -> f64 {
    let tosses = own + other;
    let log_factorial = |n: u64| libm::lgamma(n as f64 + 1.0);
    let chance_of = |fewer: u64| {
        libm::exp(log_factorial(tosses) - log_factorial(fewer) - log_factorial(tosses - fewer) - tosses as f64 * LN_2)
    };
    (0..=other).map(chance_of).sum::<f64>().min(1.0)
}
