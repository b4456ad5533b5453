//! What a phase asks for, and what it is told.

use opposition_model::{MatchupId, PairResult};
use serde::{Deserialize, Serialize};

/// What a pair is for. The column `phase` of the stored pairs holds its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum PairKind {
    Tune,
    Progress,
    /// Also every pair of a match and of self-play.
    Verify,
}

/// The tuned values of the first player and of the second. Both are empty outside a tune.
pub(super) type Values = [Vec<f64>; 2];

/// A pair that a phase wants played.
#[derive(Clone)]
pub(super) struct Request {
    pub kind: PairKind,
    pub matchup: MatchupId,
    pub supply: Supply,
    pub values: Values,
}

/// Where a pair's opening comes from.
#[derive(Clone, Copy)]
pub(super) enum Supply {
    /// The nth of the openings for tuning.
    Tuning(u64),
    NextFresh,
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
        Self { half_points: result.score(), is_drawn: Some(result.games.iter().all(|game| game.score == 1)) }
    }
}
