//! Remembers which runs are ready, being prepared or refused.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::task::AbortHandle;
use tracing::warn;

use super::Worker;
use super::prepare::{ReadyRun, prepare};
use crate::SetupError;

const REMEMBERED_RUNS: usize = 16;
/// How long a lease is held while its run is prepared. After that, others should have its pairs.
const PREPARATION_GRACE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(super) enum Readiness {
    Preparing,
    Ready(Arc<ReadyRun>),
    Refused(SetupError),
}

impl Readiness {
    fn is_settled(&self) -> bool {
        !matches!(self, Self::Preparing)
    }
}

struct Entry {
    readiness: watch::Receiver<Readiness>,
    preparation: AbortHandle,
    /// The preparation outlasted its grace.
    is_slow: bool,
    /// The number of joins when the rules were read.
    joins: u64,
    used: Instant,
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.preparation.abort();
    }
}

#[derive(Default)]
pub(super) struct Runs(Mutex<BTreeMap<u64, Entry>>);

impl Runs {
    fn entries(&self) -> MutexGuard<'_, BTreeMap<u64, Entry>> {
        self.0.lock().expect("no task panics while it holds the runs")
    }

    /// The runs of which we want no pairs until they are prepared.
    pub fn slow(&self) -> Vec<u64> {
        let is_slow = |entry: &Entry| entry.is_slow && !entry.readiness.borrow().is_settled();
        self.entries().iter().filter(|(_, entry)| is_slow(entry)).map(|(&run, _)| run).collect()
    }

    /// Starts preparing a run that is new to us, and waits briefly for that.
    pub async fn get(&self, worker: &Arc<Worker>, run: u64) -> Readiness {
        let mut readiness = self.watch(worker, run);
        let is_slow = tokio::time::timeout(PREPARATION_GRACE, readiness.wait_for(Readiness::is_settled)).await.is_err();
        if let Some(entry) = self.entries().get_mut(&run) {
            entry.is_slow = is_slow;
        }
        readiness.borrow().clone()
    }

    fn watch(&self, worker: &Arc<Worker>, run: u64) -> watch::Receiver<Readiness> {
        let mut entries = self.entries();
        let joins = worker.link.joins();
        if entries.get(&run).is_none_or(|entry| entry.joins != joins) {
            let settled = entries.iter().filter(|(_, entry)| entry.readiness.borrow().is_settled());
            if let Some((&oldest, _)) = settled.min_by_key(|(_, entry)| entry.used)
                && entries.len() >= REMEMBERED_RUNS
            {
                entries.remove(&oldest);
            }
            let (sender, readiness) = watch::channel(Readiness::Preparing);
            let preparation = tokio::spawn(settle(worker.clone(), run, sender)).abort_handle();
            entries.insert(run, Entry { readiness, preparation, is_slow: false, joins, used: Instant::now() });
        }
        let entry = entries.get_mut(&run).expect("it was just inserted");
        entry.used = Instant::now();
        entry.readiness.clone()
    }

    /// Forgets every run, and stops downloads and builds.
    pub fn clear(&self) {
        self.entries().clear();
    }
}

async fn settle(worker: Arc<Worker>, run: u64, readiness: watch::Sender<Readiness>) {
    readiness.send_replace(match prepare(&worker, run).await {
        Ok(ready) => Readiness::Ready(Arc::new(ready)),
        Err(error) => {
            warn!("cannot serve run {run}: {error}");
            Readiness::Refused(error)
        }
    });
    worker.queue.hungry.notify_one();
}
