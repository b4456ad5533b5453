//! The worker with real engine processes, real git repositories and a small coordinator on loopback.

mod builds;
mod coordinator;
mod engines;
mod fleet;
mod fleet_engines;
mod games;
mod misbehaving;
mod preflight;
mod support;
