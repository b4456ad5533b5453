//! Leases game pairs, plays them and reports the results.
//!
//! [`run`] is a whole worker. The games themselves, and the building and checking of engines, are in
//! [`opposition_play`].

mod clock_scale;
mod config;
mod download;
mod engines;
mod error;
mod idle;
mod leasing;
mod link;
mod matchups;
#[cfg(target_os = "linux")]
mod pinning;
mod playing;
mod prepare;
mod processor;
mod pulse;
mod queue;
mod reporting;
mod runs;
mod worker;

pub use config::{Config, default_name, host_name};
pub use error::WorkerError;
pub use worker::{Summary, run};
