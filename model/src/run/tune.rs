//! What a tune searches, at which limits, and how its answer is verified.

use opposition_optimiser::{Answer, Config, Method};
use serde::{Deserialize, Serialize};

use super::{Memory, Run, Tunables};
use crate::stats::Sprt;
use crate::status::FEWEST_PAIRS;
use crate::{Limit, MatchupId};

/// A tune pauses this often to play its answer so far against its start.
pub const PROGRESS_MATCHES: u64 = 7;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tune {
    pub method: Method,
    /// The version of the optimiser that the run began with.
    pub optimiser_version: u32,
    pub parameters: Tunables,
    /// The most pairs that may be asked and not yet told.
    pub window: u64,
    pub search: Search,
    /// The size of each progress match.
    pub progress_pairs: u64,
    /// Of the match of the answer against the start, at the run's own limit. With 0 there is none.
    pub verify_games: u64,
    /// Ends that match early.
    pub sprt: Option<Sprt>,
    pub further_verifications: Vec<FurtherVerification>,
    /// The earlier run whose values this one starts from.
    pub from: Option<u64>,
    #[serde(default, skip_serializing_if = "Memory::is_nothing")]
    pub memory: Memory,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Search {
    /// Every tuning game is played at the run's own limit.
    AtOneLimit,
    /// The run's own limit is the target, and rung 0. Rung `n` has the matchup `n`.
    Ladder { cheaper_rungs: Vec<Rung> },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rung {
    pub limit: Limit,
    /// How many of its games cost as much as one at the target.
    pub ratio: u32,
}

/// A match of the answer against the start at another limit than the run's own, or against the engine's defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FurtherVerification {
    pub limit: Limit,
    pub games: u64,
    /// Of one of its games, in games at the run's own limit.
    pub cost: f64,
    /// The tuning games that it is sized for, if it is meant to cost a share of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sized_for: Option<u64>,
    /// The engine's own value of each parameter, if those are the opponent in place of the start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defaults: Option<Vec<f64>>,
}

impl FurtherVerification {
    pub fn new(limit: Limit, games: u64, cost: f64) -> Self {
        Self { limit, games, cost, sized_for: None, defaults: None }
    }

    /// After a tuning of `parameters` that has ended with so many games.
    pub(super) fn pairs(&self, parameters: &Tunables, tuning_games: u64) -> u64 {
        // Only the coordinator knows the starts of a tune that continues another, and they may be the defaults.
        let starts = parameters.iter().map(|parameter| &parameter.start);
        if self.defaults.as_ref().is_some_and(|defaults| defaults.iter().eq(starts)) {
            return 0;
        }
        let pairs = self.games / 2;
        match self.sized_for.filter(|&planned| tuning_games < planned) {
            Some(planned) => (pairs.saturating_mul(tuning_games) / planned).max(FEWEST_PAIRS).min(pairs),
            None => pairs,
        }
    }
}

impl Search {
    /// Of every rung, from the target's 1. `None` unless it is a ladder.
    pub fn ratios(&self) -> Option<Vec<u32>> {
        let Self::Ladder { cheaper_rungs } = self else { return None };
        Some(std::iter::once(1).chain(cheaper_rungs.iter().map(|rung| rung.ratio)).collect())
    }
}

impl Tune {
    pub fn cheaper_rungs(&self) -> &[Rung] {
        match &self.search {
            Search::AtOneLimit => &[],
            Search::Ladder { cheaper_rungs } => cheaper_rungs,
        }
    }

    /// See [`Search::ratios`].
    pub fn ratios(&self) -> Option<Vec<u32>> {
        self.search.ratios()
    }

    /// The parameters' answers, from those of the optimiser.
    pub fn answers(&self, of_coordinates: &[Answer]) -> Vec<Answer> {
        let space = self.parameters.space();
        space.rounded(space.answers(of_coordinates))
    }
}

impl Run {
    /// What the answer meets in this matchup, if that is the engine's defaults and not the start.
    pub fn defaults_in(&self, matchup: MatchupId) -> Option<&[f64]> {
        let tune = self.tune()?;
        let place = matchup.0.checked_sub(1 + tune.cheaper_rungs().len())?;
        tune.further_verifications.get(place)?.defaults.as_deref()
    }

    /// What a tune's optimiser is made from. Its parameters are the coordinates of [`Tunables::space`].
    pub fn optimiser_config(&self) -> Option<Config> {
        self.tune().map(|tune| Config {
            method: tune.method,
            parameters: tune.parameters.space().coordinates(),
            pairs: self.games / 2,
            window: tune.window,
            seed: self.seed,
        })
    }
}
