//! The arguments and the output of the benchmarks in `opposition-bench`.

pub mod fleet;
pub mod games;
pub mod optimisers;
