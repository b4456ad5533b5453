//! What all stages have in common. Each kind has its `ask` and `tell` in a file of its own.

use opposition_optimiser::stats::Pentanomial;
use opposition_proto::PairResult;
use opposition_spec::definition::{Definition, LimitId};
use serde::{Deserialize, Serialize};

use super::optimiser::Snapshot;
use super::self_play::SelfPlayStage;
use super::series::Series;
use super::test::TestStage;
use super::tune::{Ending, TuneStage};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    Tune(TuneStage),
    Test(TestStage),
    SelfPlay(SelfPlayStage),
}

/// What a pair is for, as SQL shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Phase {
    Tune,
    Progress,
    /// Also every pair of a match and of self-play.
    Verify,
}

/// The tuned values of the first player and of the second. Both are empty outside a tune.
pub(super) type Values = (Vec<f64>, Vec<f64>);

/// A pair that a stage wants played.
#[derive(Clone)]
pub(super) struct Request {
    pub phase: Phase,
    pub limit: LimitId,
    pub supply: Supply,
    pub values: Values,
}

/// What a plan is told of a pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PairScore {
    /// The first player's, from 0 to 4.
    pub half_points: u8,
    /// Whether both games were drawn, where that is known.
    pub is_drawn: Option<bool>,
}

impl From<u8> for PairScore {
    fn from(half_points: u8) -> Self {
        Self { half_points, is_drawn: None }
    }
}

impl From<&PairResult> for PairScore {
    fn from(result: &PairResult) -> Self {
        Self { half_points: result.score(), is_drawn: Some(result.games().all(|game| game.score == 1)) }
    }
}

/// Where a pair's opening comes from.
#[derive(Clone, Copy)]
pub(super) enum Supply {
    /// The nth of the openings for tuning.
    Tuning(u64),
    NextFresh,
}

/// Something worth storing that a result brought about.
#[derive(Clone, Debug)]
pub(crate) enum Milestone {
    Generation(Snapshot),
    ProgressMatch { after_games: u64, results: Pentanomial },
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tune => "tune",
            Self::Progress => "progress",
            Self::Verify => "verify",
        }
    }
}

impl Stage {
    /// In pairs at the stage's own limit.
    pub fn budget(&self) -> u64 {
        match self {
            Self::Tune(tune) => tune.optimiser().budget(),
            Self::Test(test) => test.series.most_pairs,
            Self::SelfPlay(self_play) => self_play.series.most_pairs,
        }
    }

    pub fn spent(&self) -> u64 {
        match self {
            Self::Tune(tune) => tune.optimiser().spent(),
            Self::Test(test) => test.series.results.pairs(),
            Self::SelfPlay(self_play) => self_play.series.results.pairs(),
        }
    }

    pub fn series(&self) -> Option<&Series> {
        match self {
            Self::Tune(_) => None,
            Self::Test(test) => Some(&test.series),
            Self::SelfPlay(self_play) => Some(&self_play.series),
        }
    }

    pub fn is_finished(&self) -> bool {
        match self {
            Self::Test(test) => test.is_finished(),
            Self::Tune(tune) if tune.ending == Ending::CutShort => true,
            Self::Tune(_) | Self::SelfPlay(_) => self.spent() >= self.budget(),
        }
    }

    /// In pairs at the run's own limit.
    pub fn cost_left(&self, definition: &Definition) -> f64 {
        let limit = match self {
            Self::Test(test) => test.limit,
            Self::Tune(_) | Self::SelfPlay(_) => LimitId::OWN,
        };
        if self.is_finished() { 0.0 } else { (self.budget() - self.spent()) as f64 * definition.limit(limit).cost }
    }
}
