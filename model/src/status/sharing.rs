//! Whether a stage shares its games, with whom, and if not, why.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Faults;
use crate::ClashCause;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sharing {
    /// The runs that it has shared games with, in order.
    pub pooled_with: Vec<u64>,
    /// The pools that have given it games, the oldest first.
    pub pools: Vec<PoolShare>,
    /// `None` if it never asked to share.
    pub standing: Option<Standing>,
}

/// What one pool has given one member.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PoolShare {
    pub pool: u64,
    /// All members get a pool's games from its first on, so those of one that left early are among those of the others.
    pub games: u64,
    /// How many were merged, with this one and those that were decided.
    pub branches: u64,
    /// The commit that they were merged onto.
    pub base: String,
}

/// What the coordinator has found of a stage that asks to share. Its JSON is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    /// It is playing its first games, which are against its base alone.
    pub is_on_trial: bool,
    /// Once there is a reason, it holds to the end of the stage.
    pub alone: Option<Alone>,
    /// The open stages that it could share with, but for a clash.
    pub parted: Vec<Parted>,
    /// The breakdowns in shared games, on its side and on the other. Those games count for nobody.
    pub shared_faults: Faults,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parted {
    pub run: u64,
    pub cause: ClashCause,
    /// The clash is between a branch and the newer base of the other.
    pub is_of_base: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Alone {
    FarOff,
    BreaksDown,
    BreaksDownInPools,
    PlaysLikeItsBase,
    PoolFailed(String),
}

impl fmt::Display for Alone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FarOff => f.write_str("it is so far from its base that it could distort the others"),
            Self::BreaksDown => f.write_str("it or its base has crashed, hung or moved illegally"),
            Self::BreaksDownInPools => f.write_str("the merges with it crash, hang or move illegally"),
            Self::PlaysLikeItsBase => {
                f.write_str("nearly all its pairs are level, so shared games would only add noise")
            }
            Self::PoolFailed(why) => write!(f, "its pool could not be played: {why}"),
        }
    }
}
