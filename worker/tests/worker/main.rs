//! The worker with real engine processes, real git repositories and a small coordinator on loopback.

#[path = "../../../play/tests/play/branches.rs"]
mod branches;
mod coordinator;
mod fleet;
mod fleet_engines;
mod matchups;
#[path = "../../../play/tests/play/misbehaving.rs"]
mod misbehaving;
mod pools;
#[allow(dead_code, reason = "the other crate's tests use more of it")]
#[path = "../../../play/tests/play/support.rs"]
mod support;
