//! The part of a status that is costly to read, such as a tune's values.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{RunName, Status, number};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Detail {
    pub players: [String; 2],
    /// Each player's limit, in words.
    pub limits: [String; 2],
    pub seed: u64,
    pub parameters: Vec<ParameterStatus>,
    /// The Elo that as many games again would probably add.
    pub forecast: Option<f64>,
    /// The latest.
    pub progress_match: Option<ProgressMatch>,
    /// Quarantined workers whose results this run has counted.
    pub tainted_by: Vec<String>,
    /// The stages of its test, or the matches of its gauntlet, in order and with itself among them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub family: Vec<Status>,
    /// In a tune: the games after which it had these values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values_after_games: Option<u64>,
    /// In a tune for a target limit: where its games were played, the target first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rungs: Vec<RungStatus>,
    /// In such a tune: the parameters whose best value clearly depends on the limit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drifts: Vec<Drift>,
    /// In a tune: the earlier ones whose lessons were its first guess.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drew_on: Vec<u64>,
    /// Who has played its counted pairs, the busiest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workers: Vec<WorkerResult>,
    /// Of the runs that it has shared games with, or is parted from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub run_names: Vec<RunName>,
}

/// The pairs of the workers that have one name and one kind of processor.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorkerResult {
    pub worker: String,
    /// `None` if it was not recorded.
    pub cpu: Option<String>,
    pub pairs: u64,
    /// The pairs in which the first player took more than half of the points.
    pub won: u64,
    pub level: u64,
    pub lost: u64,
    /// The games that either player lost through a fault.
    pub faults: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ParameterStatus {
    pub name: String,
    pub integer: bool,
    pub start: f64,
    pub min: f64,
    pub max: f64,
    pub value: f64,
    pub uncertainty: Option<f64>,
    pub importance: Option<f64>,
    /// Half of its 95% interval.
    pub importance_error: Option<f64>,
    pub note: Option<String>,
    pub c_end: Option<f64>,
    pub r_end: Option<f64>,
    /// The words of a choice. Its figures are then places among them.
    pub words: Option<Vec<String>>,
}

/// A small match of a tune's answer so far against its start.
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

/// Its JSON is stored, and the SQL views read it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RungStatus {
    pub limit: String,
    /// Tuning games played at it.
    pub games: u64,
    /// Its share of the tuning games' nominal cost, from 0 to 1.
    pub cost_share: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Drift {
    pub name: String,
    /// How far the best value rises when the limit is doubled.
    pub per_doubling: f64,
}

impl ParameterStatus {
    /// The note on a parameter of which every value plays alike. It is stored, and the SQL views show it.
    pub const DOES_NOT_MATTER: &str = "does not matter";

    pub fn is_negligible(&self) -> bool {
        self.note.as_deref() == Some(Self::DOES_NOT_MATTER)
    }

    pub fn is_choice(&self) -> bool {
        self.words.is_some()
    }

    /// Its value as an engine is told it.
    pub fn value_text(&self) -> String {
        self.text(self.value)
    }

    /// The same for its start.
    pub fn start_text(&self) -> String {
        self.text(self.start)
    }

    /// `figure` as JSON: the word of a choice, or else a number.
    pub(super) fn shown(&self, figure: f64) -> Value {
        self.word(figure).map_or_else(|| number(figure), Value::from)
    }

    fn text(&self, figure: f64) -> String {
        self.word(figure).map_or_else(|| figure.to_string(), str::to_owned)
    }

    fn word(&self, figure: f64) -> Option<&str> {
        Some(self.words.as_ref()?.get(figure as usize)?)
    }
}
