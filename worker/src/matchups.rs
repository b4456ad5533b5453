//! Remembers which matchups are ready, being prepared or refused.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use opposition_model::{Blame, MatchupId, Refusal, run_or_pool};
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tracing::warn;

use crate::prepare::{ReadyMatchup, prepare};
use crate::worker::Worker;

/// Enough for many pools at once, whose matchups take turns all the time.
pub(crate) const REMEMBERED_MATCHUPS: usize = 512;
/// A run that has given us no work for this long is forgotten, so that the cache may delete its builds.
const LONGEST_IDLE: Duration = Duration::from_secs(600);
/// How long a lease is held while its matchup is prepared. After that, others should have its pairs.
const PREPARATION_GRACE: Duration = Duration::from_secs(2);
const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(300);
/// The waits after passing faults, which double from one second.
const RETRY_WAITS: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(1))
    .with_max_delay(LONGEST_RETRY_WAIT)
    .without_max_times();
/// After any other refusal, the coordinator offers the run again only if someone has resumed it. Leases that come
/// within this time were on their way already, and get the same answer without another try.
const REFUSAL_LIFE: Duration = Duration::from_secs(10);

/// Names a matchup among all runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub run: u64,
    pub matchup: MatchupId,
}

#[derive(Clone)]
pub(crate) enum Readiness {
    Preparing,
    Ready(Arc<ReadyMatchup>),
    Refused { refusal: Refusal, retry_at: Instant },
}

impl Readiness {
    fn is_settled(&self) -> bool {
        !matches!(self, Self::Preparing)
    }
}

struct Entry {
    readiness: watch::Sender<Readiness>,
    preparation: AbortHandle,
    /// The preparation outlasted its grace.
    is_slow: bool,
    /// It is handed on from one try to the next.
    retry_waits: ExponentialBackoff,
    /// The number of joins when the matchup was read.
    joins: u64,
    used: Instant,
}

impl Entry {
    /// Whether we want no pairs of the run for now.
    fn is_skipped(&self) -> bool {
        match &*self.readiness.borrow() {
            Readiness::Preparing => self.is_slow,
            Readiness::Ready(_) => false,
            Readiness::Refused { refusal, retry_at } => refusal.blame == Blame::Passing && Instant::now() < *retry_at,
        }
    }

    fn is_preparing_without_a_lease(&self) -> bool {
        self.is_slow && !self.readiness.borrow().is_settled()
    }

    fn is_due_for_retry(&self) -> bool {
        matches!(&*self.readiness.borrow(), Readiness::Refused { retry_at, .. } if Instant::now() >= *retry_at)
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.preparation.abort();
    }
}

#[derive(Default)]
pub(crate) struct Matchups(Mutex<BTreeMap<Key, Entry>>);

impl Matchups {
    fn entries(&self) -> MutexGuard<'_, BTreeMap<Key, Entry>> {
        self.0.lock().expect("no task panics while it holds the matchups")
    }

    /// The runs with a matchup that is slow to prepare, or that waits for a passing fault to pass.
    pub(crate) fn skipped_runs(&self) -> Vec<u64> {
        let entries = self.entries();
        let mut runs: Vec<u64> =
            entries.iter().filter(|(_, entry)| entry.is_skipped()).map(|(key, _)| key.run).collect();
        runs.dedup();
        runs
    }

    /// The runs with a build or a download that has outlasted its lease.
    pub(crate) fn preparing_runs(&self) -> Vec<u64> {
        self.entries()
            .iter()
            .filter(|(_, entry)| entry.is_preparing_without_a_lease())
            .map(|(key, _)| key.run)
            .collect()
    }

    /// Ends the builds and downloads of these runs, so that other builds need not wait for them.
    pub(crate) fn stop_preparing(&self, runs: &[u64]) {
        self.entries().retain(|key, entry| !(runs.contains(&key.run) && entry.is_preparing_without_a_lease()));
    }

    pub(crate) fn forget_idle_runs(&self) {
        forget_runs_idle_at(&mut self.entries(), Instant::now());
    }

    fn is_slow(&self, key: Key) -> bool {
        self.entries().get(&key).is_some_and(|entry| entry.is_slow)
    }

    /// Starts preparing a matchup that is new to us, and waits briefly for that.
    pub(crate) async fn get(&self, worker: &Arc<Worker>, key: Key) -> Readiness {
        let mut readiness = self.watch(worker, key);
        let is_slow = tokio::time::timeout(PREPARATION_GRACE, readiness.wait_for(Readiness::is_settled)).await.is_err();
        if let Some(entry) = self.entries().get_mut(&key) {
            entry.is_slow = is_slow;
        }
        readiness.borrow().clone()
    }

    fn watch(&self, worker: &Arc<Worker>, key: Key) -> watch::Receiver<Readiness> {
        let mut entries = self.entries();
        let joins = worker.link.joins();
        if let Some(entry) = entries.get_mut(&key).filter(|entry| entry.joins == joins && !entry.is_due_for_retry()) {
            entry.used = Instant::now();
            return entry.readiness.subscribe();
        }
        let mut retry_waits = RETRY_WAITS.build();
        if let Some(mut last_try) = entries.remove(&key).filter(|entry| entry.joins == joins) {
            std::mem::swap(&mut retry_waits, &mut last_try.retry_waits);
        }
        make_room(&mut entries);
        let (readiness, receiver) = watch::channel(Readiness::Preparing);
        let entry = Entry {
            preparation: tokio::spawn(settle(worker.clone(), key, readiness.clone())).abort_handle(),
            readiness,
            is_slow: false,
            retry_waits,
            joins,
            used: Instant::now(),
        };
        entries.insert(key, entry);
        receiver
    }

    /// Notes that a matchup has failed here, in its preparation or in a pair, and decides when to try it again.
    pub(crate) fn refuse(&self, key: Key, refusal: &Refusal) {
        let mut entries = self.entries();
        let Some(entry) = entries.get_mut(&key) else { return };
        let wait = if refusal.blame == Blame::Passing {
            let wait = entry.retry_waits.next().unwrap_or(LONGEST_RETRY_WAIT);
            warn!("cannot serve {} now, and will try again in {} s: {refusal}", run_or_pool(key.run), wait.as_secs());
            wait
        } else {
            warn!("cannot serve {}: {refusal}", run_or_pool(key.run));
            REFUSAL_LIFE
        };
        entry.readiness.send_replace(Readiness::Refused { refusal: refusal.clone(), retry_at: Instant::now() + wait });
    }

    /// Forgets every matchup, and stops downloads and builds.
    pub(crate) fn clear(&self) {
        self.entries().clear();
    }
}

/// A run keeps all its matchups while it uses or prepares any.
fn forget_runs_idle_at(entries: &mut BTreeMap<Key, Entry>, now: Instant) {
    let is_active = |entry: &Entry| now < entry.used + LONGEST_IDLE || !entry.readiness.borrow().is_settled();
    let active: BTreeSet<u64> = entries.iter().filter(|(_, entry)| is_active(entry)).map(|(key, _)| key.run).collect();
    entries.retain(|key, _| active.contains(&key.run));
}

/// Forgets the settled matchup that has gone unused longest, if there are too many.
fn make_room(entries: &mut BTreeMap<Key, Entry>) {
    let settled = entries.iter().filter(|(_, entry)| entry.readiness.borrow().is_settled());
    if let Some((&oldest, _)) = settled.min_by_key(|(_, entry)| entry.used)
        && entries.len() >= REMEMBERED_MATCHUPS
    {
        entries.remove(&oldest);
    }
}

async fn settle(worker: Arc<Worker>, key: Key, readiness: watch::Sender<Readiness>) {
    match prepare(&worker, key).await {
        Ok(matchup) => {
            readiness.send_replace(Readiness::Ready(Arc::new(matchup)));
        }
        Err(refusal) => {
            worker.matchups.refuse(key, &refusal);
            // No lease is waiting to be refused, and none may come for long, so the coordinator would not hear of it.
            if refusal.blame == Blame::Passing || worker.matchups.is_slow(key) {
                let _ = worker.link.refuse(Vec::new(), key.run, &refusal).await;
            }
        }
    }
    worker.queue.demand_changed.notify_one();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_run_is_forgotten_once_all_its_matchups_are_idle() {
        let start = Instant::now();
        let entry = |run, matchup, used, readiness: &Readiness| {
            let entry = Entry {
                readiness: watch::channel(readiness.clone()).0,
                preparation: tokio::spawn(async {}).abort_handle(),
                is_slow: false,
                retry_waits: RETRY_WAITS.build(),
                joins: 0,
                used,
            };
            (Key { run, matchup: MatchupId(matchup) }, entry)
        };
        let settled = Readiness::Refused { refusal: Refusal::of_run("no"), retry_at: start };
        let now = start + LONGEST_IDLE;
        let mut entries = BTreeMap::from([
            entry(1, 0, start, &settled),
            entry(2, 0, start, &settled),
            entry(2, 1, now, &settled),
            entry(3, 0, start, &Readiness::Preparing),
        ]);
        forget_runs_idle_at(&mut entries, now);
        assert_eq!(Vec::from_iter(entries.keys().map(|key| key.run)), [2, 2, 3]);
    }
}
