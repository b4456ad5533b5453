//! Trains and measures the move predictor.

mod accuracy;
mod adam;
mod checkpoint;
mod forgetting;
mod games;
mod gradient;
mod repertoire;
#[cfg(test)]
mod tests;
mod training;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub use accuracy::{Accuracy, Hits, TestReport, test};
pub use forgetting::{Comparison, Method, compare};
pub use games::{Filter, Outcome, Reading};
use opposition_core::policy::Network;
pub use repertoire::{MAX_LESSONS, Repertoire};
pub use training::{Progress, Trained, Training};

/// Why the work could not be done.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A fault in what the user gave, with its remedy.
    #[error("{0}")]
    Input(String),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
}

/// Writes a network, gzipped if the name ends in `.gz`. An older file is replaced only by a whole one.
pub fn save(network: &Network, path: &Path) -> Result<(), Error> {
    replace_file(path, |file| network.write(file, path.extension().is_some_and(|extension| extension == "gz")))
}

fn replace_file(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Error> {
    crate::file::replace(path, write).map_err(|cause| Error::Write { path: path.into(), cause })
}

/// Does each job on a thread of its own, the first on this one, and returns the results in order.
fn in_parallel<J: Send, R: Send>(jobs: impl IntoIterator<Item = J>, work: impl Fn(J) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let (mut jobs, work) = (jobs.into_iter(), &work);
        let first = jobs.next();
        let others: Vec<_> = jobs.map(|job| scope.spawn(move || work(job))).collect();
        let others =
            others.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        first.map(work).into_iter().chain(others).collect()
    })
}
