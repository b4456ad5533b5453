//! Trains and measures the move predictor.

mod accuracy;
mod adam;
mod checkpoint_1;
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
pub use games::{Filter, PlayerResult, Reading};
use opposition_core::policy::Network;
pub use repertoire::{MAX_LESSONS, Repertoire};
pub use training::{Progress, Trained, Training};

use crate::Error;

/// Writes a network, gzipped if the name ends in `.gz`. An existing file is replaced only by a whole one.
pub fn save(network: &Network, path: &Path) -> Result<(), Error> {
    let gzip = path.extension().is_some_and(|extension| extension == "gz");
    opposition_files::replace(path, |file| network.write(file, gzip)).map_err(Error::writing(path))
}
