//! Finds out what is wrong with a UCI engine before any games are spent on it.
//!
//! One process answers the questions about its options and then plays the trial searches, since starting an engine
//! often takes longer than all of those.
//!
//! ```no_run
//! use opposition_play::preflight::Candidate;
//! use opposition_play::uci::Launch;
//! # use opposition_model::{Engine, Git, Limit, Player, Source, Uci};
//! # let player = Player::new("engine", Engine::Uci(Uci::new(Source::Git(Git::default()))));
//!
//! let candidate = Candidate::start(Launch::new("./engine".as_ref()))?;
//! println!("{} has {} options", candidate.identity().name, candidate.identity().options.len());
//! let report = candidate.into_trial(&player, Limit::of_nodes(5000), None, &[], false)?.examine()?;
//! println!("{:?}", report.findings.warnings);
//! # Ok::<(), opposition_play::preflight::PreflightError>(())
//! ```

mod candidate;
mod defaults;
mod effects;
mod findings;
mod limit;
mod memory;
mod namesakes;
mod probe;
mod repeatability;
mod scores;
mod short_limit;
mod trace;
mod trial;

pub use candidate::Candidate;
pub use findings::{Findings, PreflightError, Range, Remedies, Report};
pub use memory::Memory;
pub use trial::Trial;

pub use crate::uci::Identity;
