//! Lets the builds of one cache take turns, without letting one that hangs hold up the others.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use opposition_model::Refusal;

use crate::cache::Cache;
use crate::error::refuse;
use crate::os::STOP_CHECK_INTERVAL;

/// How long a build waits for each one that is compiling, before it compiles beside that.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

/// While this lives, nobody else fetches or builds the same source.
pub(super) struct Claim {
    path: PathBuf,
    _lock: File,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub(super) fn claim(cache: &Cache, key: &str, stop: &AtomicBool) -> Result<Claim, Refusal> {
    let lock = await_any(cache, stop, || vec![key.to_owned()])?;
    Ok(Claim { path: cache.lock_path(key), _lock: lock })
}

/// A compiler takes all the threads that it is given, so at first there is one lane. Each `patience` opens another.
pub(super) fn await_lane(cache: &Cache, patience: Duration, stop: &AtomicBool) -> Result<File, Refusal> {
    let started = Instant::now();
    await_any(cache, stop, || {
        let last_lane = started.elapsed().div_duration_f64(patience) as usize;
        (0..=last_lane).map(|lane| format!("lane-{lane}")).collect()
    })
}

/// Takes the first of the locks that is free.
fn await_any(cache: &Cache, stop: &AtomicBool, names: impl Fn() -> Vec<String>) -> Result<File, Refusal> {
    while !stop.load(Ordering::Relaxed) {
        for name in names() {
            let lock = File::create(cache.lock_path(&name)).map_err(|error| cache.error(error))?;
            // On a file system without locks, nobody waits.
            if !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
                return Ok(lock);
            }
        }
        std::thread::sleep(STOP_CHECK_INTERVAL);
    }
    refuse!(Passing, "the build was interrupted")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::NEVER_STOP;

    #[test]
    fn builds_that_never_end_cost_the_next_one_only_its_patience() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path()).unwrap();
        let patience = Duration::from_millis(100);
        let _hanging = [(); 2].map(|()| await_lane(&cache, patience, &NEVER_STOP).unwrap());
        let started = Instant::now();
        await_lane(&cache, patience, &NEVER_STOP).unwrap();
        assert!(started.elapsed() >= 2 * patience, "it waits for each of them first");
    }
}
