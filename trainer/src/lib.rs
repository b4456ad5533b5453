//! Labels positions and trains networks.

mod checkpoint;
mod error;
pub mod evaluator;
pub mod policy;
mod threads;

pub use error::Error;
