//! The game threads, and the tables that they share.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::Worker;
use super::prepare::ReadyRun;
use super::queue::{Job, Outcome};
use crate::{SetupError, Table};

/// Engines that have not played for this long are shut down.
const LONGEST_IDLE: Duration = Duration::from_secs(30);

pub(super) fn play_until_closed(worker: &Worker) {
    if worker.config.low_priority {
        crate::os::lower_thread_priority();
    }
    while let Some(job) = worker.queue.take() {
        let started = Instant::now();
        // Were the thread to die, heartbeats would keep its pair from everyone for ever.
        let outcome = catch_unwind(AssertUnwindSafe(|| play(worker, &job))).unwrap_or_else(|_| {
            Err(SetupError(format!("a bug made pair {} panic; see the worker's log", job.pair.number)))
        });
        worker.queue.finish(&job, outcome, started.elapsed());
    }
}

fn play(worker: &Worker, job: &Job) -> Outcome {
    let mut table = match worker.tables.take(&job.run) {
        Some(table) => table,
        None => job.run.table()?,
    };
    let result = table.play_unless_stopped(&job.pair, &job.unwanted)?;
    worker.tables.put_back(IdleTable { run: job.run.clone(), table, since: Instant::now() }, worker.config.threads);
    Ok(result)
}

struct IdleTable {
    run: Arc<ReadyRun>,
    table: Table,
    since: Instant,
}

/// Tables between pairs, oldest first. Sharing them keeps only as many engines alive as play at once.
#[derive(Default)]
pub(super) struct Tables(Mutex<Vec<IdleTable>>);

impl Tables {
    fn idle(&self) -> MutexGuard<'_, Vec<IdleTable>> {
        self.0.lock().expect("no thread panics while it holds the tables")
    }

    fn take(&self, run: &Arc<ReadyRun>) -> Option<Table> {
        let mut idle = self.idle();
        let latest = idle.iter().rposition(|table| Arc::ptr_eq(&table.run, run))?;
        Some(idle.remove(latest).table)
    }

    fn put_back(&self, table: IdleTable, capacity: usize) {
        let mut idle = self.idle();
        idle.push(table);
        let surplus = (idle.len() > capacity).then(|| idle.remove(0));
        // Ending engines takes a while, so the lock goes first.
        drop(idle);
        drop(surplus);
    }

    pub fn close_stale(&self) {
        let stale: Vec<_> = self.idle().extract_if(.., |table| table.since.elapsed() > LONGEST_IDLE).collect();
        drop(stale);
    }

    pub fn close_all(&self) {
        self.idle().clear();
    }
}
