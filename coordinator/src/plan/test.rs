//! The stage that makes a claim: a match, or a tune's answer against its start.

use opposition_optimiser::stats::Sprt;
use opposition_spec::definition::{LimitId, Test};
use serde::{Deserialize, Serialize};

use super::series::Series;
use super::stage::{PairScore, Request, Values};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TestStage {
    pub series: Series,
    pub limit: LimitId,
    sprt: Option<Sprt>,
    /// The SPRT has reached a verdict.
    pub is_decided: bool,
}

impl TestStage {
    pub fn new(test: &Test) -> Self {
        Self { series: Series::new(test.most_pairs), limit: test.limit, sprt: test.sprt, is_decided: false }
    }

    pub fn ask(&mut self, in_flight: usize, values: impl FnOnce() -> Values) -> Vec<Request> {
        self.series.ask(in_flight, self.limit, values)
    }

    pub fn tell(&mut self, score: PairScore) {
        self.series.tell(score);
        self.is_decided = self.sprt.is_some_and(|sprt| sprt.verdict(&self.series.results).is_some());
    }

    /// Returns what it had played.
    pub fn restart(&mut self) -> Series {
        self.is_decided = false;
        let unplayed = Series::new(self.series.most_pairs);
        std::mem::replace(&mut self.series, unplayed)
    }

    /// A test that is decided stays so.
    pub fn extend(&mut self, pairs: u64) {
        self.series.most_pairs = pairs;
    }

    pub fn is_finished(&self) -> bool {
        self.is_decided || self.series.results.pairs() >= self.series.most_pairs
    }
}
