//! `data generate`: a self-play run, whose games become files of training data.

mod collector;
mod generate;
mod new_run;
mod shard_contents;
mod shard_folder;

pub(crate) use generate::{GenerateArgs, generate};
