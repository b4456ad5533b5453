//! Labels positions and trains networks.

pub mod evaluator;
mod file;
pub mod policy;

pub use file::Replacement;
