//! Notices when the whole worker has stood still, as after Ctrl-Z or while its job or machine was suspended.
//!
//! The clocks run on meanwhile, so an engine that was thinking would seem to have hung or overstepped its time.

use std::convert::Infallible;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const BEAT_INTERVAL: Duration = Duration::from_millis(100);
/// A longer gap between two beats is a standstill.
const LONGEST_GAP: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Pulse(Mutex<Beats>);

#[derive(Default)]
struct Beats {
    latest: Option<Instant>,
    end_of_standstill: Option<Instant>,
}

impl Pulse {
    pub(crate) async fn keep_beating(&self) -> Infallible {
        loop {
            self.beats().add(Instant::now());
            tokio::time::sleep(BEAT_INTERVAL).await;
        }
    }

    pub(crate) fn has_stood_still_since(&self, start: Instant) -> bool {
        let mut beats = self.beats();
        // The caller may have woken before the next regular beat.
        beats.add(Instant::now());
        beats.end_of_standstill.is_some_and(|end| end > start)
    }

    fn beats(&self) -> std::sync::MutexGuard<'_, Beats> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

impl Beats {
    fn add(&mut self, now: Instant) {
        if self.latest.replace(now).is_some_and(|before| now - before > LONGEST_GAP) {
            self.end_of_standstill = Some(now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_gap_is_a_standstill() {
        let (mut beats, start) = (Beats::default(), Instant::now());
        let at = |milliseconds| start + Duration::from_millis(milliseconds);
        for milliseconds in [0, 100, 550, 1000] {
            beats.add(at(milliseconds));
        }
        assert_eq!(beats.end_of_standstill, None);
        for milliseconds in [1600, 1700] {
            beats.add(at(milliseconds));
        }
        assert_eq!(beats.end_of_standstill, Some(at(1600)));
    }
}
