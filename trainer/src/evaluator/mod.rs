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

pub use assess::{Assessment, Routing};
pub use data::DataFile;
pub use label::{LabelJob, LabelProgress, label};
pub use optimiser::Design;
pub use shard::ShardFile;
pub use teacher::Teacher;
pub use train::{TrainJob, TrainProgress, train, train_design};
pub use viriformat::ViriformatFile;
pub use wdl::{Bin, WdlJob, fit_wdl};

pub use crate::Error;
