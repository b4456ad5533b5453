//! The numbers by which things are known, and the scheduler's time.

use std::fmt;
use std::time::Duration;

use opposition_model::{POOL_NUMBERING, run_or_pool};
use serde::{Deserialize, Serialize};

/// The time since some fixed moment.
pub(crate) type Time = Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RunId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct WorkerId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LeaseId(pub u64);

impl RunId {
    pub(crate) fn is_pool(self) -> bool {
        self.0 >= POOL_NUMBERING
    }
}

/// `{:#}` gives such words as `run 7` or `pool 2`.
impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() { f.write_str(&run_or_pool(self.0)) } else { self.0.fmt(f) }
    }
}
