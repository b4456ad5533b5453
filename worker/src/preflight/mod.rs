//! Finds out what is wrong with a UCI engine before any games are spent on it.

mod declarations;
mod limit;
mod probe;
mod repeatability;

use std::path::Path;

use opposition_proto::Player;

use crate::uci::{Engine, EngineError};
pub use crate::uci::{EngineOption, Identity, OptionKind};
use probe::Subject;

/// A parameter to be tuned.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    pub name: String,
    pub start: f64,
    pub min: f64,
    pub max: f64,
    pub integer: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    /// Repeated searches agreed, at the start values and at both extremes. Never so with a time limit or threads.
    pub deterministic: bool,
    /// A rough guess at one game of this engine against itself, on this machine.
    pub seconds_per_game: f64,
    pub warnings: Vec<String>,
}

/// Why an engine cannot play a run, with the remedy.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct PreflightError {
    message: String,
    parameter: Option<String>,
}

impl PreflightError {
    fn new(message: String) -> Self {
        Self { message, parameter: None }
    }

    /// The tuned parameter at fault, spelt as in its [`Range`].
    pub fn parameter(&self) -> Option<&str> {
        self.parameter.as_deref()
    }
}

/// Starts an engine and asks for its name and options.
pub fn identify(program: &Path) -> Result<Identity, PreflightError> {
    let engine = Engine::start(program).map_err(|error| {
        let remedy = match error {
            EngineError::Start(_) => "check the path, and that the file is an executable for this machine",
            _ => "a UCI engine must answer `uci` with `uciok`, and flush its output",
        };
        PreflightError::new(format!("{} {error}; {remedy}", program.display()))
    })?;
    let identity = engine.identity().clone();
    engine.quit();
    Ok(identity)
}

/// Checks the options and ranges, that the limit is obeyed, that the parameters matter, and that searches repeat.
pub fn check(
    program: &Path,
    network: Option<&Path>,
    player: &Player,
    parameters: &[Range],
    chess960: bool,
) -> Result<Findings, PreflightError> {
    let identity = identify(program)?;
    declarations::check_parameters(&identity, parameters)?;
    let subject = Subject { name: &identity.name, program, network, player, parameters, chess960 };
    let mut engine = subject.engine();
    engine.try_out()?;
    let mut findings = Findings::default();
    let Some(quick_limit) = limit::check(&mut engine, &mut findings)? else { return Ok(findings) };
    repeatability::check(&mut engine, &quick_limit, &mut findings);
    Ok(findings)
}
