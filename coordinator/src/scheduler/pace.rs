//! How fast a run goes. Games are counted by their cost, in games at the run's own limit.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use opposition_model::MatchupId;

use super::ids::Time;

/// The recent speed is taken over this long, or over ten pairs' time if that is longer.
const RECENT: Duration = Duration::from_secs(20);
const SAMPLE_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Pace {
    /// The time during which some worker held a lease.
    busy: Duration,
    games: f64,
    counted_until: Time,
    samples: VecDeque<(Duration, f64)>,
    /// One seat's time for a pair of each matchup, averaged over recent reports.
    pair_times: BTreeMap<MatchupId, Duration>,
}

impl Pace {
    pub(super) fn new(now: Time, busy: Duration, games: f64) -> Self {
        Self { busy, games, counted_until: now, samples: VecDeque::from([(busy, games)]), pair_times: BTreeMap::new() }
    }

    /// To be called before the run goes from idle to busy or back.
    pub(super) fn advance(&mut self, now: Time, was_busy: bool) {
        if was_busy {
            self.busy += now.saturating_sub(self.counted_until);
        }
        self.counted_until = now;
        if self.samples.back().is_none_or(|&(at, _)| self.busy >= at + SAMPLE_INTERVAL) {
            self.samples.push_back((self.busy, self.games));
        }
        let recent = RECENT.max(10 * self.pair_times.values().copied().max().unwrap_or_default());
        while self.samples.get(1).is_some_and(|&(at, _)| at + recent <= self.busy) {
            self.samples.pop_front();
        }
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

    pub(super) fn overall_speed(&self) -> f64 {
        self.speed_since(Duration::ZERO, 0.0)
    }

    pub(super) fn recent_speed(&self) -> f64 {
        self.samples.front().map_or(0.0, |&(busy, games)| self.speed_since(busy, games))
    }

    fn speed_since(&self, busy: Duration, games: f64) -> f64 {
        let seconds = (self.busy - busy).as_secs_f64();
        if seconds > 0.0 { (self.games - games) / seconds } else { 0.0 }
    }
}

/// A moving average that a new measurement shifts by a quarter.
pub(super) fn blend(average: Option<Duration>, latest: Duration) -> Duration {
    average.map_or(latest, |average| (3 * average + latest) / 4)
}
