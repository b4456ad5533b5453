//! The requests for work that have not been answered yet. They are not stored: after a crash, workers ask again.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::ids::{Time, WorkerId};

/// How long a request waits before it is answered with no work.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const REVIEW_INTERVAL: Duration = Duration::from_secs(1);

/// Stands for one request until it is answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(u64);

pub(super) struct Waiter {
    pub ticket: Ticket,
    pub worker: WorkerId,
    /// Runs that it does not want now, since it is still building their engines.
    pub skip_runs: Vec<u64>,
    gives_up_at: Time,
}

#[derive(Default)]
pub(super) struct Waiters {
    /// Workers that could take pairs, the longest waiting first.
    ready: VecDeque<Waiter>,
    /// Workers that hold enough for now. They are looked at again when they report, and at each review.
    full: BTreeMap<WorkerId, Vec<Waiter>>,
    tickets_issued: u64,
    next_review: Time,
}

impl Waiters {
    pub(super) fn add(&mut self, now: Time, worker: WorkerId, skip_runs: Vec<u64>) -> Ticket {
        self.tickets_issued += 1;
        let ticket = Ticket(self.tickets_issued);
        self.ready.push_back(Waiter { ticket, worker, skip_runs, gives_up_at: now + LONGEST_WAIT });
        ticket
    }

    pub(super) fn next_ready(&mut self) -> Option<Waiter> {
        self.ready.pop_front()
    }

    /// They keep their places at the head of the line.
    pub(super) fn put_back(&mut self, unserved: Vec<Waiter>) {
        for waiter in unserved.into_iter().rev() {
            self.ready.push_front(waiter);
        }
    }

    /// Its worker holds enough for now.
    pub(super) fn set_aside(&mut self, waiter: Waiter) {
        self.full.entry(waiter.worker).or_default().push(waiter);
    }

    /// The worker holds fewer pairs than before.
    pub(super) fn wake(&mut self, worker: WorkerId) {
        self.ready.extend(self.full.remove(&worker).unwrap_or_default());
    }

    /// Now and then, makes everyone ready again, and returns those who have waited long enough.
    pub(super) fn review(&mut self, now: Time) -> Vec<Ticket> {
        if now < self.next_review {
            return Vec::new();
        }
        self.next_review = now + REVIEW_INTERVAL;
        self.ready.extend(std::mem::take(&mut self.full).into_values().flatten());
        let (expired, waiting): (VecDeque<_>, _) = self.ready.drain(..).partition(|waiter| now >= waiter.gives_up_at);
        self.ready = waiting;
        expired.into_iter().map(|waiter| waiter.ticket).collect()
    }
}
