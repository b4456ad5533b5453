//! Fetches pairs before the game threads need them.

use std::sync::Arc;
use std::time::Duration;

use opposition_proto::{Batch, LeaseRequest};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use crate::WorkerError;
use crate::link::LONGEST_BACKOFF;
use crate::queue::Demand;
use crate::runs::Readiness;
use crate::worker::Worker;

/// Keeps us from spinning on a coordinator that answers "no work" at once.
const SHORTEST_EMPTY_CALL: Duration = Duration::from_millis(50);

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
        let request = LeaseRequest { worker: worker.link.worker(), skip_runs: worker.runs.skipped() };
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
    worker.link.renew_offer().await?;
    let asked = Instant::now();
    match worker.link.call(|services| services.lease(request.clone())).await {
        Ok(batch) if batch.assignments.is_empty() => sleep_until(asked + SHORTEST_EMPTY_CALL).await,
        Ok(batch) => accept(worker, batch).await?,
        Err(error) => {
            error.tolerate("a request for work")?;
            sleep(LONGEST_BACKOFF).await;
        }
    }
    Ok(())
}

async fn accept(worker: &Arc<Worker>, Batch { lease, run, assignments, .. }: Batch) -> Result<(), WorkerError> {
    let held = Held::new(worker, lease);
    match worker.runs.get(worker, run).await {
        Readiness::Ready(ready) => {
            worker.queue.fill(lease, &ready, assignments);
            held.keep();
            Ok(())
        }
        Readiness::Preparing => {
            drop(held);
            worker.link.release(vec![lease]).await
        }
        Readiness::Refused(refused) => {
            drop(held);
            worker.link.refuse(vec![lease], &refused).await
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
