//! The async shell around the scheduler: it takes calls, commits what they changed, and only then answers them.
//!
//! On any database error it throws the scheduler away and loads a new one, exactly as after a crash.

mod calls;
mod spare_plans;
mod term;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use calls::{Call, CallError, LeaderHandle, Leadership, Reply};
use term::{POLL, TICK, Term};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use crate::access::random_key;
use crate::metrics::Metrics;
use crate::scheduler::{Scheduler, Time};
use crate::store::{Lead, Store, StoreError, promptly, within};

/// A database that takes longer over one step is taken to be gone.
const STEP_TIMEOUT: Duration = Duration::from_secs(300);
const CALLS_IN_A_STEP: usize = 2048;

pub(crate) struct Leader {
    store: Arc<Store>,
    metrics: Arc<Metrics>,
    calls: mpsc::Receiver<Call>,
    leadership: watch::Sender<Leadership>,
}

impl Leader {
    pub(crate) fn new(store: Arc<Store>, metrics: Arc<Metrics>) -> (Self, LeaderHandle) {
        let (call_sender, calls) = mpsc::channel(CALLS_IN_A_STEP);
        let (leadership, leadership_receiver) = watch::channel(Leadership::Starting);
        (
            Self { store, metrics, calls, leadership },
            LeaderHandle { calls: call_sender, leadership: leadership_receiver },
        )
    }

    /// Leads whenever no other coordinator does, until `stop`. `whereabouts` tells others how to reach this one.
    pub(crate) async fn run(mut self, whereabouts: String, stop: CancellationToken) {
        while !stop.is_cancelled() {
            let ending = match promptly(self.store.try_to_lead(&whereabouts)).await {
                Ok(Some(lead)) => self.lead(lead, &stop).await,
                other => other.map(|_| ()),
            };
            let leadership = if ending.is_ok() { Leadership::Standby } else { Leadership::CutOff };
            if self.leadership.send_replace(leadership) != leadership && !stop.is_cancelled() {
                match &ending {
                    Ok(()) => tracing::info!("another coordinator leads this database; standing by"),
                    Err(error) => tracing::warn!("{error}; trying again every second"),
                }
            }
            for gauge in
                [&self.metrics.is_leader, &self.metrics.workers, &self.metrics.queued_pairs, &self.metrics.open_pairs]
            {
                gauge.set(0);
            }
            self.metrics.database_errors.inc_by(ending.is_err().into());
            let refuse_calls = async { while self.calls.recv().await.is_some() {} };
            stop.run_until_cancelled(tokio::time::timeout(POLL, refuse_calls)).await;
        }
    }

    async fn lead(&mut self, mut lead: Lead, stop: &CancellationToken) -> Result<(), StoreError> {
        let process = promptly(lead.process()).await?;
        let begin = async {
            let mut scheduler = Scheduler::new(Time::ZERO, random_key(), lead.workers().await?);
            scheduler.number_pools_after(lead.end_all_pools().await?);
            Term::begin(lead, scheduler, Arc::clone(&self.metrics)).await
        };
        let mut term = self.unless_cut_off(process, begin).await?;
        self.leadership.send_replace(Leadership::Leading);
        self.metrics.is_leader.set(1);
        tracing::info!("scheduling");

        let mut calls = Vec::new();
        loop {
            let next_calls = tokio::time::timeout(TICK, self.calls.recv_many(&mut calls, CALLS_IN_A_STEP));
            if stop.run_until_cancelled(next_calls).await.is_none() {
                return Ok(());
            }
            let step = self.unless_cut_off(process, term.step(std::mem::take(&mut calls)));
            within(STEP_TIMEOUT, step).await?;
            if !term.pause.is_zero() {
                tokio::time::sleep(term.pause).await;
            }
        }
    }

    async fn unless_cut_off<T>(
        &self,
        process: i32,
        work: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, StoreError> {
        tokio::select! {
            biased;
            result = work => result,
            error = self.store.wait_for_loss_of(process) => Err(error),
        }
    }
}
