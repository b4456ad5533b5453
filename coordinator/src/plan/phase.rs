//! What all phases of a plan have in common. Each kind has its `ask` and `tell` in a file of its own.

use opposition_model::{MatchupId, Run};
use serde::{Deserialize, Serialize};

use super::fresh_match::MatchPhase;
use super::parts::PartsPhase;
use super::series::Series;
use super::tune::{Ending, TunePhase};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    Tune(TunePhase),
    #[serde(rename = "test")]
    Match(MatchPhase),
    /// Games for training data. No result changes what it asks.
    SelfPlay {
        series: Series,
    },
    Parts(PartsPhase),
}

impl Phase {
    /// In pairs of the phase's own matchup.
    pub(super) fn budget(&self) -> u64 {
        match self {
            Self::Tune(tune) => tune.optimiser().budget(),
            Self::Match(MatchPhase { series, .. })
            | Self::Parts(PartsPhase { series, .. })
            | Self::SelfPlay { series } => series.most_pairs,
        }
    }

    pub(super) fn spent(&self) -> u64 {
        match self {
            Self::Tune(tune) => tune.optimiser().spent(),
            Self::Match(MatchPhase { series, .. })
            | Self::Parts(PartsPhase { series, .. })
            | Self::SelfPlay { series } => series.results.pairs(),
        }
    }

    pub(super) fn series(&self) -> Option<&Series> {
        match self {
            Self::Tune(_) => None,
            Self::Match(MatchPhase { series, .. })
            | Self::Parts(PartsPhase { series, .. })
            | Self::SelfPlay { series } => Some(series),
        }
    }

    pub(super) fn is_finished(&self) -> bool {
        match self {
            Self::Match(phase) => phase.is_finished(),
            Self::Tune(tune) if tune.ending == Ending::CutShort => true,
            Self::Tune(_) | Self::Parts(_) | Self::SelfPlay { .. } => self.spent() >= self.budget(),
        }
    }

    /// In pairs of the run's own matchup.
    pub(super) fn cost_left(&self, run: &Run) -> f64 {
        let matchup = match self {
            Self::Match(phase) => phase.matchup,
            Self::Tune(_) | Self::Parts(_) | Self::SelfPlay { .. } => MatchupId::FIRST,
        };
        if self.is_finished() { 0.0 } else { (self.budget() - self.spent()) as f64 * run.cost(matchup) }
    }
}
