//! Fishtest's chi-squared test of whether all workers draw their results from one distribution.

use std::f64::consts::SQRT_2;

use super::Pentanomial;

/// A worker is left out unless more pairs than this are expected of it in each of lost, level and won.
const LEAST_EXPECTED: f64 = 5.0;

/// How well the workers of one run agree.
#[derive(Clone, Debug, PartialEq)]
pub struct Agreement {
    pub chi_squared: f64,
    pub degrees_of_freedom: usize,
    /// The chance that honest workers disagree this much.
    pub p_value: f64,
    /// Each worker's departure from the rest in standard deviations, from 0 to 37. `None` if it has too few pairs.
    pub residuals: Vec<Option<f64>>,
}

impl Agreement {
    /// `None` unless at least two workers have enough pairs.
    pub fn of(workers: &[Pentanomial]) -> Option<Self> {
        let lost_level_won = |results: &Pentanomial| {
            let counts = results.0.map(|count| count as f64);
            Some([counts[0] + counts[1], counts[2], counts[3] + counts[4]])
        };
        let mut rows: Vec<Option<[f64; 3]>> = workers.iter().map(lost_level_won).collect();
        let columns = drop_small_rows(&mut rows);
        let degrees_of_freedom = 2 * rows.iter().flatten().count().checked_sub(1).filter(|&others| others > 0)?;

        let mut chi_squared = 0.0;
        let mut residual = |row: [f64; 3]| {
            let share = total(&row) / total(&columns);
            let term =
                |(seen, column): (&f64, f64)| (seen - share * column) * (seen - share * column) / (share * column);
            let own: f64 = row.iter().zip(columns).map(term).sum();
            chi_squared += own;
            normal_deviate(libm::exp(-own / (1.0 - share) / 2.0))
        };
        let residuals = rows.iter().map(|row| row.map(&mut residual)).collect();
        Some(Self { chi_squared, degrees_of_freedom, p_value: upper_tail(chi_squared, degrees_of_freedom), residuals })
    }

    /// The worker that departs most, if the workers disagree at p < 0.001 or its residual is over 7.
    pub fn suspect(&self) -> Option<usize> {
        let tested = self.residuals.iter().enumerate().filter_map(|(worker, residual)| Some((worker, (*residual)?)));
        let (worker, residual) = tested.max_by(|a, b| a.1.total_cmp(&b.1))?;
        (self.p_value < 0.001 || residual > 7.0).then_some(worker)
    }
}

fn total(counts: &[f64; 3]) -> f64 {
    counts.iter().sum()
}

/// Returns the column totals of the rows that remain.
fn drop_small_rows(rows: &mut [Option<[f64; 3]>]) -> [f64; 3] {
    loop {
        let columns = [0, 1, 2].map(|column| rows.iter().flatten().map(|row| row[column]).sum());
        let rarest_share = columns.into_iter().fold(f64::MAX, f64::min) / total(&columns).max(1.0);
        let is_small = |row: &mut [f64; 3]| total(row) * rarest_share <= LEAST_EXPECTED;
        if rows.iter_mut().filter_map(|row| row.take_if(is_small)).count() == 0 {
            return columns;
        }
    }
}

/// The upper tail of the chi-squared distribution, which for even degrees of freedom is a Poisson sum.
fn upper_tail(chi_squared: f64, degrees_of_freedom: usize) -> f64 {
    let mean = (chi_squared / 2.0).max(f64::MIN_POSITIVE);
    let term = |k: usize| libm::exp(k as f64 * libm::log(mean) - mean - libm::lgamma(k as f64 + 1.0));
    (0..degrees_of_freedom / 2).map(term).sum::<f64>().min(1.0)
}

/// The z, at least 0, above which the standard normal distribution has the mass `tail`.
fn normal_deviate(tail: f64) -> f64 {
    let (mut low, mut high) = (0.0, 37.0);
    for _ in 0..50 {
        let middle = (low + high) / 2.0;
        if libm::erfc(middle / SQRT_2) / 2.0 > tail { low = middle } else { high = middle }
    }
    low
}
