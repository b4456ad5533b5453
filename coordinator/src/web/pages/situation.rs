//! Where a test or a run on its own stands, in one word.

use opposition_model::KindName;
use opposition_model::stats::Verdict;
use opposition_model::status::{Outcome, State, Status, Test};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Situation {
    Playing,
    Waiting,
    Paused,
    Passed,
    /// By its games, its faults or its build.
    Failed,
    /// It has played all its games, and they show neither.
    Undecided,
    Stopped,
    /// Self-play or a run of parts, neither of which is judged.
    Finished,
}

impl Situation {
    pub(super) fn of_test(test: &Test) -> Self {
        Self::judge(present_stage(test), test.verdict())
    }

    pub(super) fn of_run(status: &Status) -> Self {
        let verdict = match (status.kind, status.conclusion().outcome) {
            (KindName::Match, _) => status.verdict_of_match(),
            (KindName::Tune, Outcome::Gain) => Verdict::H1,
            (KindName::Tune, Outcome::Loss) => Verdict::H0,
            _ => Verdict::Undecided,
        };
        Self::judge(status, verdict)
    }

    fn judge(status: &Status, verdict: Verdict) -> Self {
        match (status.state, verdict) {
            (State::Running | State::Verifying, _) if status.waiting.is_none() => Self::Playing,
            (State::Queued | State::Running | State::Verifying, _) => Self::Waiting,
            (State::Paused, _) => Self::Paused,
            (State::Failed, _) | (_, Verdict::H0) => Self::Failed,
            (_, Verdict::H1) => Self::Passed,
            (State::Stopped, _) => Self::Stopped,
            (State::Finished, _) if matches!(status.kind, KindName::SelfPlay | KindName::Parts) => Self::Finished,
            (State::Finished, _) => Self::Undecided,
        }
    }

    /// Whether a test with this verdict may have ended so. Other runs have none.
    pub(super) fn may_be_the_end_of(self, test_verdict: Option<Verdict>) -> bool {
        match test_verdict {
            Some(Verdict::H1) => self == Self::Passed,
            Some(Verdict::H0) => self == Self::Failed,
            Some(Verdict::Undecided) | None => self > Self::Paused,
        }
    }
}

/// The stage that a test has come to, or ended with.
pub(super) fn present_stage(test: &Test) -> &Status {
    test.current_stage().unwrap_or(test.last_stage())
}
