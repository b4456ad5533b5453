//! Intervals for the mean of a few measurements.

/// The 97.5% quantile of Student's distribution, to within 1%.
pub(crate) fn student_t(degrees_of_freedom: usize) -> f64 {
    match degrees_of_freedom {
        0 | 1 => 12.71,
        2 => 4.30,
        3 => 3.18,
        more => 1.96 + 2.4 / (more as f64 - 1.05),
    }
}
