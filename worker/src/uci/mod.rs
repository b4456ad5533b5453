//! A blocking client for UCI engines.
//!
//! Commands are queued, and written while the client waits for an answer. So any number of searches may be sent
//! ahead, to an engine that finishes one before it starts the next, without a deadlock.
//!
//! ```no_run
//! use opposition_worker::uci::Engine;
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

mod identity;
mod pipes;
mod report;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use identity::{EngineOption, Identity, OptionKind};
use pipes::Pipes;
pub(crate) use pipes::Wait;
pub use report::{Score, SearchReport};

/// For waits that only their deadline ends.
pub(crate) static NEVER_STOP: AtomicBool = AtomicBool::new(false);

const DEFAULT_PATIENCE: Duration = Duration::from_secs(10);
/// Loading a network or clearing a large table may take this many times the patience.
const READY_PATIENCE_FACTOR: u32 = 6;

/// How long an engine may be silent when it should answer at once: `OPPOSITION_ENGINE_PATIENCE` seconds, or 10.
pub(crate) fn patience() -> Duration {
    let seconds = std::env::var("OPPOSITION_ENGINE_PATIENCE").ok().and_then(|text| text.trim().parse::<f64>().ok());
    seconds.filter(|seconds| (0.001..=1e6).contains(seconds)).map_or(DEFAULT_PATIENCE, Duration::from_secs_f64)
}

/// What an engine did wrong. After any of these but `Option`, drop the engine: a late answer may still come.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    #[error("could not be started: {0}")]
    Start(std::io::Error),
    #[error("{0}")]
    Crash(String),
    #[error("did not answer `{0}` in time")]
    NoAnswer(&'static str),
    #[error("did not answer in time")]
    Timeout,
    #[error("wrote over 16 MiB without answering")]
    Flood,
    #[error("wrote a line of over 64 KiB")]
    LongLine,
    #[error("was interrupted")]
    Stopped,
    #[error("{0}")]
    Option(String),
}

impl EngineError {
    fn awaiting(self, command: &'static str) -> Self {
        if matches!(self, Self::Timeout) { Self::NoAnswer(command) } else { self }
    }
}

/// A running engine. It dies, with all it has started, when this is dropped or this process is killed.
pub struct Engine {
    pipes: Pipes,
    identity: Identity,
    /// By lower-case name, since a tune sets hundreds of options for every game.
    option_indices: HashMap<String, usize>,
}

impl Engine {
    /// Starts a program and reads its answer to `uci`.
    pub fn start(program: &Path) -> Result<Self, EngineError> {
        Self::start_within(program, patience(), &NEVER_STOP)
    }

    pub(crate) fn start_within(program: &Path, patience: Duration, stop: &AtomicBool) -> Result<Self, EngineError> {
        let mut command = Command::new(program);
        // Our own engine then lists its parameters. To others it means nothing.
        command.env("OPPOSITION_TUNABLES", "1");
        let mut pipes = Pipes::spawn(command).map_err(EngineError::Start)?;
        let mut identity = Identity { name: program.display().to_string(), options: Vec::new() };
        pipes.send(format_args!("uci"));
        let read_line = |line: &str| {
            identity.read_line(line);
            (line == "uciok").then_some(())
        };
        pipes.read_until(Wait::at_most(patience, stop), read_line).map_err(|error| error.awaiting("uci"))?;
        let names = identity.options.iter().map(|option| option.name.to_ascii_lowercase());
        let option_indices = names.enumerate().rev().map(|(index, name)| (name, index)).collect();
        Ok(Self { pipes, identity, option_indices })
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// Queues one command.
    pub fn send(&mut self, command: impl Display) {
        self.pipes.send(format_args!("{command}"));
    }

    /// Queues `setoption`, if the engine has such an option and it takes such a value.
    pub fn set_option(&mut self, name: &str, value: &str) -> Result<(), EngineError> {
        let option = match self.option_indices.get(&name.to_ascii_lowercase()) {
            Some(&index) => &self.identity.options[index],
            None => self.identity.require(name).map_err(EngineError::Option)?,
        };
        let value = option.accept(value).map_err(EngineError::Option)?;
        match option.kind {
            OptionKind::Button => self.pipes.send(format_args!("setoption name {}", option.name)),
            _ => self.pipes.send(format_args!("setoption name {} value {value}", option.name)),
        }
        Ok(())
    }

    /// Sends `isready`, and discards all output up to `readyok`.
    pub fn synchronise(&mut self) -> Result<(), EngineError> {
        self.synchronise_within(patience(), &NEVER_STOP)
    }

    pub(crate) fn synchronise_within(&mut self, patience: Duration, stop: &AtomicBool) -> Result<(), EngineError> {
        self.send("isready");
        let wait = Wait::at_most(READY_PATIENCE_FACTOR * patience, stop);
        self.pipes.read_until(wait, |line| (line == "readyok").then_some(())).map_err(|error| error.awaiting("isready"))
    }

    /// Reads up to the next `bestmove`.
    pub fn read_search(&mut self, timeout: Duration) -> Result<SearchReport, EngineError> {
        self.watch_search(Wait::at_most(timeout, &NEVER_STOP), |_| false)
    }

    /// Reads up to the next `bestmove`, or until `seen_enough`, in which case the engine is still searching.
    pub(crate) fn watch_search(
        &mut self,
        wait: Wait,
        mut seen_enough: impl FnMut(&SearchReport) -> bool,
    ) -> Result<SearchReport, EngineError> {
        let mut report = SearchReport::default();
        self.pipes.read_until(wait, |line| (report.read_line(line) || seen_enough(&report)).then_some(()))?;
        Ok(report)
    }

    /// Hands each line of output to `answer` until it returns something; for commands beyond UCI, such as `eval`.
    pub fn read_until<T>(
        &mut self,
        timeout: Duration,
        answer: impl FnMut(&str) -> Option<T>,
    ) -> Result<T, EngineError> {
        self.pipes.read_until(Wait::at_most(timeout, &NEVER_STOP), answer)
    }

    /// Lets the engine end by itself before it is killed.
    pub fn quit(mut self) {
        self.send("quit");
        self.pipes.close();
    }
}
