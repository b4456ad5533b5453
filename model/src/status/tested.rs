//! The engines and the book of a run, as people are shown them.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Fork, PartInfo};

/// Its JSON is stored, and the SQL views read it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tested {
    /// The first player and the second. In a tune they are the same.
    pub engines: Vec<EngineInfo>,
    /// The name of its file.
    pub book: Option<String>,
    /// The name of the project's stage that the run is.
    pub stage: Option<String>,
    /// Where the branch left its base branch, if the base was chosen so.
    pub fork: Option<Fork>,
    /// The run is one match of a round robin.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_round_robin: bool,
    /// In a run of parts, whose engines are both the start of the range. Each that is not idle has a claim.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<PartInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EngineInfo {
    pub name: String,
    pub commit: Option<String>,
    /// The first line of the commit's message.
    pub subject: Option<String>,
    pub bench: Option<u64>,
    /// Each value is text, as it is sent to the engine.
    pub options: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network: Option<NetworkInfo>,
}

/// A network that was given as a file, or that comes with a commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NetworkInfo {
    /// Of its file.
    pub name: String,
    /// `None` for a committed network that nobody had built when the run was submitted.
    pub sha256: Option<String>,
}

/// Such as `big.nnue (1a2b3c4d)`.
impl fmt::Display for NetworkInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.sha256 {
            Some(hash) => write!(f, "{} ({hash:.8})", self.name),
            None => f.write_str(&self.name),
        }
    }
}

impl EngineInfo {
    /// Such as `Threads=1 Hash=16`.
    pub fn options_in_words(&self) -> String {
        let word = |(name, value): (&String, &Value)| format!("{name}={}", value.as_str().unwrap_or_default());
        self.options.iter().map(word).collect::<Vec<_>>().join(" ")
    }
}
