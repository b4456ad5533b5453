//! Leases game pairs, plays them and reports the results.
//!
//! [`run`] is a whole worker. The games themselves, and the building and checking of engines, are in
//! [`opposition_play`].

mod clock_scale;
mod compat;
mod config;
mod download;
mod error;
mod leasing;
mod link;
mod playing;
mod prepare;
mod queue;
mod reporting;
mod runs;
mod services;
mod worker;

pub use compat::*;
pub use config::{Config, Options, default_name, host_name};
pub use error::WorkerError;
pub use worker::{Summary, run, run_with};
