//! Tells the coordinator what we have played, and that we are alive.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use opposition_proto::{HeartbeatRequest, ReportRequest};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout_at};

use crate::WorkerError;
use crate::link::{CALL_DEADLINE, Fleet};
use crate::queue::News;
use crate::worker::Worker;

const REPORT_INTERVAL: Duration = Duration::from_secs(1);
const SHORTEST_HEARTBEAT_DEADLINE: Duration = Duration::from_secs(5);

/// Returns once the queue is closed and everything in it has been reported or handed back.
pub(crate) async fn report_until_drained(worker: &Arc<Worker>) -> Result<(), WorkerError> {
    let mut next_report = Instant::now() + REPORT_INTERVAL;
    loop {
        let is_due = Instant::now() >= next_report;
        if is_due {
            next_report = Instant::now() + REPORT_INTERVAL;
        }
        let news = worker.queue.take_news(worker.link.worker(), is_due);
        if news.is_empty() {
            if worker.queue.is_drained() {
                return Ok(());
            }
            let _ = timeout_at(next_report, worker.queue.has_urgent_news.notified()).await;
        }
        let mut calls: JoinSet<_> = news.into_iter().map(|news| tell(worker.clone(), news)).collect();
        while let Some(call) = calls.join_next().await {
            call.expect("reporting does not panic")?;
        }
    }
}

async fn tell(worker: Arc<Worker>, news: News) -> Result<(), WorkerError> {
    match news {
        News::Results(report) => send_report(&worker, &report).await,
        News::HandBack { lease, refusal: None } => worker.link.release(vec![lease]).await,
        News::HandBack { lease, refusal: Some((run, refusal)) } => worker.link.refuse(vec![lease], run, &refusal).await,
    }
}

async fn send_report(worker: &Worker, report: &ReportRequest) -> Result<(), WorkerError> {
    match worker.link.call(|mut fleet| async move { fleet.report(report.clone()).await }).await {
        Ok(reply) => {
            worker.reported_pairs.fetch_add(report.results.len() as u64, Ordering::Relaxed);
            if reply.ended {
                worker.queue.end(report.lease);
            }
            Ok(())
        }
        Err(error) => {
            error.tolerate("a report")?;
            worker.queue.end(report.lease);
            worker.link.release(vec![report.lease]).await
        }
    }
}

pub(crate) async fn send_heartbeats(worker: &Worker) -> WorkerError {
    loop {
        let interval = worker.link.heartbeat_interval();
        sleep(interval).await;
        let request = || HeartbeatRequest {
            worker: worker.link.worker(),
            leases: worker.queue.leases(),
            preparing_runs: worker.matchups.preparing_runs(),
        };
        // A heartbeat that is stuck must be tried again while the leases still live.
        let deadline = interval.clamp(SHORTEST_HEARTBEAT_DEADLINE, CALL_DEADLINE);
        let heartbeat = |mut fleet: Fleet| async move { fleet.heartbeat(request()).await };
        match worker.link.call_within(deadline, heartbeat).await {
            Ok(reply) => {
                reply.ended.into_iter().for_each(|lease| worker.queue.end(lease));
                worker.matchups.stop_preparing(&reply.halted_runs);
            }
            Err(error) => {
                if let Err(fatal) = error.tolerate("a heartbeat") {
                    return fatal;
                }
            }
        }
    }
}
