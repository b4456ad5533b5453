//! Trains and measures the move predictor.

mod accuracy;
mod adam;
mod forgetting;
mod games;
mod gradient;
mod repertoire;
#[cfg(test)]
mod tests;
mod training;

use std::path::Path;

pub use accuracy::{Accuracy, Hits, TestReport, test};
pub use forgetting::{Comparison, Method, compare};
pub use games::{Filter, Outcome, Reading};
use opposition_core::policy::Network;
pub use repertoire::{MAX_LESSONS, Repertoire};
pub use training::{Progress, Trained, Training};

pub use crate::compat::PolicyError as Error;
use crate::file;

/// Writes a network, gzipped if the name ends in `.gz`. An older file is replaced only by a whole one.
pub fn save(network: &Network, path: &Path) -> Result<(), Error> {
    let gzip = path.extension().is_some_and(|extension| extension == "gz");
    Ok(file::replace(path, |file| network.write(file, gzip))?)
}
