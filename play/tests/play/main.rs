//! Pairs, builds and the preflight, with real engine processes and real git repositories.

mod branches;
mod builds;
mod engines;
mod faults;
mod games;
mod golden;
mod limits;
mod merges;
mod misbehaving;
mod preflight;
mod support;
