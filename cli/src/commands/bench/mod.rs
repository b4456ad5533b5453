//! The arguments and the output of the benchmarks in `opposition-bench`.

pub(crate) mod fleet;
pub(crate) mod games;
pub(crate) mod optimisers;
pub(crate) mod pools;
pub(crate) mod speed;
