//! One unbroken spell of leading: it takes the scheduler through its steps, with the database and the real clock.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use opposition_model::status::State;
use opposition_proto::{Batch, Done};

use super::calls::{Call, Reply};
use super::spare_plans::SparePlans;
use crate::metrics::Metrics;
use crate::scheduler::{Rejection, Scheduler, Steering, StoredRun, Ticket, Time};
use crate::store::{Lead, StoreError};

pub(super) const TICK: Duration = Duration::from_millis(250);
/// How often commands' changes are looked for, and a standby tries to take over.
pub(super) const POLL: Duration = Duration::from_secs(1);
const TIDY_INTERVAL: Duration = Duration::from_secs(60);
/// A longer gap between two steps means that this process, or its database, has stood still.
const STALL: Duration = Duration::from_secs(2);

pub(super) struct Term {
    lead: Lead,
    scheduler: Scheduler,
    metrics: Arc<Metrics>,
    began: Instant,
    /// Where to send the answer to each request for work that the scheduler holds.
    waiting: BTreeMap<Ticket, Reply<Batch>>,
    /// To be sent after the next commit.
    answers: Vec<Box<dyn FnOnce() + Send>>,
    spare_plans: SparePlans,
    /// How long to gather calls between two steps.
    pub pause: Duration,
    last_step: Time,
    next_tick: Time,
    next_poll: Time,
    next_tidy: Time,
}

impl Term {
    /// Loads the runs.
    pub(super) async fn begin(lead: Lead, scheduler: Scheduler, metrics: Arc<Metrics>) -> Result<Self, StoreError> {
        let mut term = Self {
            lead,
            scheduler,
            metrics,
            began: Instant::now(),
            waiting: BTreeMap::new(),
            answers: Vec::new(),
            spare_plans: SparePlans::default(),
            pause: Duration::ZERO,
            last_step: Time::ZERO,
            next_tick: Time::ZERO,
            next_poll: Time::ZERO,
            next_tidy: TIDY_INTERVAL,
        };
        term.follow_commands(true).await?;
        term.commit().await?;
        Ok(term)
    }

    pub(super) async fn step(&mut self, calls: Vec<Call>) -> Result<(), StoreError> {
        let is_nudged = calls.iter().any(|call| matches!(call, Call::Nudge(..)));
        if is_due(&mut self.next_poll, self.began.elapsed(), POLL) || is_nudged {
            self.follow_commands(false).await?;
            self.scheduler.refresh_records(self.began.elapsed());
        }
        let now = self.began.elapsed();
        let since_last_step = now - std::mem::replace(&mut self.last_step, now);
        if since_last_step > STALL {
            self.scheduler.excuse_silence(since_last_step);
        }
        for call in calls {
            self.take(now, call);
        }
        if is_due(&mut self.next_tick, now, TICK) {
            self.scheduler.tick(now);
            self.set_gauges();
            self.pause = pause_for(self.scheduler.active_workers());
        }
        self.answer_waiters(now);
        self.commit().await?;
        if is_due(&mut self.next_tidy, now, TIDY_INTERVAL) {
            self.lead.tidy().await?;
        }
        Ok(())
    }

    fn take(&mut self, now: Time, call: Call) {
        match call {
            Call::Join(request, reply) => {
                let offer = request.try_into().map_err(Rejection::from);
                let answer = offer.and_then(|offer| self.scheduler.join(now, offer));
                self.answer(reply, answer);
            }
            Call::Lease(request, reply) => match self.scheduler.ask_for_work(now, request) {
                Ok(ticket) => drop(self.waiting.insert(ticket, reply)),
                Err(rejection) => self.answer(reply, Err(rejection)),
            },
            Call::Report(request, reply) => {
                let answer = self.scheduler.report(now, request);
                self.answer(reply, answer);
            }
            Call::Heartbeat(request, reply) => {
                let answer = self.scheduler.heartbeat(now, &request);
                self.answer(reply, answer);
            }
            Call::Release(request, reply) => {
                self.scheduler.release(now, request);
                self.answer(reply, Ok(Done {}));
            }
            Call::Nudge((), reply) => self.answer(reply, Ok(())),
        }
    }

    fn answer<T: Send + 'static>(&mut self, reply: Reply<T>, answer: Result<T, Rejection>) {
        // A caller that has hung up will ask again.
        self.answers.push(Box::new(move || drop(reply.send(answer))));
    }

    fn answer_waiters(&mut self, now: Time) {
        for (ticket, batch) in self.scheduler.answer_waiters(now, |ticket| self.waiting[&ticket].is_closed()) {
            let reply = self.waiting.remove(&ticket).expect("each ticket is answered once");
            self.answer(reply, Ok(batch));
        }
    }

    fn set_gauges(&self) {
        let queued = self.scheduler.free_pairs();
        self.metrics.workers.set(self.scheduler.active_workers() as i64);
        self.metrics.queued_pairs.set(queued as i64);
        self.metrics.open_pairs.set((queued + self.scheduler.leased_pairs()) as i64);
    }

    async fn commit(&mut self) -> Result<(), StoreError> {
        let mut changes = self.scheduler.take_changes(self.began.elapsed());
        self.spare_plans.exchange(&mut changes, &self.scheduler);
        if !changes.is_empty() {
            let started = Instant::now();
            self.lead.commit(&changes).await?;
            self.metrics.commit_seconds.observe(started.elapsed().as_secs_f64());
            self.metrics.pairs.inc_by(changes.counted.len() as u64);
            self.metrics.leases.inc_by(changes.granted.len() as u64);
        }
        if changes.may_change_verdicts() {
            self.next_poll = Time::ZERO;
        }
        for worker in changes.workers.iter().filter(|worker| worker.reason.is_some()) {
            tracing::warn!(worker = worker.offer.name, reason = worker.reason, "quarantined");
        }
        for send in self.answers.drain(..) {
            send();
        }
        Ok(())
    }

    /// Loads, steers and unloads runs, as commands have asked. Nothing may be waiting for a commit.
    async fn follow_commands(&mut self, is_first: bool) -> Result<(), StoreError> {
        let loaded: Vec<_> = self.scheduler.run_ids().collect();
        let steerings = self.lead.steering(&loaded, is_first).await?;
        for &deleted in
            loaded.iter().filter(|&&run| steerings.binary_search_by_key(&run, |steering| steering.run).is_err())
        {
            self.scheduler.unload(self.began.elapsed(), deleted);
        }
        for steering in steerings {
            let is_to_be_loaded = !self.scheduler.has_run(steering.run) && steering.state != State::Stopped;
            if is_to_be_loaded && self.lead.pause_if_unplayable(steering.run).await? {
                continue;
            }
            if steering.redo || steering.needs_replay {
                self.scheduler.unload(self.began.elapsed(), steering.run);
                self.commit().await?;
            }
            if steering.redo {
                self.lead.rewind(steering.run).await?;
            }
            if self.scheduler.has_run(steering.run) || steering.state == State::Stopped || self.load(steering).await? {
                self.scheduler.steer(self.began.elapsed(), steering);
            }
            if steering.state == State::Stopped {
                self.commit().await?;
                self.lead.clear_queue(steering.run).await?;
            }
        }
        Ok(())
    }

    async fn read(&mut self, steering: Steering) -> Result<StoredRun, StoreError> {
        if steering.needs_replay {
            self.lead.prepare_replay(steering.run).await?;
        }
        self.lead.run(steering.run).await
    }

    /// Whether the run could be read. One that cannot fails alone.
    async fn load(&mut self, steering: Steering) -> Result<bool, StoreError> {
        let stored = match self.read(steering).await {
            Err(StoreError::Unreadable(why)) => {
                tracing::error!(run = steering.run.0, "{why}");
                return self.lead.fail(steering.run, &why).await.map(|()| false);
            }
            other => other?,
        };
        // Replaying a whole run after `redo` can take longer than a leader may be silent.
        self.lead.allow_silence(true).await?;
        tokio::task::block_in_place(|| self.scheduler.load(self.began.elapsed(), stored));
        self.lead.allow_silence(false).await?;
        Ok(true)
    }
}

/// A commit costs nearly the same for ten calls as for a hundred, so a large fleet's are gathered for a moment.
fn pause_for(workers: usize) -> Duration {
    const WORKERS_FOR_A_MILLISECOND: usize = 1000;
    Duration::from_millis((workers / WORKERS_FOR_A_MILLISECOND).min(10) as u64)
}

fn is_due(next: &mut Time, now: Time, interval: Duration) -> bool {
    let is_due = now >= *next;
    if is_due {
        *next = now + interval;
    }
    is_due
}
