//! Pairs, builds and the preflight, with real engine processes and real git repositories.

mod builds;
mod engines;
mod games;
mod golden;
mod misbehaving;
mod preflight;
mod support;
