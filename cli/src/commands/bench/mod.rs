//! The benchmarks of the coordinator and the workers.

pub mod fleet;
pub mod games;
mod simulated_fleet;
pub mod simulated_workers;
