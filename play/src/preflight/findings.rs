//! What the preflight is told, and what it answers.

use opposition_model::Limit;
use serde::{Deserialize, Serialize};

use super::limit::Pace;
use crate::uci::SearchReport;

/// A parameter to be tuned.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    pub name: String,
    pub start: f64,
    pub min: f64,
    pub max: f64,
    pub integer: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// Repeated searches agreed, at the start values and at both extremes. Never so with a time limit or threads.
    pub deterministic: bool,
    /// A rough guess at one game of this engine against itself, on this machine.
    pub seconds_per_game: f64,
    pub remedies: Remedies,
    pub warnings: Vec<String>,
}

/// What a run must do for an engine that departs from UCI. The other findings hold once that is done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remedies {
    /// It keeps state despite `ucinewgame`, so every game needs a new process.
    pub restart: bool,
    /// These kinds of score must be turned round when Black is to move.
    pub centipawns_from_white: bool,
    pub mates_from_white: bool,
}

/// Why an engine cannot play a run, with the remedy.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct PreflightError {
    message: String,
    pub(super) parameter: Option<String>,
}

impl PreflightError {
    pub(super) fn new(message: String) -> Self {
        Self { message, parameter: None }
    }

    /// The tuned parameter at fault, spelt as in its [`Range`].
    pub fn parameter(&self) -> Option<&str> {
        self.parameter.as_deref()
    }
}

/// All that [`Trial::examine`](super::Trial::examine) has found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub findings: Findings,
    pub(super) limit: Limit,
    pub(super) pace: Pace,
    /// The searches by which the limit was checked.
    pub(super) sample: Searches,
    /// The searches by which repeatability was checked, if they repeat.
    pub(super) trace: Option<Searches>,
    pub(super) lacks_scores: bool,
    /// It saw a fault or a late move, which another trial might not.
    pub(super) may_be_chance: bool,
}

/// A series of searches, each as a line that serves only to be compared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Searches(Vec<String>);

impl Searches {
    /// `None` is a game that had ended.
    pub(super) fn new<'a>(reports: impl Iterator<Item = Option<&'a SearchReport>>) -> Self {
        Self(reports.map(|report| format!("{report:?}")).collect())
    }

    /// Whether the searches that both have are the same.
    fn agree_with(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(one, other)| one == other)
    }
}

impl Report {
    /// Whether the engine searched, and never printed a score.
    pub fn lacks_scores(&self) -> bool {
        self.lacks_scores
    }

    /// The report for a limit that is tried by the same searches.
    pub(super) fn at(mut self, limit: Limit) -> Self {
        self.findings.seconds_per_game = self.pace.seconds_per_game(&limit);
        Self { limit, ..self }
    }

    /// A warning if the two players of a match made the very same searches, under a limit that ignores their speed.
    pub fn warning_if_alike(&self, other: &Self) -> Option<String> {
        let is_alike = self.limit == other.limit
            && !self.limit.is_timed()
            && self.trace.as_ref()?.agree_with(other.trace.as_ref()?)
            && self.sample.agree_with(&other.sample);
        is_alike.then(|| {
            format!(
                "both players searched alike in every trial position, so at {} every pair may be level; \
                 if they differ in speed or in their use of time, only a clock (--tc 8+0.08) can tell",
                self.limit
            )
        })
    }
}
