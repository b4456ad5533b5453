//! What `opposition bench` measures: the optimisers, the cost of coordinating a tune, and the largest fleet.
//!
//! This crate serves that command, and its interface changes with it.

#[doc(hidden)]
pub mod bare_loop;
#[doc(hidden)]
pub mod fleet;
#[doc(hidden)]
pub mod study;
