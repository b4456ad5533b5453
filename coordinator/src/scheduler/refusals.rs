//! The workers that have failed to get a run ready, and when that makes the run fail.
//!
//! Nothing here is stored: a worker that refused before a crash refuses again.

use std::collections::BTreeMap;
use std::time::Duration;

use opposition_model::Blame;

use super::ids::{Time, WorkerId};

/// After this long a worker is offered the run again, in case what stopped it has been mended.
const REFUSAL_LIFE: Duration = Duration::from_secs(300);
const PASSING_REFUSAL_LIFE: Duration = Duration::from_secs(20);
/// A cause that may pass is taken to last if it comes again after this long.
const PATIENCE_WITH_PASSING_CAUSES: Duration = Duration::from_secs(600);
/// Where the fault may be the workers', a better one has this long to join.
const PATIENCE_FOR_ANOTHER_WORKER: Duration = Duration::from_secs(60);

/// A worker's latest refusal. It is remembered until that worker plays a pair, since builds that are slow to fail
/// need not fail at the same time.
struct Refused {
    reason: String,
    blame: Blame,
    first_at: Time,
    last_at: Time,
    /// The worker is not offered the run.
    is_live: bool,
}

impl Refused {
    fn will_last(&self) -> bool {
        self.blame != Blame::Passing || self.last_at >= self.first_at + PATIENCE_WITH_PASSING_CAUSES
    }
}

#[derive(Default)]
pub(super) struct Refusals {
    by_worker: BTreeMap<WorkerId, Refused>,
    /// As of the latest tick or refusal.
    now: Time,
    /// Since when every worker that meets the run's needs has refused it for a lasting cause.
    hopeless_since: Option<Time>,
}

impl Refusals {
    pub(super) fn note(&mut self, now: Time, worker: WorkerId, reason: String, blame: Blame) {
        self.now = now;
        let first_at = self.by_worker.get(&worker).map_or(now, |earlier| earlier.first_at);
        self.by_worker.insert(worker, Refused { reason, blame, first_at, last_at: now, is_live: true });
    }

    /// A live refusal stays, since the pair may have been played before it.
    pub(super) fn note_play(&mut self, worker: WorkerId) {
        if !self.is_live(worker) {
            self.by_worker.remove(&worker);
        }
    }

    pub(super) fn is_live(&self, worker: WorkerId) -> bool {
        self.by_worker.get(&worker).is_some_and(|refused| refused.is_live)
    }

    pub(super) fn reason(&self, worker: WorkerId) -> Option<String> {
        self.by_worker.get(&worker).map(|refused| refused.reason.clone())
    }

    /// Returns whether a worker may be offered the run again, or the run may have to fail.
    pub(super) fn tick(&mut self, now: Time) -> bool {
        let had_patience = !self.is_out_of_patience();
        self.now = now;
        let mut has_news = had_patience && self.is_out_of_patience();
        for refused in self.by_worker.values_mut().filter(|refused| refused.is_live) {
            let life = if refused.blame == Blame::Passing { PASSING_REFUSAL_LIFE } else { REFUSAL_LIFE };
            refused.is_live = now < refused.last_at + life;
            has_news |= !refused.is_live;
        }
        has_news
    }

    fn is_out_of_patience(&self) -> bool {
        self.hopeless_since.is_some_and(|since| self.now >= since + PATIENCE_FOR_ANOTHER_WORKER)
    }

    /// The worker and the reason for which the run must fail, if it must. `suitable` are the connected workers that
    /// meet its needs.
    pub(super) fn verdict(&mut self, suitable: &[WorkerId]) -> Option<(WorkerId, &str)> {
        let has_given_up = |worker| self.by_worker.get(worker).is_some_and(Refused::will_last);
        let may_yet_succeed = !suitable.iter().all(has_given_up);
        let is_hopeless = !may_yet_succeed && !suitable.is_empty();
        self.hopeless_since = is_hopeless.then(|| self.hopeless_since.unwrap_or(self.now));

        let of_run = self.by_worker.iter().find(|(_, refused)| refused.blame == Blame::Run);
        let (worker, refused) = match of_run {
            Some(found) if !may_yet_succeed => found,
            _ if self.is_out_of_patience() => self.by_worker.get_key_value(suitable.first()?)?,
            _ => return None,
        };
        Some((*worker, &refused.reason))
    }
}
