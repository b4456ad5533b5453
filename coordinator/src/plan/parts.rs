//! The phase that measures many changes at once: its matchups take turns, and each pair counts for every change.

use opposition_model::stats::Pentanomial;
use opposition_model::{MatchupId, Parts};
use serde::{Deserialize, Serialize};

use super::request::{PairScore, Request, Values};
use super::series::Series;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct PartsPhase {
    pub series: Series,
    /// For each change, from the side that it was on.
    pub results: Vec<Pentanomial>,
}

impl PartsPhase {
    pub(super) fn new(parts: &Parts, most_pairs: u64) -> Self {
        Self { series: Series::new(most_pairs), results: vec![Pentanomial::default(); parts.changes.len()] }
    }

    pub(super) fn ask(&mut self, parts: &Parts, in_flight: usize) -> Vec<Request> {
        let numbers = self.series.asked..;
        let requests = self.series.ask(in_flight, MatchupId::FIRST, Values::default).into_iter().zip(numbers);
        requests.map(|(request, number)| Request { matchup: parts.matchup_of_pair(number), ..request }).collect()
    }

    pub(super) fn tell(&mut self, matchup: MatchupId, score: PairScore) {
        self.series.tell(score);
        for (change, results) in self.results.iter_mut().enumerate() {
            let is_first = Parts::side(matchup, change) == 0;
            results.add(if is_first { score.half_points } else { 4 - score.half_points });
        }
    }

    /// Returns what it had played.
    pub(super) fn restart(&mut self) -> Series {
        self.results.fill(Pentanomial::default());
        self.series.restart()
    }
}
