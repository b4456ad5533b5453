//! Why a worker cannot play.

use opposition_model::{Blame, Clash, ClashCause, Refusal};

use crate::{RunRefusal, clash, run_refusal};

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
        let clashes = refusal.clashes.iter().cloned().map(Into::into).collect();
        Self { run, reason: refusal.reason.clone(), blame: blame.into(), log: refusal.log.clone(), clashes }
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
        Self { blame, reason, log, clashes: refusal.clashes.into_iter().map(Into::into).collect() }
    }
}

impl From<Clash> for crate::Clash {
    fn from(Clash { tip, other, cause }: Clash) -> Self {
        let cause = match cause {
            ClashCause::Conflict => clash::Cause::Conflict,
            ClashCause::Overlap => clash::Cause::Overlap,
            ClashCause::Build => clash::Cause::Build,
        };
        Self { tip, other, cause: cause.into() }
    }
}

impl From<crate::Clash> for Clash {
    fn from(clash: crate::Clash) -> Self {
        let cause = match clash.cause() {
            clash::Cause::Conflict => ClashCause::Conflict,
            clash::Cause::Overlap => ClashCause::Overlap,
            clash::Cause::Build => ClashCause::Build,
        };
        Self { tip: clash.tip, other: clash.other, cause }
    }
}
