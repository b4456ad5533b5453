//! The stage that plays games for training data. No result changes what it asks.

use opposition_spec::definition::LimitId;
use serde::{Deserialize, Serialize};

use super::series::Series;
use super::stage::{PairScore, Request, Values};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SelfPlayStage {
    pub series: Series,
}

impl SelfPlayStage {
    pub fn new(pairs: u64) -> Self {
        Self { series: Series::new(pairs) }
    }

    pub fn ask(&mut self, in_flight: usize) -> Vec<Request> {
        self.series.ask(in_flight, LimitId::OWN, Values::default)
    }

    pub fn tell(&mut self, score: PairScore) {
        self.series.tell(score);
    }

    pub fn extend(&mut self, pairs: u64) {
        self.series.most_pairs = pairs;
    }
}
