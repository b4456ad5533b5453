//! Specs, runs, leases and the store behind the gRPC services.
//!
//! A [`spec::Draft`] is resolved into a [`spec::Spec`] and submitted. Its plan asks for pairs, the scheduler leases
//! them to workers, and the leader commits every step to the store before it answers.

mod access;
pub mod board;
pub mod export;
mod leader;
mod listen;
mod metrics;
mod openings;
mod plan;
mod scheduler;
mod server;
mod service;
pub mod spec;
pub mod status;
mod store;
mod web;

pub use access::{Role, new_token, random_key, token_hash};
pub use server::{Config, Coordinator, Listeners, LocalDoor, StartError};
#[cfg(feature = "embedded")]
pub use store::answer_on_snapshot;
pub use store::{Database, StoreError, back_up, restore};
