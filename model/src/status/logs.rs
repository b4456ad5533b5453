//! What went wrong in a run, with all that is needed to debug it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::Display;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunLogs {
    pub run: u64,
    /// Why workers could not play the run, and what engines did wrong without losing by it.
    pub messages: Vec<WorkerMessage>,
    /// The latest games that were lost through a fault, the oldest first.
    pub faults: Vec<FaultLog>,
    /// How many earlier faults are left out. The view `run_faults` lists all.
    pub unlisted_faults: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LogKind {
    /// A worker could not play the run.
    Refusal,
    /// An engine did something wrong without losing by it.
    Warning,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkerMessage {
    pub worker: String,
    pub kind: LogKind,
    pub summary: String,
    /// The whole output of a build that failed.
    pub log: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FaultLog {
    pub pair: u64,
    pub worker: String,
    /// The name of the player at fault.
    pub player: String,
    /// `white` or `black`.
    pub side: String,
    pub cause: String,
    /// As it was played, after scaling.
    pub limit: String,
    /// The player's tuned values in this game.
    pub values: Map<String, Value>,
    /// This and the rest are empty if they were not kept.
    pub standard_error: String,
    /// The shell command that started the engine.
    pub start_command: String,
    /// All that the engine was sent for this game.
    pub commands: String,
    /// Both games of the pair.
    pub pgn: String,
}
