//! Why games cannot be played.

use std::fmt::Display;

use super::Clash;

/// Why a machine cannot play a matchup, or build or try an engine, in words for the run's author.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    pub blame: Blame,
    pub reason: String,
    /// The output of the build or bench that failed, if one did. Beyond 1 MiB, the middle is left out.
    pub log: String,
    /// All that were found, if patches could not be built together.
    pub clashes: Vec<Clash>,
}

/// Whether another machine, or a later try, may do better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// Any worker would refuse: the source does not build, the bench is wrong, an option is missing.
    Run,
    /// Another worker may do better: this one lacks a compiler, a folder, cores or permission.
    Worker,
    /// It may pass, as a failed fetch or a full disk does. The worker skips the run for a while and then asks for it
    /// again, so the coordinator goes on offering it.
    Passing,
}

impl Refusal {
    pub fn new(blame: Blame, reason: impl Display) -> Self {
        Self { blame, reason: reason.to_string(), log: String::new(), clashes: Vec::new() }
    }

    /// A refusal that every machine would give.
    pub fn of_run(reason: impl Display) -> Self {
        Self::new(Blame::Run, reason)
    }

    #[must_use]
    pub fn with_log(self, log: String) -> Self {
        Self { log, ..self }
    }
}
