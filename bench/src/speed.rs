//! `bench speed`: how much faster one build is than another, on a machine whose own speed wanders.

use serde::Serialize;

use crate::student::student_t;

pub const USUAL_ROUNDS: u32 = 30;

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub rounds: u32,
    /// The geometric means, in nodes a second: the candidate's and the base's.
    pub nps: [f64; 2],
    /// By how much the candidate is faster.
    pub speedup_percent: f64,
    /// The ends of its 95% interval.
    pub interval_percent: [f64; 2],
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Faster,
    Slower,
    /// The interval includes 0.
    Equal,
}

/// `measure` gives one speed of the candidate, which is side 0, or of the base. There must be at least two `rounds`.
///
/// A round measures both sides, so a slow change of the machine's speed cancels. They take turns to go first, so
/// whatever favours the second cancels too.
pub fn compare<E>(rounds: u32, mut measure: impl FnMut(usize) -> Result<f64, E>) -> Result<Comparison, E> {
    // These two only load the programs and warm the processor.
    measure(0)?;
    measure(1)?;
    let mut log_speeds = [Vec::new(), Vec::new()];
    for round in 0..rounds {
        for side in if round % 2 == 0 { [0, 1] } else { [1, 0] } {
            log_speeds[side].push(measure(side)?.ln());
        }
    }

    let leads: Vec<f64> = log_speeds[0].iter().zip(&log_speeds[1]).map(|(candidate, base)| candidate - base).collect();
    let lead = mean(&leads);
    let degrees_of_freedom = leads.len() - 1;
    let variance = leads.iter().map(|each| (each - lead).powi(2)).sum::<f64>() / degrees_of_freedom as f64;
    let margin = student_t(degrees_of_freedom) * (variance / f64::from(rounds)).sqrt();
    let verdict = if lead > margin {
        Verdict::Faster
    } else if lead < -margin {
        Verdict::Slower
    } else {
        Verdict::Equal
    };
    let percent = |lead: f64| 100.0 * lead.exp_m1();
    Ok(Comparison {
        rounds,
        nps: log_speeds.map(|speeds| mean(&speeds).exp()),
        speedup_percent: percent(lead),
        interval_percent: [lead - margin, lead + margin].map(percent),
        verdict,
    })
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64;

    use super::*;

    const TRIALS: u64 = 1000;

    /// The machine slows by a fifth as it warms, wanders, favours every second bench, and now and then is disturbed.
    fn simulated(seed: u64, speedup_percent: f64) -> Comparison {
        let mut random = Pcg64::seed_from_u64(seed);
        let (mut machine, mut is_favoured) = (1e6, true);
        let measure = |side| {
            machine *= random.random_range(0.986..1.006);
            is_favoured = !is_favoured;
            let build = if side == 0 { 1.0 + speedup_percent / 100.0 } else { 1.0 };
            let order = if is_favoured { 1.01 } else { 1.0 };
            let disturbance = if random.random_bool(0.03) { 0.9 } else { 1.0 };
            Ok::<_, Infallible>(machine * build * order * disturbance * random.random_range(0.97..1.03))
        };
        compare(USUAL_ROUNDS, measure).unwrap()
    }

    fn share(speedup_percent: f64, holds: impl Fn(&Comparison) -> bool) -> f64 {
        (0..TRIALS).filter(|&seed| holds(&simulated(seed, speedup_percent))).count() as f64 / TRIALS as f64
    }

    #[test]
    fn three_percent_are_found_in_either_direction() {
        for (planted, verdict) in [(-3.0, Verdict::Slower), (3.0, Verdict::Faster)] {
            let found = share(planted, |found| found.verdict == verdict);
            let covered =
                share(planted, |found| (found.interval_percent[0]..found.interval_percent[1]).contains(&planted));
            assert!(found >= 0.95 && (0.93..0.99).contains(&covered), "{planted}: found {found}, covered {covered}");
        }
    }

    #[test]
    fn equal_builds_are_called_equal_nine_times_in_ten() {
        let equal = share(0.0, |found| found.verdict == Verdict::Equal);
        assert!(equal >= 0.9, "{equal}");
    }
}
