//! Measures how long a run has been held up. Nothing here is stored.

use std::time::Duration;

use opposition_model::status::Waiting;

use super::ids::Time;

/// A worker that takes a lease only to refuse it does not end a wait.
const LONGEST_GAP: Duration = Duration::from_secs(30);

/// The time for which a run has played nothing, for want of a worker or of its engines.
#[derive(Default)]
pub(super) struct Stall {
    /// When the run was first and last seen to wait.
    span: Option<(Time, Time)>,
}

impl Stall {
    /// A run that is behind another waits only for its turn.
    pub(super) fn tick(&mut self, now: Time, waiting: Option<&Waiting>) {
        self.span = match waiting {
            None | Some(Waiting::Behind { .. } | Waiting::ForCompany) => {
                self.span.filter(|&(_, last)| now < last + LONGEST_GAP)
            }
            Some(_) => Some((self.span.map_or(now, |(first, _)| first), now)),
        };
    }

    pub(super) fn has_lasted(&self, time: Duration) -> bool {
        self.span.is_some_and(|(first, last)| last >= first + time)
    }
}
