//! What `opposition bench` measures: the optimisers, the cost of coordinating a tune, the largest fleet, and
//! the speed of one build beside another.

pub mod bare_loop;
pub mod fleet;
pub mod speed;
mod student;
pub mod study;
