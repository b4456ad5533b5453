//! The benchmarks of the coordinator and the workers.

pub mod fleet;
pub mod games;
pub mod simulated_workers;
