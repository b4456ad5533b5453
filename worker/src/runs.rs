//! Remembers which runs are ready, being prepared or refused.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use opposition_play::SetupError;
use opposition_proto::Blame;
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tracing::warn;

use crate::prepare::{ReadyRun, prepare};
use crate::worker::Worker;

const REMEMBERED_RUNS: usize = 16;
/// How long a lease is held while its run is prepared. After that, others should have its pairs.
const PREPARATION_GRACE: Duration = Duration::from_secs(2);
/// The wait after a passing fault. It doubles with each further one, up to the longest.
const FIRST_RETRY_WAIT: Duration = Duration::from_secs(1);
const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(300);
/// After any other refusal, the coordinator offers the run again only if someone has resumed it. Leases that come
/// within this time were on their way already, and get the same answer without another try.
const REFUSAL_LIFE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(crate) enum Readiness {
    Preparing,
    Ready(Arc<ReadyRun>),
    Refused(Refused),
}

impl Readiness {
    fn is_settled(&self) -> bool {
        !matches!(self, Self::Preparing)
    }
}

/// Why we cannot play a run now.
#[derive(Clone)]
pub(crate) struct Refused {
    pub run: u64,
    pub error: SetupError,
    /// A passing fault has come back so often that the wait has reached its longest.
    pub is_lasting: bool,
    retry_at: Instant,
}

struct Entry {
    readiness: watch::Sender<Readiness>,
    preparation: AbortHandle,
    /// The preparation outlasted its grace.
    is_slow: bool,
    /// The tries that have failed so far.
    failures: u32,
    /// The number of joins when the rules were read.
    joins: u64,
    used: Instant,
}

impl Entry {
    /// Whether we want no pairs of the run for now.
    fn is_skipped(&self) -> bool {
        match &*self.readiness.borrow() {
            Readiness::Preparing => self.is_slow,
            Readiness::Ready(_) => false,
            Readiness::Refused(refused) => refused.error.blame() == Blame::Passing && Instant::now() < refused.retry_at,
        }
    }

    fn is_due_for_retry(&self) -> bool {
        matches!(&*self.readiness.borrow(), Readiness::Refused(refused) if Instant::now() >= refused.retry_at)
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.preparation.abort();
    }
}

#[derive(Default)]
pub(crate) struct Runs(Mutex<BTreeMap<u64, Entry>>);

impl Runs {
    fn entries(&self) -> MutexGuard<'_, BTreeMap<u64, Entry>> {
        self.0.lock().expect("no task panics while it holds the runs")
    }

    /// The runs that are slow to prepare, or that wait for a passing fault to pass.
    pub fn skipped(&self) -> Vec<u64> {
        self.entries().iter().filter(|(_, entry)| entry.is_skipped()).map(|(&run, _)| run).collect()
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
        let known = entries.get(&run).filter(|entry| entry.joins == joins);
        if known.is_none_or(Entry::is_due_for_retry) {
            let failures = known.map_or(0, |entry| entry.failures);
            entries.remove(&run);
            make_room(&mut entries);
            let readiness = watch::Sender::new(Readiness::Preparing);
            let preparation = tokio::spawn(settle(worker.clone(), run, readiness.clone())).abort_handle();
            entries
                .insert(run, Entry { readiness, preparation, is_slow: false, failures, joins, used: Instant::now() });
        }
        let entry = entries.get_mut(&run).expect("it was just inserted");
        entry.used = Instant::now();
        entry.readiness.subscribe()
    }

    /// Notes that a run has failed here, in its preparation or in a pair, and decides when to try it again.
    pub fn refuse(&self, run: u64, error: SetupError) -> Refused {
        let mut entries = self.entries();
        let failures = entries.get(&run).map_or(0, |entry| entry.failures);
        let wait = if error.blame() == Blame::Passing {
            let wait = FIRST_RETRY_WAIT.saturating_mul(2u32.saturating_pow(failures)).min(LONGEST_RETRY_WAIT);
            warn!("cannot serve run {run} now, and will try again in {} s: {error}", wait.as_secs());
            wait
        } else {
            warn!("cannot serve run {run}: {error}");
            REFUSAL_LIFE
        };
        let refused = Refused { run, error, is_lasting: wait == LONGEST_RETRY_WAIT, retry_at: Instant::now() + wait };
        if let Some(entry) = entries.get_mut(&run) {
            entry.failures = failures.saturating_add(1);
            entry.readiness.send_replace(Readiness::Refused(refused.clone()));
        }
        refused
    }

    /// Forgets every run, and stops downloads and builds.
    pub fn clear(&self) {
        self.entries().clear();
    }
}

/// Forgets the settled run that has gone unused longest, if there are too many.
fn make_room(entries: &mut BTreeMap<u64, Entry>) {
    let settled = entries.iter().filter(|(_, entry)| entry.readiness.borrow().is_settled());
    if let Some((&oldest, _)) = settled.min_by_key(|(_, entry)| entry.used)
        && entries.len() >= REMEMBERED_RUNS
    {
        entries.remove(&oldest);
    }
}

async fn settle(worker: Arc<Worker>, run: u64, readiness: watch::Sender<Readiness>) {
    match prepare(&worker, run).await {
        Ok(ready) => {
            readiness.send_replace(Readiness::Ready(ready));
        }
        Err(error) => {
            let refused = worker.runs.refuse(run, error);
            // While it is skipped no lease comes to be refused, so the coordinator would never hear why we wait.
            if refused.error.blame() == Blame::Passing {
                let _ = worker.link.refuse(Vec::new(), &refused).await;
            }
        }
    }
    worker.queue.demand_changed.notify_one();
}
