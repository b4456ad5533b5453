//! A number of pairs between two fixed players, each on a fresh opening.

use opposition_model::MatchupId;
use opposition_model::stats::Pentanomial;
use serde::{Deserialize, Serialize};

use super::request::{PairKind, PairScore, Request, Supply, Values};

/// The most pairs in flight. Unlike a tune's window, it has no effect on the result.
pub(crate) const SERIES_WINDOW: usize = 4096;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Series {
    pub most_pairs: u64,
    pub asked: u64,
    pub results: Pentanomial,
    /// The pairs in which both games were drawn. Unknown if that is not stored of every pair.
    pub drawn_pairs: Option<u64>,
}

impl Series {
    pub(super) fn new(most_pairs: u64) -> Self {
        Self { most_pairs, asked: 0, results: Pentanomial::default(), drawn_pairs: Some(0) }
    }

    /// Returns what it had played.
    pub(super) fn restart(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.most_pairs))
    }

    pub(super) fn tell(&mut self, score: PairScore) {
        self.results.add(score.half_points);
        self.drawn_pairs = self.drawn_pairs.zip(score.is_drawn).map(|(pairs, is_drawn)| pairs + u64::from(is_drawn));
    }

    /// As many pairs as fit beside those `in_flight`. `values` may be costly, and is called only if there are any.
    pub(super) fn ask(
        &mut self,
        in_flight: usize,
        matchup: MatchupId,
        values: impl FnOnce() -> Values,
    ) -> Vec<Request> {
        let room = SERIES_WINDOW.saturating_sub(in_flight) as u64;
        let pairs = room.min(self.most_pairs - self.asked);
        if pairs == 0 {
            return Vec::new();
        }
        self.asked += pairs;
        vec![Request { kind: PairKind::Verify, matchup, supply: Supply::NextFresh, values: values() }; pairs as usize]
    }
}
