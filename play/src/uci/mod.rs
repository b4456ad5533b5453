//! A blocking client for UCI engines.
//!
//! Commands are queued, and written while the client waits for an answer. So any number of searches may be sent
//! ahead, to an engine that finishes one before it starts the next, without a deadlock.
//!
//! ```no_run
//! use opposition_play::uci::Engine;
//! use std::time::Duration;
//!
//! let mut engine = Engine::start("stockfish".as_ref())?;
//! engine.set_option("Hash", "8")?;
//! engine.send("position startpos moves e2e4");
//! engine.send("go nodes 1000");
//! let report = engine.read_search(Duration::from_secs(10))?;
//! println!("{} {:?}", report.best_move, report.score);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checks;
mod commands;
mod engine;
mod error;
mod handshake;
mod identity;
mod launch;
mod log;
mod option_line;
mod pipes;
mod report;
#[cfg(test)]
mod tests;

pub use checks::OptionError;
pub(crate) use commands::{Go, PositionCommand};
pub use engine::Engine;
pub(crate) use engine::patience;
pub use error::EngineError;
pub(crate) use handshake::Handshake;
pub use identity::{EngineOption, Identity, OptionKind};
pub use launch::Launch;
pub use log::EngineLog;
pub(crate) use pipes::Wait;
pub use report::SearchReport;

pub(crate) const THREADS: &str = "Threads";
pub const CHESS960_OPTION: &str = "UCI_Chess960";

/// OpenBench's presets say `Threads=1` for every engine. One that lacks the option has one thread anyway.
pub fn asks_for_one_thread(name: &str, value: &str) -> bool {
    name.eq_ignore_ascii_case(THREADS) && value.trim() == "1"
}
/// Makes our own engine list its parameters. To others it means nothing.
pub(crate) const TUNABLES_VARIABLE: &str = "OPPOSITION_TUNABLES";
