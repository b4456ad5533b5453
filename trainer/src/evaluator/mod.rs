//! Makes the mixture-of-experts evaluator: labels positions, and trains a network on them.

mod assess;
mod data;
mod gradient;
mod label;
mod loss;
mod optimiser;
mod sample;
mod shard;
mod shuffle;
mod successors;
mod teacher;
#[cfg(test)]
mod tests;
mod train;
mod vector;
mod viriformat;
mod wdl;
mod wdl_curve;

use std::io::Write;
use std::path::Path;

pub use assess::{Assessment, Routing};
pub use data::DataFile;
pub use label::{LabelJob, LabelProgress, label};
use opposition_core::moe::model::Weights;
pub use optimiser::Design;
pub use shard::ShardFile;
pub use teacher::Teacher;
pub use train::{TrainJob, TrainProgress, train};
pub use viriformat::ViriformatFile;
pub use wdl::{Bin, WdlJob, fit_wdl};

use crate::Error;

fn save(weights: &Weights, path: &Path) -> Result<(), Error> {
    opposition_files::replace(path, |file| file.write_all(&weights.to_bytes())).map_err(Error::writing(path))
}
