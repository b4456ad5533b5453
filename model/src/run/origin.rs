//! Where a run came from. No game depends on it.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// The version of opposition that submitted the run.
    pub version: Option<String>,
    /// Paths on the machine that submitted the run.
    pub book: Option<String>,
    pub networks: [Option<String>; 2],
    /// The SHA-256 of each player's committed network, if the machine that submitted the run has built it.
    #[serde(skip_serializing_if = "are_unknown")]
    pub committed_network_hashes: [Option<String>; 2],
    /// The first line of each player's commit message.
    pub subjects: [Option<String>; 2],
    /// The name of a project's stage.
    pub stage: Option<String>,
    pub book_part: Option<BookPart>,
    /// The words of `verify_at`.
    pub verify_at: Vec<String>,
    /// A tune that continues another plays with a seed that is made from this one.
    pub given_seed: Option<u64>,
    /// Nobody chose the seed, so the run is meant to be new evidence, on openings that its players have not had.
    pub is_unseeded: bool,
    /// In a test whose base is the branch's fork point.
    pub fork: Option<Fork>,
    /// The run that this one repeats on other openings.
    pub rerun_of: Option<u64>,
    /// It is one match of a round robin, in which no two players have the same name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_round_robin: bool,
    /// The parts of a range. Those that are not idle are the run's changes, in the same order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<PartInfo>,
}

/// Commits of a range that do not come apart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PartInfo {
    pub name: String,
    /// Full ids, the oldest first.
    pub commits: Vec<String>,
    /// The first line of each one's message.
    pub subjects: Vec<String>,
    /// They change nothing, as a commit and its revert do, and so get no games.
    pub is_idle: bool,
}

fn are_unknown(hashes: &[Option<String>; 2]) -> bool {
    hashes.iter().all(Option::is_none)
}

/// One of several parts of a book that share no opening: its number from 1, and how many there are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BookPart(pub u64, pub u64);

/// How a branch stands to its base branch. Merges are not counted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fork {
    /// Its newest copy, such as `origin/main`.
    pub base_branch: String,
    /// The branch's own commits.
    pub ahead: u64,
    /// The base branch's commits since the branch left it.
    pub behind: u64,
}

impl fmt::Display for Fork {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { base_branch, ahead, behind } = self;
        let commits = if *ahead == 1 { "commit" } else { "commits" };
        write!(f, "the base is where the branch left {base_branch}: it is {ahead} {commits} ahead, and {behind} behind")
    }
}
