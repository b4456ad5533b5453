//! Labels positions and trains networks.

pub mod evaluator;
pub mod policy;
