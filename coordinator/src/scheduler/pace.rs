//! How fast a run goes. Games are counted by their cost, in games at the run's own limit.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use opposition_model::MatchupId;

use super::ids::Time;

/// The recent speed is taken over this much busy time, or over ten pairs' time if that is longer.
const RECENT: Duration = Duration::from_secs(20);
const SAMPLE_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Pace {
    /// The time during which some worker held a lease.
    busy: Duration,
    /// The time between its leases during which its workers played other runs.
    between_turns: Duration,
    /// Whether it has not begun, or has been paused or kept waiting since its last lease.
    is_interrupted: bool,
    games: f64,
    counted_until: Time,
    samples: VecDeque<Sample>,
    /// One seat's time for a pair of each matchup, averaged over recent reports.
    pair_times: BTreeMap<MatchupId, Duration>,
}

#[derive(Clone, Copy)]
struct Sample {
    busy: Duration,
    between_turns: Duration,
    games: f64,
}

impl Pace {
    pub(super) fn new(now: Time, busy: Duration, games: f64) -> Self {
        let between_turns = Duration::ZERO;
        let samples = VecDeque::from([Sample { busy, between_turns, games }]);
        Self {
            busy,
            between_turns,
            is_interrupted: true,
            games,
            counted_until: now,
            samples,
            pair_times: BTreeMap::new(),
        }
    }

    /// To be called before the run goes from idle to busy or back.
    pub(super) fn advance(&mut self, now: Time, was_busy: bool) {
        let passed = now.saturating_sub(self.counted_until);
        if was_busy {
            self.busy += passed;
            self.is_interrupted = false;
        } else if !self.is_interrupted {
            self.between_turns += passed;
        }
        self.counted_until = now;
        if self.samples.back().is_none_or(|sample| self.busy >= sample.busy + SAMPLE_INTERVAL) {
            self.samples.push_back(Sample { busy: self.busy, between_turns: self.between_turns, games: self.games });
        }
        let recent = RECENT.max(10 * self.pair_times.values().copied().max().unwrap_or_default());
        while self.samples.get(1).is_some_and(|sample| sample.busy + recent <= self.busy) {
            self.samples.pop_front();
        }
    }

    /// The time until its next lease says nothing of its speed.
    pub(super) fn note_interruption(&mut self) {
        self.is_interrupted = true;
    }

    pub(super) fn count_games(&mut self, games: f64) {
        self.games += games;
    }

    pub(super) fn pair_time(&self, matchup: MatchupId) -> Option<Duration> {
        self.pair_times.get(&matchup).copied()
    }

    pub(super) fn note_pair_time(&mut self, matchup: MatchupId, time: Duration) {
        self.pair_times.insert(matchup, blend(self.pair_time(matchup), time));
    }

    pub(super) fn seconds(&self) -> f64 {
        self.busy.as_secs_f64()
    }

    /// Over the time for which it was played.
    pub(super) fn overall_speed(&self) -> f64 {
        speed(self.games, self.busy)
    }

    /// By the clock, so that the speeds of runs that take turns add up to that of their workers.
    pub(super) fn recent_speed(&self) -> f64 {
        self.samples.front().map_or(0.0, |then| {
            speed(self.games - then.games, (self.busy - then.busy) + (self.between_turns - then.between_turns))
        })
    }
}

fn speed(games: f64, time: Duration) -> f64 {
    if time.is_zero() { 0.0 } else { games / time.as_secs_f64() }
}

/// A moving average that a new measurement shifts by a quarter.
pub(super) fn blend(average: Option<Duration>, latest: Duration) -> Duration {
    average.map_or(latest, |average| (3 * average + latest) / 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_turns_of_other_runs_slow_a_run_and_a_pause_does_not() {
        let second = Duration::from_secs(1);
        let (mut pace, mut now) = (Pace::new(Time::ZERO, Duration::ZERO, 0.0), Time::ZERO);
        // It has every fourth second of a worker that plays 100 games in each.
        for turn in 0..60 {
            if turn == 50 {
                pace.note_interruption();
                now += 3600 * second;
            }
            now += 3 * second;
            pace.advance(now, false);
            now += second;
            pace.count_games(100.0);
            pace.advance(now, true);
        }
        assert!((25.0..27.0).contains(&pace.recent_speed()), "{}", pace.recent_speed());
        assert_eq!((pace.seconds(), pace.overall_speed()), (60.0, 100.0));
    }
}
