//! One engine process, and what can be asked of it.

use std::fmt::Display;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::pipes::Pipes;
use super::{EngineError, Handshake, Identity, Launch, OptionKind, SearchReport, TUNABLES_VARIABLE, Wait};
use crate::os::{NEVER_STOP, was_terminated};

const DEFAULT_PATIENCE: Duration = Duration::from_secs(10);
/// Loading a network or clearing a large table may take this many times the patience.
const READY_PATIENCE_FACTOR: u32 = 6;

/// How long an engine may be silent when it should answer at once: `OPPOSITION_ENGINE_PATIENCE` seconds, or 10.
pub(crate) fn patience() -> Duration {
    let seconds = std::env::var("OPPOSITION_ENGINE_PATIENCE").ok().and_then(|text| text.trim().parse::<f64>().ok());
    seconds.filter(|seconds| (0.001..=1e6).contains(seconds)).map_or(DEFAULT_PATIENCE, Duration::from_secs_f64)
}

/// A running engine. It dies, with all it has started, when this is dropped or this process is killed.
pub struct Engine {
    pipes: Pipes,
    handshake: Handshake,
}

impl Engine {
    /// Starts a program and reads its answer to `uci`.
    pub fn start(program: &Path) -> Result<Self, EngineError> {
        Self::launch(&Launch::new(program))
    }

    /// Like [`Engine::start`], with arguments, a working folder or a log.
    pub fn launch(launch: &Launch) -> Result<Self, EngineError> {
        Self::launch_within(launch, patience(), &NEVER_STOP)
    }

    pub(crate) fn launch_within(launch: &Launch, patience: Duration, stop: &AtomicBool) -> Result<Self, EngineError> {
        if let Some(dir) = launch.dir.as_ref().filter(|dir| !dir.is_dir()) {
            let problem = format!("its working folder {} is not on this machine", dir.display());
            return Err(EngineError::Start(std::io::Error::other(problem)));
        }
        let mut command = launch.command();
        command.env(TUNABLES_VARIABLE, "1");
        let log = launch.log.as_ref().map(|log| log.for_new_process(&launch.name));
        let mut pipes = Pipes::spawn(command, log).map_err(EngineError::Start)?;
        let mut handshake = Handshake::new(launch.program.display().to_string());
        pipes.send(format_args!("uci"));
        let read_line = |line: &str| {
            handshake.read_line(line);
            (line == "uciok").then_some(())
        };
        pipes.read_until(Wait::at_most(patience, stop), read_line).map_err(|error| error.awaiting("uci"))?;
        Ok(Self { pipes, handshake })
    }

    pub fn identity(&self) -> &Identity {
        &self.handshake.identity
    }

    pub fn process_id(&self) -> u32 {
        self.pipes.process_id()
    }

    pub(crate) fn handshake(&self) -> &Handshake {
        &self.handshake
    }

    /// Queues one command.
    pub fn send(&mut self, command: impl Display) {
        self.pipes.send(format_args!("{command}"));
    }

    /// Queues `setoption`, if the engine has such an option and it takes such a value.
    pub fn set_option(&mut self, name: &str, value: &str) -> Result<(), EngineError> {
        let option = self.handshake.require(name)?;
        let value = option.accept(value)?;
        match option.kind {
            OptionKind::Button => self.pipes.send(format_args!("setoption name {}", option.name)),
            _ => self.pipes.send(format_args!("setoption name {} value {value}", option.name)),
        }
        Ok(())
    }

    /// Sends `ucinewgame`, and waits until the engine is ready.
    pub(crate) fn new_game_within(&mut self, patience: Duration, stop: &AtomicBool) -> Result<(), EngineError> {
        self.send("ucinewgame");
        self.synchronise_within(patience, stop)
    }

    /// Sends `isready`, and discards all output up to `readyok`.
    pub fn synchronise(&mut self) -> Result<(), EngineError> {
        self.synchronise_within(patience(), &NEVER_STOP)
    }

    pub(crate) fn synchronise_within(&mut self, patience: Duration, stop: &AtomicBool) -> Result<(), EngineError> {
        self.await_ready(patience, stop).map(drop)
    }

    /// Like [`Engine::synchronise`], and returns the last `bestmove` line on the way.
    pub(crate) fn await_ready(&mut self, patience: Duration, stop: &AtomicBool) -> Result<Option<String>, EngineError> {
        self.send("isready");
        let wait = Wait::at_most(READY_PATIENCE_FACTOR * patience, stop);
        self.skip_to_ready(wait).map_err(|error| error.awaiting("isready"))
    }

    /// Reads up to the answer to an `isready` that was queued, and returns the last `bestmove` line on the way.
    pub(crate) fn skip_to_ready(&mut self, wait: Wait) -> Result<Option<String>, EngineError> {
        let mut stray_move = None;
        self.pipes.read_until(wait, |line| {
            if line.starts_with("bestmove") {
                stray_move = Some(line.to_owned());
            }
            (line == "readyok").then_some(())
        })?;
        Ok(stray_move)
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

    /// Starts [`Engine::commands`] afresh, with only the `uci` that a new process would need.
    pub(crate) fn forget_commands(&mut self) {
        self.pipes.sent.clear();
        self.pipes.sent.push(b"uci\n");
    }

    /// The commands that were sent, one to a line.
    pub(crate) fn commands(&self) -> String {
        self.pipes.sent.text()
    }

    pub(crate) fn standard_error(&mut self) -> String {
        self.pipes.standard_error()
    }

    /// Whether it has ended as a program does that is told to: by the signal, or cleanly if it catches that.
    pub(crate) fn seems_told_to_end(&mut self) -> bool {
        self.pipes.exit_status().is_some_and(|status| status.success() || was_terminated(status))
    }

    /// Lets the engine end by itself before it is killed.
    pub fn quit(mut self) {
        self.send("quit");
        self.pipes.close();
    }
}
