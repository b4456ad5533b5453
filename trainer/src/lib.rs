//! Labels positions and trains networks.

mod checkpoint;
mod compat;
mod error;
pub mod evaluator;
mod file;
pub mod policy;
mod threads;

pub use error::Error;
pub use file::Replacement;
