//! Fetches pairs before the game threads need them.

use std::sync::Arc;
use std::time::Duration;

use opposition_proto::{LeaseReply, LeaseRequest, Refusal};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use super::Worker;
use super::link::LONGEST_BACKOFF;
use super::queue::Appetite;
use super::runs::Readiness;
use crate::WorkerError;

/// Keeps us from spinning on a coordinator that answers "no work" at once.
const SHORTEST_EMPTY_CALL: Duration = Duration::from_millis(50);

/// A waiting call is never cancelled, since its answer may be on the way and those pairs would be stuck until the
/// lease expired. So when a thread falls idle or a build ends, a second call waits beside the first.
pub(super) async fn keep_queue_filled(worker: &Arc<Worker>) -> WorkerError {
    let mut calls = JoinSet::new();
    // Each with whether a thread was idle when it was sent.
    let mut waiting: Vec<(bool, LeaseRequest)> = Vec::new();
    loop {
        let appetite = worker.queue.appetite();
        let is_idle = appetite == Appetite::Idle;
        let request = LeaseRequest { worker: worker.link.worker(), skip_runs: worker.runs.slow() };
        let covers = |(was_idle, earlier): &(bool, LeaseRequest)| {
            *was_idle >= is_idle && earlier.skip_runs.iter().all(|run| request.skip_runs.contains(run))
        };
        if appetite != Appetite::None && !waiting.iter().any(covers) {
            waiting.push((is_idle, request.clone()));
            let worker = worker.clone();
            calls.spawn(async move { lease(&worker, &request).await.map(|()| (is_idle, request)) });
        }
        tokio::select! {
            () = worker.queue.hungry.notified() => {}
            Some(call) = calls.join_next() => match call.expect("leasing does not panic") {
                Ok(answered) => waiting.retain(|request| *request != answered),
                Err(error) => return error,
            },
        }
    }
}

async fn lease(worker: &Arc<Worker>, request: &LeaseRequest) -> Result<(), WorkerError> {
    let asked = Instant::now();
    match worker.link.call(|mut client| async move { client.lease(request.clone()).await }).await {
        Ok(reply) if reply.pairs.is_empty() => sleep_until(asked + SHORTEST_EMPTY_CALL).await,
        Ok(reply) => accept(worker, reply).await?,
        Err(error) => {
            error.tolerate("a request for work")?;
            sleep(LONGEST_BACKOFF).await;
        }
    }
    Ok(())
}

async fn accept(worker: &Arc<Worker>, LeaseReply { lease, run, pairs }: LeaseReply) -> Result<(), WorkerError> {
    let held = Held::new(worker, lease);
    let refusal = match worker.runs.get(worker, run).await {
        Readiness::Ready(ready) => {
            worker.queue.fill(lease, &ready, pairs);
            held.keep();
            return Ok(());
        }
        Readiness::Preparing => None,
        Readiness::Refused(error) => Some(Refusal { run, reason: error.to_string() }),
    };
    drop(held);
    worker.link.release(vec![lease], refusal).await
}

/// A lease without queued pairs yet. It is given up unless kept, also when draining cancels its preparation.
struct Held<'a> {
    worker: &'a Worker,
    lease: Option<u64>,
}

impl<'a> Held<'a> {
    fn new(worker: &'a Worker, lease: u64) -> Self {
        worker.queue.hold(lease);
        Self { worker, lease: Some(lease) }
    }

    fn keep(mut self) {
        self.lease = None;
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        if let Some(lease) = self.lease {
            self.worker.queue.end(lease);
        }
    }
}
