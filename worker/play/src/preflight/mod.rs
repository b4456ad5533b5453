//! Finds out what is wrong with a UCI engine before any games are spent on it.
//!
//! One process answers the questions about its options and then plays the trial searches, since starting an engine
//! often takes longer than all of those.
//!
//! ```no_run
//! use opposition_play::preflight::Candidate;
//! use opposition_play::uci::Launch;
//! # let player = opposition_proto::Player::default();
//!
//! let candidate = Candidate::start(Launch::new("./engine".as_ref()))?;
//! println!("{} has {} options", candidate.identity().name, candidate.identity().options.len());
//! let report = candidate.into_trial(&player, None, &[], false)?.examine()?;
//! println!("{:?}", report.findings.warnings);
//! # Ok::<(), opposition_play::preflight::PreflightError>(())
//! ```

mod candidate;
mod defaults;
mod effects;
mod findings;
mod limit;
mod namesakes;
mod probe;
mod repeatability;
mod scores;
mod short_limit;
mod trace;
mod trial;

use std::path::Path;

pub use candidate::Candidate;
pub use findings::{Findings, PreflightError, Range, Remedies, Report};
use opposition_proto::Player;
pub use trial::Trial;

use crate::uci::Launch;
pub use crate::uci::{EngineOption, Identity, OptionError, OptionKind};

/// Starts an engine and asks for its name and options.
pub fn identify(program: &Path) -> Result<Identity, PreflightError> {
    Ok(Candidate::start(Launch::new(program))?.quit())
}

/// Checks the options and ranges, that the limit is obeyed, that the parameters matter, and that searches repeat.
pub fn check(
    program: &Path,
    network: Option<&Path>,
    player: &Player,
    parameters: &[Range],
    chess960: bool,
) -> Result<Findings, PreflightError> {
    let mut trial = Candidate::start(Launch::new(program))?.into_trial(player, network, parameters, chess960)?;
    Ok(trial.examine()?.findings)
}
