//! The predictor's network, and the threads on which requests compute.
//!
//! Nothing is computed on the async threads, where a coordinator schedules its runs.

use std::sync::Arc;

use axum::http::StatusCode;
use opposition_core::policy::Network;
use opposition_site::Refusal;
use tokio::sync::Semaphore;

use crate::request::Answer;

const MAX_WAITING: usize = 16;

pub(crate) struct Host {
    /// `None` is the built-in network, which is then unpacked only when someone opens the board.
    network: Option<Network>,
    waiting: Semaphore,
    turn: Arc<Semaphore>,
}

impl Host {
    pub(crate) fn new(network: Option<Network>) -> Arc<Host> {
        Arc::new(Host { network, waiting: Semaphore::new(MAX_WAITING), turn: Arc::new(Semaphore::new(1)) })
    }

    pub(crate) fn network(&self) -> &Network {
        self.network.as_ref().unwrap_or_else(|| Network::built_in())
    }

    /// For work that may take seconds. Such requests take turns, so that the board uses one core at most.
    pub(crate) async fn compute<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Host) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let busy = || Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the board is busy; try again in a moment");
        let _place = self.waiting.try_acquire().map_err(|_| busy())?;
        let turn = self.turn.clone().acquire_owned().await.map_err(|_| busy())?;
        let host = self.clone();
        compute_at_once(move || {
            // The turn lasts as long as the work, even if the page has stopped waiting.
            let _turn = turn;
            work(&host)
        })
        .await
    }
}

/// For brief work, which should not wait for somebody's search.
pub(crate) async fn compute_at_once<T: Send + 'static>(work: impl FnOnce() -> Answer<T> + Send + 'static) -> Answer<T> {
    tokio::task::spawn_blocking(work).await.map_err(Refusal::internal)?
}
