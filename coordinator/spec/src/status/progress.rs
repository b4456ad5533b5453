//! A run's state, progress and values, as the first release gave them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Rating;

/// How the message of a run begins when all the workers that are there cannot play it.
pub const UNSERVED: &str = "no worker can serve this run";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Queued,
    Running,
    Verifying,
    Paused,
    Finished,
    Stopped,
    Failed,
}

impl State {
    /// Whether workers are given its games.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Verifying)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Verifying => "verifying",
            Self::Paused => "paused",
            Self::Finished => "finished",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
        }
    }
}

impl FromStr for State {
    type Err = serde_json::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(name.into())
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The kinds of run, as JSON and SQL name them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum KindName {
    Tune,
    Match,
    /// Self-play, for training data.
    Data,
    /// Of a later version.
    #[serde(other)]
    Unknown,
}

impl KindName {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tune => "tune",
            Self::Match => "match",
            Self::Data => "data",
            Self::Unknown => "unknown",
        }
    }

    pub fn read(name: &str) -> Self {
        serde_json::from_value(name.into()).unwrap_or(Self::Unknown)
    }
}

/// The part of a run's status that is cheap to ask for often.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub run: u64,
    pub name: String,
    pub state: State,
    /// `tune`, `match` or `data`.
    pub kind: String,
    /// Absent in a match.
    pub optimiser: Option<String>,
    pub priority: i32,
    pub generation: u64,
    /// A tune's tuning games, or all of a match's.
    pub games: u64,
    pub games_total: u64,
    pub games_per_second: f64,
    /// Seconds left, verification included.
    pub eta: Option<f64>,
    /// The time for which workers have played it.
    pub seconds: f64,
    /// Games that each side lost through a crash, hang, flood, illegal move or its clock.
    pub faults: [u64; 2],
    /// Why the run is paused, failed or waiting.
    pub message: Option<String>,
    /// A tune's answer against its start, once that match has begun.
    pub verification: Option<Verification>,
    /// A match's result, from the first player's side.
    #[serde(flatten)]
    pub rating: Option<Rating>,
}

impl Progress {
    pub fn kind_name(&self) -> KindName {
        KindName::read(&self.kind)
    }

    /// The result of the fresh games, whichever kind of run this is.
    pub fn result(&self) -> Option<&Rating> {
        self.rating.as_ref().or(self.verification.as_ref().map(|verification| &verification.rating))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunList {
    /// The newest first.
    pub runs: Vec<Progress>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunStatus {
    #[serde(flatten)]
    pub progress: Progress,
    pub players: Vec<String>,
    /// Each player's limit, in words.
    pub limits: Vec<String>,
    pub seed: u64,
    pub start: Map<String, Value>,
    pub values: Map<String, Value>,
    pub parameters: Vec<ParameterStatus>,
    /// The Elo that as many games again would probably add.
    pub forecast: Option<f64>,
    /// The latest small match of the answer so far against the start.
    pub progress_match: Option<ProgressMatch>,
    /// Quarantined workers whose results this run has counted.
    pub tainted_by: Vec<String>,
}

impl RunStatus {
    /// Whether `start` and `values` give words for the parameter. Its own figures are then places among its choices.
    pub fn is_choice(&self, parameter: &ParameterStatus) -> bool {
        self.values.get(&parameter.name).is_some_and(Value::is_string)
    }

    /// The parameter's value as an engine is told it.
    pub fn value_text(&self, parameter: &ParameterStatus) -> String {
        word_or(self.values.get(&parameter.name), parameter.value)
    }

    /// The same for its start.
    pub fn start_text(&self, parameter: &ParameterStatus) -> String {
        word_or(self.start.get(&parameter.name), parameter.start)
    }
}

fn word_or(shown: Option<&Value>, number: f64) -> String {
    shown.and_then(Value::as_str).map_or_else(|| number.to_string(), str::to_owned)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ParameterStatus {
    pub name: String,
    pub integer: bool,
    pub start: f64,
    pub min: f64,
    pub max: f64,
    pub value: f64,
    pub uncertainty: Option<f64>,
    pub importance: Option<f64>,
    pub note: Option<String>,
    pub c_end: Option<f64>,
    pub r_end: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProgressMatch {
    pub after_games: u64,
    pub games: u64,
    pub elo: f64,
    pub elo_error: f64,
    /// The ends of the 95% interval.
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verification {
    pub games: u64,
    #[serde(flatten)]
    pub rating: Rating,
}

/// `value` as JSON, without a fraction if it is whole.
pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}
