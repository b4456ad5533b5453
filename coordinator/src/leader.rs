//! The async shell around the scheduler: it takes calls, commits what they changed, and only then answers them.
//!
//! On any database error it throws the scheduler away and loads a new one, exactly as after a crash.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use opposition_proto::{
    Core, HeartbeatReply, HeartbeatRequest, JoinReply, JoinRequest, LeaseReply, LeaseRequest, ReleaseReply,
    ReleaseRequest, ReportReply, ReportRequest,
};
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;
use tonic::Status;

use crate::access::random_key;
use crate::metrics::Metrics;
use crate::scheduler::{Grant, Scheduler, Steering, Time};
use crate::status::State;
use crate::store::{Lead, Store, StoreError};

const TICK: Duration = Duration::from_millis(250);
/// How often commands' changes are looked for, and a standby tries to take over.
const POLL: Duration = Duration::from_secs(1);
const TIDY_INTERVAL: Duration = Duration::from_secs(60);
/// How long a request for work waits before it is answered with none.
const LEASE_WAIT: Duration = Duration::from_secs(10);
/// A database that takes longer over one step is taken to be gone.
const STEP_TIMEOUT: Duration = Duration::from_secs(300);
const CALLS_IN_A_STEP: usize = 2048;

type Reply<T> = oneshot::Sender<Result<T, Status>>;

pub(crate) enum Call {
    Join(JoinRequest, Reply<JoinReply>),
    Lease(LeaseRequest, Reply<LeaseReply>),
    Report(ReportRequest, Reply<ReportReply>),
    Heartbeat(HeartbeatRequest, Reply<HeartbeatReply>),
    Release(ReleaseRequest, Reply<ReleaseReply>),
    /// A command has changed a run.
    Nudge((), Reply<()>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Starting,
    Leading,
    Standby,
    /// The database cannot be reached.
    CutOff,
}

/// How the services reach the scheduler.
#[derive(Clone)]
pub(crate) struct LeaderHandle {
    calls: mpsc::Sender<Call>,
    pub standing: watch::Receiver<Standing>,
}

impl LeaderHandle {
    pub async fn call<Q, A>(&self, call: fn(Q, Reply<A>) -> Call, request: Q) -> Result<A, Status> {
        let unavailable =
            || Status::unavailable("this coordinator is not scheduling: it stands by, or has lost its database");
        if *self.standing.borrow() != Standing::Leading {
            return Err(unavailable());
        }
        let (reply, answer) = oneshot::channel();
        self.calls.send(call(request, reply)).await.map_err(|_| unavailable())?;
        answer.await.map_err(|_| unavailable())?
    }

    /// Returns once this coordinator, if it leads, has acted on the runs as they are stored.
    pub async fn nudge(&self) {
        let _ = self.call(Call::Nudge, ()).await;
    }
}

pub(crate) struct Leader {
    store: Arc<Store>,
    core: Core,
    metrics: Arc<Metrics>,
    calls: mpsc::Receiver<Call>,
    standing: watch::Sender<Standing>,
}

impl Leader {
    pub fn new(store: Arc<Store>, core: Core, metrics: Arc<Metrics>) -> (Self, LeaderHandle) {
        let (call_sender, calls) = mpsc::channel(CALLS_IN_A_STEP);
        let (standing, standing_receiver) = watch::channel(Standing::Starting);
        (
            Self { store, core, metrics, calls, standing },
            LeaderHandle { calls: call_sender, standing: standing_receiver },
        )
    }

    /// Leads whenever no other coordinator does, until `stop`. `whereabouts` tells others how to reach this one.
    pub async fn run(mut self, whereabouts: String, stop: CancellationToken) {
        while !stop.is_cancelled() {
            let outcome = match self.store.try_to_lead(&whereabouts).await {
                Ok(Some(lead)) => self.lead(lead, &stop).await,
                other => other.map(|_| ()),
            };
            let standing = if outcome.is_ok() { Standing::Standby } else { Standing::CutOff };
            if self.standing.send_replace(standing) != standing && !stop.is_cancelled() {
                match &outcome {
                    Ok(()) => tracing::info!("another coordinator leads this database; standing by"),
                    Err(error) => tracing::warn!("{error}; trying again every second"),
                }
            }
            for gauge in
                [&self.metrics.is_leader, &self.metrics.workers, &self.metrics.queued_pairs, &self.metrics.open_pairs]
            {
                gauge.set(0);
            }
            self.metrics.database_errors.inc_by(outcome.is_err().into());
            let refuse_calls = async { while self.calls.recv().await.is_some() {} };
            stop.run_until_cancelled(tokio::time::timeout(POLL, refuse_calls)).await;
        }
    }

    async fn lead(&mut self, mut lead: Lead, stop: &CancellationToken) -> Result<(), StoreError> {
        let scheduler = Scheduler::new(Time::ZERO, self.core.clone(), random_key(), lead.workers().await?);
        let mut term = Term::new(lead, scheduler, Arc::clone(&self.metrics));
        term.follow_commands(true).await?;
        term.commit().await?;
        self.standing.send_replace(Standing::Leading);
        self.metrics.is_leader.set(1);
        tracing::info!("scheduling");

        let mut calls = Vec::new();
        loop {
            let next_calls = tokio::time::timeout(TICK, self.calls.recv_many(&mut calls, CALLS_IN_A_STEP));
            if stop.run_until_cancelled(next_calls).await.is_none() {
                return Ok(());
            }
            let timed_out = |_| sqlx::Error::Io(std::io::ErrorKind::TimedOut.into());
            tokio::time::timeout(STEP_TIMEOUT, term.step(std::mem::take(&mut calls))).await.map_err(timed_out)??;
        }
    }
}

struct Waiter {
    request: LeaseRequest,
    reply: Reply<LeaseReply>,
    gives_up_at: Time,
}

/// One unbroken spell of leading.
struct Term {
    lead: Lead,
    scheduler: Scheduler,
    metrics: Arc<Metrics>,
    began: Instant,
    /// Workers that could take pairs, the longest waiting first.
    hungry: VecDeque<Waiter>,
    /// Workers that hold enough for now. They are looked at again when they report, and once a second.
    sated: BTreeMap<u64, Vec<Waiter>>,
    /// To be sent after the next commit.
    answers: Vec<Box<dyn FnOnce() + Send>>,
    next_tick: Time,
    next_poll: Time,
    next_tidy: Time,
}

impl Term {
    fn new(lead: Lead, scheduler: Scheduler, metrics: Arc<Metrics>) -> Self {
        Self {
            lead,
            scheduler,
            metrics,
            began: Instant::now(),
            hungry: VecDeque::new(),
            sated: BTreeMap::new(),
            answers: Vec::new(),
            next_tick: Time::ZERO,
            next_poll: Time::ZERO,
            next_tidy: TIDY_INTERVAL,
        }
    }

    async fn step(&mut self, calls: Vec<Call>) -> Result<(), StoreError> {
        let is_nudged = calls.iter().any(|call| matches!(call, Call::Nudge(..)));
        if is_due(&mut self.next_poll, self.began.elapsed(), POLL) || is_nudged {
            self.follow_commands(false).await?;
            self.scheduler.refresh_records(self.began.elapsed());
            self.review_waiters();
        }
        // Calls come before the tick, so that a slow step does not expire leases whose heartbeats were waiting.
        let now = self.began.elapsed();
        for call in calls {
            self.take(now, call);
        }
        if is_due(&mut self.next_tick, now, TICK) {
            self.scheduler.tick(now);
            self.metrics.workers.set(self.scheduler.active_workers() as i64);
            let queued = self.scheduler.free_pairs();
            self.metrics.queued_pairs.set(queued as i64);
            self.metrics.open_pairs.set((queued + self.scheduler.leased_pairs()) as i64);
        }
        self.serve_waiters(now);
        self.commit().await?;
        if is_due(&mut self.next_tidy, now, TIDY_INTERVAL) {
            self.lead.tidy().await?;
        }
        Ok(())
    }

    fn take(&mut self, now: Time, call: Call) {
        match call {
            Call::Join(request, reply) => {
                let answer = self.scheduler.join(now, request);
                self.answer(reply, answer);
            }
            Call::Lease(request, reply) => match self.scheduler.admit(now, &request) {
                Ok(()) => self.hungry.push_back(Waiter { request, reply, gives_up_at: now + LEASE_WAIT }),
                Err(refusal) => self.answer(reply, Err(refusal)),
            },
            Call::Report(request, reply) => {
                self.hungry.extend(self.sated.remove(&request.worker).unwrap_or_default());
                let answer = self.scheduler.report(now, request);
                self.answer(reply, answer);
            }
            Call::Heartbeat(request, reply) => {
                let answer = self.scheduler.heartbeat(now, &request);
                self.answer(reply, answer);
            }
            Call::Release(request, reply) => {
                self.hungry.extend(self.sated.remove(&request.worker).unwrap_or_default());
                self.scheduler.release(now, request);
                self.answer(reply, Ok(ReleaseReply {}));
            }
            Call::Nudge((), reply) => self.answer(reply, Ok(())),
        }
    }

    fn answer<T: Send + 'static>(&mut self, reply: Reply<T>, answer: Result<T, Status>) {
        // A caller that has hung up will ask again.
        self.answers.push(Box::new(move || drop(reply.send(answer))));
    }

    fn review_waiters(&mut self) {
        let now = self.began.elapsed();
        let sated = std::mem::take(&mut self.sated).into_values().flatten();
        for waiter in std::mem::take(&mut self.hungry).into_iter().chain(sated) {
            if now >= waiter.gives_up_at {
                self.answer(waiter.reply, Ok(LeaseReply::default()));
            } else {
                self.hungry.push_back(waiter);
            }
        }
    }

    fn serve_waiters(&mut self, now: Time) {
        let mut unserved = Vec::new();
        while self.scheduler.has_pairs_to_give()
            && let Some(waiter) = self.hungry.pop_front()
        {
            if waiter.reply.is_closed() {
                continue;
            }
            match self.scheduler.grant(now, &waiter.request) {
                Grant::Batch(batch) => self.answer(waiter.reply, Ok(batch)),
                Grant::NoRoom => self.sated.entry(waiter.request.worker).or_default().push(waiter),
                Grant::Nothing => unserved.push(waiter),
            }
        }
        for waiter in unserved.into_iter().rev() {
            self.hungry.push_front(waiter);
        }
    }

    async fn commit(&mut self) -> Result<(), StoreError> {
        let changes = self.scheduler.take_changes(self.began.elapsed());
        if !changes.is_empty() {
            let started = Instant::now();
            self.lead.commit(&changes).await?;
            self.metrics.commit_seconds.observe(started.elapsed().as_secs_f64());
            self.metrics.pairs.inc_by(changes.counted.len() as u64);
            self.metrics.leases.inc_by(changes.granted.len() as u64);
        }
        for worker in changes.workers.iter().filter(|worker| worker.reason.is_some()) {
            tracing::warn!(worker = worker.introduction.name, reason = worker.reason, "quarantined");
        }
        for send in self.answers.drain(..) {
            send();
        }
        Ok(())
    }

    /// Loads, halts, extends and unloads runs, as commands have asked. Nothing may be waiting for a commit.
    async fn follow_commands(&mut self, is_first: bool) -> Result<(), StoreError> {
        let loaded: Vec<_> = self.scheduler.run_ids().collect();
        for steering in self.lead.steering(&loaded, is_first).await? {
            if steering.redo {
                self.scheduler.unload(self.began.elapsed(), steering.run);
                self.commit().await?;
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

    /// Whether the run could be read. One that cannot fails alone.
    async fn load(&mut self, steering: Steering) -> Result<bool, StoreError> {
        let stored = match self.lead.run(steering.run).await {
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

fn is_due(next: &mut Time, now: Time, interval: Duration) -> bool {
    let is_due = now >= *next;
    if is_due {
        *next = now + interval;
    }
    is_due
}
