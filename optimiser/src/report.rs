//! What a tuner shows of its state. All values are in the parameters' own units, and unrounded.

use serde::{Deserialize, Serialize};

/// The tuner's present verdict on one parameter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub value: f64,
    /// How far from `value` the players typically are.
    pub spread: f64,
    /// The standard deviation of the best value, from methods that model it.
    pub uncertainty: Option<f64>,
    /// The Elo between the best and the worst value in the interval, from methods that model it.
    pub importance: Option<f64>,
    /// Half of the 95% interval of the importance.
    #[serde(default)]
    pub importance_error: Option<f64>,
    pub note: Option<Note>,
}

impl Answer {
    /// The answer of a method that has no model of strength.
    pub(crate) fn plain(value: f64, spread: f64) -> Self {
        Self { value, spread, uncertainty: None, importance: None, importance_error: None, note: None }
    }
}

/// Something that the games say about a parameter, besides its best value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    /// No value in the interval plays noticeably better than another.
    DoesNotMatter,
    /// The best value seems to be less than the minimum.
    BelowInterval,
    /// The best value seems to be more than the maximum.
    AboveInterval,
}

/// How an individual came into the population.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Random,
    Trial,
    Opposite,
    Injected,
}

impl Origin {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Trial => "trial",
            Self::Opposite => "opposite",
            Self::Injected => "injected",
        }
    }
}

/// An individual that played in a generation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// Unique within the generation, and kept for as long as the individual is unchanged.
    pub individual: u64,
    pub origin: Origin,
    /// Its share of the points, from 0 to 1.
    pub efficiency: f64,
    pub values: Vec<f64>,
}

/// An individual of the history archive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Archived {
    pub individual: u64,
    pub games: u64,
    /// Its share of the points, from 0 to 1.
    pub efficiency: f64,
    /// How often it has returned to the population.
    pub injections: u32,
    pub values: Vec<f64>,
}
