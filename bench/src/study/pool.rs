//! Shares long jobs among threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::Result;

/// The results in the order of `jobs`. After an error no further job begins.
pub(super) fn map<J: Sync, R: Send>(
    jobs: &[J],
    threads: usize,
    work: impl Fn(&J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let take_jobs = || -> Result<Vec<(usize, R)>> {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(index) else { return Ok(done) };
            done.push((index, work(job).inspect_err(|_| next.store(jobs.len(), Ordering::Relaxed))?));
        }
    };
    let by_thread: Vec<Vec<(usize, R)>> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads.min(jobs.len())).map(|_| scope.spawn(take_jobs)).collect();
        workers.into_iter().map(|worker| worker.join().expect("no job panicked")).collect::<Result<_>>()
    })?;
    let mut results: Vec<(usize, R)> = by_thread.into_iter().flatten().collect();
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
