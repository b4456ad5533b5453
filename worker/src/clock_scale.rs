//! Keeps the factor for a run's clocks up to date, since a machine's speed drifts with its heat and its other work.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

const SHORTEST_INTERVAL: Duration = Duration::from_secs(300);
/// Measuring takes at most one part in this many of a seat's time.
const PLAY_PER_MEASUREMENT: u32 = 50;
/// The factor is the mean of this many of the latest measurements.
const MEASUREMENTS_KEPT: usize = 3;

/// It is told the time, and measures nothing itself.
#[derive(Default)]
pub(crate) struct ClockScale {
    measurements: VecDeque<f64>,
    next_measurement: Option<Instant>,
}

impl ClockScale {
    /// The factor to play by, or `None` if the caller is to measure it and [`ClockScale::record`] that.
    ///
    /// Until there is a first measurement every caller measures, which keeps all seats busy meanwhile. Later only one
    /// does, while the others play.
    pub(crate) fn current(&mut self, now: Instant) -> Option<f64> {
        if now < self.next_measurement? {
            return Some(self.mean());
        }
        self.next_measurement = Some(now + SHORTEST_INTERVAL);
        None
    }

    /// Returns the factor to play by.
    pub(crate) fn record(&mut self, scale: f64, started: Instant, now: Instant) -> f64 {
        if self.measurements.len() == MEASUREMENTS_KEPT {
            self.measurements.pop_front();
        }
        self.measurements.push_back(scale);
        self.next_measurement = Some(now + SHORTEST_INTERVAL.max(PLAY_PER_MEASUREMENT * (now - started)));
        self.mean()
    }

    fn mean(&self) -> f64 {
        self.measurements.iter().sum::<f64>() / self.measurements.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_seat_measures_again_now_and_then_and_old_measurements_fade() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut scale = ClockScale::default();
        assert_eq!([scale.current(at(0)), scale.current(at(0))], [None, None]);
        assert_eq!(scale.record(1.0, at(0), at(1)), 1.0);
        assert_eq!([300, 301, 302].map(|seconds| scale.current(at(seconds))), [Some(1.0), None, Some(1.0)]);

        // A bench of 20 s is repeated less often.
        assert_eq!(scale.record(2.0, at(301), at(321)), 1.5);
        assert_eq!([1320, 1321].map(|seconds| scale.current(at(seconds))), [Some(1.5), None]);
        scale.record(2.0, at(1321), at(1322));
        assert_eq!(scale.record(2.0, at(1700), at(1701)), 2.0);
    }
}
