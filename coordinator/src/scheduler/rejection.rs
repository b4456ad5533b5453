//! Why the scheduler turns down a worker's call.

use opposition_proto::Malformed;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Rejection {
    /// Only this call is at fault.
    #[error("{0}")]
    Malformed(String),
    /// The worker should join again.
    #[error("this worker has not joined")]
    UnknownWorker,
    /// The worker should give up.
    #[error("this worker is quarantined: {0}")]
    Quarantined(String),
}

impl From<Malformed> for Rejection {
    fn from(problem: Malformed) -> Self {
        Self::Malformed(problem.to_string())
    }
}
