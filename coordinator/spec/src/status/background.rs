//! What a run tested, whose it is, and when it was played.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Verdict;
use crate::project::Fork;

/// A coordinator of the first release sends none of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Background {
    /// The user of the token that submitted it.
    pub owner: Option<String>,
    pub note: Option<String>,
    /// In UTC, as `2026-01-31T12:00:00Z`.
    pub created_at: Option<String>,
    /// When it finished, failed or was stopped.
    pub finished_at: Option<String>,
    #[serde(flatten)]
    pub tested: Tested,
    /// The run of a test's next stage, once that is queued.
    pub next_stage: Option<u64>,
    /// How many stages are still to be queued if this one passes.
    pub stages_left: u64,
    /// The verdict of all stages together, if the run is a stage of a test.
    pub test_verdict: Option<Verdict>,
    /// The quarantined workers whose pairs it has dropped, to play them again.
    pub replayed_for: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tested {
    /// The first player and the second. In a tune they are the same.
    pub engines: Vec<EngineInfo>,
    /// The name of its file.
    pub book: Option<String>,
    /// The name of the project's stage that the run is.
    pub stage: Option<String>,
    /// Where the branch left its base branch, if the base was chosen so.
    pub fork: Option<Fork>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct EngineInfo {
    pub name: String,
    pub commit: Option<String>,
    /// The first line of the commit's message.
    pub subject: Option<String>,
    pub bench: Option<u64>,
    /// Each value is text, as it is sent to the engine.
    pub options: Map<String, Value>,
}

impl EngineInfo {
    /// Such as `Threads=1 Hash=16`.
    pub fn options_in_words(&self) -> String {
        let word = |(name, value): (&String, &Value)| format!("{name}={}", value.as_str().unwrap_or_default());
        self.options.iter().map(word).collect::<Vec<_>>().join(" ")
    }
}
