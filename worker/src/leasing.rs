//! Fetches pairs before the game threads need them.

use std::sync::Arc;
use std::time::Duration;

use opposition_model::Refusal;
use opposition_proto::{Batch, LeaseRequest};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use crate::WorkerError;
use crate::matchups::{Key, Readiness};
use crate::queue::Demand;
use crate::worker::Worker;

/// Keeps us from spinning on a coordinator that answers "no work" at once.
const SHORTEST_EMPTY_CALL: Duration = Duration::from_millis(50);
const WAIT_AFTER_REJECTION: Duration = Duration::from_secs(2);

/// A request for work that has not been answered yet.
#[derive(Clone, PartialEq)]
struct OpenRequest {
    demand: Demand,
    request: LeaseRequest,
}

impl OpenRequest {
    /// Whether sending `other` as well would gain nothing.
    fn covers(&self, other: &Self) -> bool {
        self.demand >= other.demand && self.request.skip_runs.iter().all(|run| other.request.skip_runs.contains(run))
    }
}

/// An open request is never cancelled, since its answer may be on the way, and those pairs would be stuck until the
/// lease expired. So when a thread falls idle or a build ends, a second request waits beside the first.
pub(crate) async fn keep_queue_filled(worker: &Arc<Worker>) -> WorkerError {
    let mut calls = JoinSet::new();
    let mut open: Vec<OpenRequest> = Vec::new();
    loop {
        let request = LeaseRequest { worker: worker.link.worker(), skip_runs: worker.matchups.skipped_runs() };
        let next = OpenRequest { demand: worker.queue.demand(), request };
        if next.demand != Demand::None && !open.iter().any(|earlier| earlier.covers(&next)) {
            open.push(next.clone());
            let worker = worker.clone();
            calls.spawn(async move { lease(&worker, &next.request).await.map(|()| next) });
        }
        tokio::select! {
            () = worker.queue.demand_changed.notified() => {}
            Some(call) = calls.join_next() => match call.expect("leasing does not panic") {
                Ok(answered) => open.retain(|request| *request != answered),
                Err(error) => return error,
            },
        }
    }
}

async fn lease(worker: &Arc<Worker>, request: &LeaseRequest) -> Result<(), WorkerError> {
    let asked = Instant::now();
    match worker.link.call(|mut fleet| async move { fleet.lease(request.clone()).await }).await {
        Ok(batch) if batch.pairs.is_empty() => sleep_until(asked + SHORTEST_EMPTY_CALL).await,
        Ok(batch) => accept(worker, batch).await?,
        Err(error) => {
            error.tolerate("a request for work")?;
            sleep(WAIT_AFTER_REJECTION).await;
        }
    }
    Ok(())
}

async fn accept(worker: &Arc<Worker>, batch: Batch) -> Result<(), WorkerError> {
    let Batch { lease, run, .. } = batch;
    let key = Key { run, matchup: batch.matchup_id() };
    let pairs = match batch.read_pairs() {
        Ok(pairs) => pairs,
        Err(problem) => return worker.link.refuse(vec![lease], run, &Refusal::of_run(problem)).await,
    };
    let held = Held::new(worker, lease);
    match worker.matchups.get(worker, key).await {
        Readiness::Ready(matchup) => {
            worker.queue.fill(lease, &matchup, pairs);
            held.keep();
            Ok(())
        }
        Readiness::Preparing => {
            drop(held);
            worker.link.release(vec![lease]).await
        }
        Readiness::Refused { refusal, .. } => {
            drop(held);
            worker.link.refuse(vec![lease], run, &refusal).await
        }
    }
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
