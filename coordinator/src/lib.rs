//! Plans, the scheduler, the store, and the services over them.
//!
//! A run is submitted as an [`opposition_model::Run`]. Its plan asks for pairs, the scheduler leases them to workers, and
//! the leader commits every step to the store before it answers.

mod access;
mod app;
pub mod board;
mod chores;
mod gate;
mod grpc;
mod leader;
mod listen;
mod metrics;
pub mod offline;
mod plan;
mod scheduler;
mod serve;
mod server;
mod store;
mod tls;
mod web;
mod webhooks;

pub use access::{new_token, random_key, token_hash};
pub use listen::ListenAddress;
pub use scheduler::simulation;
pub use server::{Config, Coordinator, Listeners, LocalAddress, StartError};
#[cfg(feature = "embedded")]
pub use store::answer_on_snapshot;
pub use store::{Database, StoreError, back_up, restore};
pub use webhooks::Webhook;
