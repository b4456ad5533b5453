//! Leases game pairs, plays them and reports the results.
//!
//! [`run`] is a whole worker. A [`Table`] plays pairs without a coordinator. [`preflight`] and [`git`] check and build
//! an author's own engine, and [`uci`] talks to one.

mod cache;
mod error;
mod fleet;
pub mod git;
mod os;
mod pgn;
mod play;
pub mod preflight;
mod speed;
pub mod uci;

pub use error::{SetupError, WorkerError};
pub use fleet::{Config, Summary, default_name, host_name, run};
pub use os::allow_open_files;
pub use pgn::write_pair_pgn;
pub use play::{LocalFiles, PlayerFiles, Table};
pub use speed::{core, measure_nps};
