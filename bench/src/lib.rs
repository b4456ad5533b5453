//! What `opposition bench` measures: the optimisers, the cost of coordinating a tune, and the largest fleet.

pub mod bare_loop;
pub mod fleet;
pub mod study;
