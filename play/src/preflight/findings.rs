//! What the preflight is told, and what it answers.

use opposition_model::Limit;

use super::trace::Trace;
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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    /// Repeated searches agreed, at the start values and at both extremes. Never so with a time limit or threads.
    pub deterministic: bool,
    /// A rough guess at one game of this engine against itself, on this machine.
    pub seconds_per_game: f64,
    pub remedies: Remedies,
    pub warnings: Vec<String>,
}

/// What a run must do for an engine that departs from UCI. The other findings hold once that is done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
#[derive(Clone, Debug)]
pub struct Report {
    pub findings: Findings,
    pub(super) limit: Limit,
    /// The searches by which the limit was checked.
    pub(super) sample: Vec<SearchReport>,
    /// The searches by which repeatability was checked, if they repeat.
    pub(super) trace: Option<Trace>,
}

impl Report {
    /// Whether the engine searched, and never printed a score.
    pub fn lacks_scores(&self) -> bool {
        !self.sample.is_empty() && self.sample.iter().all(|search| search.score.is_none())
    }

    /// A warning if the two players of a match made the very same searches, under a limit that ignores their speed.
    pub fn warning_if_alike(&self, other: &Self) -> Option<String> {
        let is_alike = self.limit == other.limit
            && !self.limit.is_timed()
            && self.trace.as_ref()?.agrees_with(other.trace.as_ref()?)
            && self.sample.iter().zip(&other.sample).all(|(one, other)| one == other);
        is_alike.then(|| {
            format!(
                "both players searched alike in every trial position, so at {} every pair may be level; \
                 if they differ in speed or in their use of time, only a clock (--tc 8+0.08) can tell",
                self.limit
            )
        })
    }
}
