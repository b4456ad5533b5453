//! Why a worker cannot play.

use opposition_model::{Blame, Refusal};

use crate::{RunRefusal, run_refusal};

const MAX_REASON_CHARS: usize = 2000;
/// Twice what workers cut a log to, so that the mark of the cut always fits.
const MAX_LOG_BYTES: usize = 2 << 20;

impl RunRefusal {
    pub fn new(run: u64, refusal: &Refusal) -> Self {
        let blame = match refusal.blame {
            Blame::Run => run_refusal::Blame::Run,
            Blame::Worker => run_refusal::Blame::Worker,
            Blame::Passing => run_refusal::Blame::Passing,
        };
        Self { run, reason: refusal.reason.clone(), blame: blame.into(), log: refusal.log.clone() }
    }
}

/// Makes the reason fit for a status line, and cuts the log to the size that is stored.
impl From<RunRefusal> for Refusal {
    fn from(refusal: RunRefusal) -> Self {
        let blame = match refusal.blame() {
            run_refusal::Blame::Run => Blame::Run,
            run_refusal::Blame::Worker => Blame::Worker,
            run_refusal::Blame::Passing => Blame::Passing,
        };
        let printable = |character: char| if character.is_control() { ' ' } else { character };
        let reason = refusal.reason.chars().take(MAX_REASON_CHARS).map(printable).collect();
        let mut log = refusal.log;
        log.truncate(log.floor_char_boundary(MAX_LOG_BYTES));
        Self { blame, reason, log }
    }
}
