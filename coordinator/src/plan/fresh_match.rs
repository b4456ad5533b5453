//! The phase that makes a claim: a match, or a tune's answer against its start.

use opposition_model::stats::Sprt;
use opposition_model::{FreshMatch, MatchupId};
use serde::{Deserialize, Serialize};

use super::request::{PairScore, Request, Values};
use super::series::Series;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct MatchPhase {
    pub series: Series,
    #[serde(rename = "limit")]
    pub matchup: MatchupId,
    sprt: Option<Sprt>,
    /// The SPRT has reached a verdict. A larger budget does not undo that.
    is_decided: bool,
}

impl MatchPhase {
    pub(super) fn new(FreshMatch { matchup, most_pairs, sprt }: FreshMatch) -> Self {
        Self { series: Series::new(most_pairs), matchup, sprt, is_decided: false }
    }

    pub(super) fn ask(&mut self, in_flight: usize, values: impl FnOnce() -> Values) -> Vec<Request> {
        self.series.ask(in_flight, self.matchup, values)
    }

    pub(super) fn tell(&mut self, score: PairScore) {
        self.series.tell(score);
        self.is_decided = self.sprt.is_some_and(|sprt| sprt.verdict(&self.series.results).is_decided());
    }

    /// Returns what it had played.
    pub(super) fn restart(&mut self) -> Series {
        self.is_decided = false;
        self.series.restart()
    }

    pub(super) fn is_finished(&self) -> bool {
        self.is_decided || self.series.results.pairs() >= self.series.most_pairs
    }
}
