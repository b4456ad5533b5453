//! Which state a run is in, and why it waits.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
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

    /// Whether it is neither playing nor paused.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Finished | Self::Stopped | Self::Failed)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Why none of an active run's games is being played.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Waiting {
    NoWorker,
    /// There are workers, and none can play it. This is one of them, with its reason.
    Unserved {
        worker: String,
        reason: String,
    },
    /// This worker is getting its engines ready, or waits to try that again.
    Preparing {
        worker: String,
        last_failure: Option<String>,
    },
    /// Its owner has given that run a higher priority.
    Behind {
        run: u64,
    },
    /// It is ahead through shared games, and lets others go first that serve more tests for their cost.
    ForCompany,
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoWorker => f.write_str("waiting for a worker"),
            Self::Unserved { worker, reason } => write!(f, "no worker can serve this run; {worker}: {reason}"),
            Self::Preparing { worker, last_failure } => {
                write!(f, "waiting for {worker} to build or fetch its engines")?;
                last_failure.iter().try_for_each(|reason| write!(f, "; its last try failed: {reason}"))
            }
            Self::Behind { run } => write!(f, "waiting behind run {run}, which has a higher priority"),
            Self::ForCompany => f.write_str("ahead of its share, and waiting for more tests to share games with"),
        }
    }
}
