//! Plans, the scheduler, the store, and the services over them.
//!
//! A run is submitted as a resolved [`opposition_spec::Spec`]. Its plan asks for pairs, the scheduler leases them to workers, and
//! the leader commits every step to the store before it answers.

mod access;
mod app;
pub mod board;
mod chores;
mod compat;
mod gate;
mod grpc;
mod leader;
mod listen;
mod metrics;
// For the benchmarks, and free to change with them.
#[doc(hidden)]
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
pub use compat::{LocalDoor, Role, export, spec, status};
pub use listen::ListenAddress;
pub use opposition_board::site::Entrance;
pub use server::{Config, Coordinator, Listeners, LocalAddress, Options, StartError};
#[cfg(feature = "embedded")]
pub use store::answer_on_snapshot;
pub use store::{Database, StoreError, back_up, restore};
pub use webhooks::Webhook;
