//! Tells an engine's own fault from the end of the whole job.
//!
//! `scancel` and systemd send SIGTERM to a worker and its engines together. A game that this cuts short is nobody's loss.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The signal goes to one process after another, so the worker's own may come this much later than its engine's.
const SIGNAL_DELAY: Duration = Duration::from_secs(1);
/// The wait after any other fault. It is short, since an engine may have a fault in every game.
const BRIEF_DELAY: Duration = Duration::from_millis(20);
const POLL: Duration = Duration::from_millis(5);

/// Whether the worker has been told to leave. Its clones share that.
#[derive(Clone, Default)]
pub struct Departure(Arc<AtomicBool>);

impl Departure {
    pub fn begin(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn has_begun(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Whether it has begun, or begins so soon after an engine's fault that it may be the cause.
    pub(super) fn explains_fault(&self, looks_like_a_signal: bool) -> bool {
        let deadline = Instant::now() + if looks_like_a_signal { SIGNAL_DELAY } else { BRIEF_DELAY };
        while !self.has_begun() && Instant::now() < deadline {
            std::thread::sleep(POLL);
        }
        self.has_begun()
    }
}
