//! What a run is for.

use serde::{Deserialize, Serialize};

use super::{Parts, Run, Tune};
use crate::MatchupId;
use crate::stats::Sprt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Match(Match),
    Tune(Tune),
    SelfPlay(SelfPlay),
    /// The commits of `test --each`. A pool plays such a run too, but has no number among the runs.
    Parts(Parts),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Match {
    /// Ends the match early.
    pub sprt: Option<Sprt>,
}

/// Games for training data, which make no claim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SelfPlay {
    pub data_format: DataFormat,
}

/// The kind of file that `data generate` writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DataFormat {
    /// Quiet positions, for `train eval`
    #[default]
    Records,
    /// Whole games, for bullet and other trainers
    Viriformat,
}

/// A kind as lists, JSON and the column `runs.kind` name it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum KindName {
    Tune,
    Match,
    #[serde(rename = "data")]
    #[strum(serialize = "data")]
    SelfPlay,
    Parts,
}

impl Kind {
    pub fn name(&self) -> KindName {
        match self {
            Self::Tune(_) => KindName::Tune,
            Self::Match(_) => KindName::Match,
            Self::SelfPlay(_) => KindName::SelfPlay,
            Self::Parts(_) => KindName::Parts,
        }
    }
}

/// Games on fresh openings that make a claim: the whole of a match, or one verification of a tune.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FreshMatch {
    pub matchup: MatchupId,
    pub most_pairs: u64,
    pub sprt: Option<Sprt>,
}

impl Run {
    /// The SPRT that ends a match, or a tune's first verification.
    pub fn sprt(&self) -> Option<Sprt> {
        match &self.kind {
            Kind::Match(Match { sprt }) | Kind::Tune(Tune { sprt, .. }) => *sprt,
            Kind::SelfPlay(_) | Kind::Parts(_) => None,
        }
    }

    /// In the order in which they are played. A tune's first is at its own limit, and may have no pairs.
    pub fn fresh_matches(&self) -> Vec<FreshMatch> {
        self.fresh_matches_after(u64::MAX)
    }

    /// The same for a tune that is finished early, after so many tuning games.
    pub fn fresh_matches_after(&self, tuning_games: u64) -> Vec<FreshMatch> {
        let own = |games: u64| FreshMatch { matchup: MatchupId::FIRST, most_pairs: games / 2, sprt: self.sprt() };
        let tune = match &self.kind {
            Kind::Match(_) => return vec![own(self.games)],
            Kind::SelfPlay(_) | Kind::Parts(_) => return Vec::new(),
            Kind::Tune(tune) => tune,
        };
        let places = 1 + tune.cheaper_rungs().len()..;
        let further = tune.further_verifications.iter().zip(places).map(|(verification, place)| FreshMatch {
            matchup: MatchupId(place),
            most_pairs: verification.pairs(&tune.parameters, tuning_games),
            sprt: None,
        });
        std::iter::once(own(tune.verify_games)).chain(further).collect()
    }
}
