//! What resolving a spec needs to find out about an author's own engines.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use opposition_model::{Core, Git, Limit, Player};
use opposition_play::preflight::{Findings, Identity, Range};
use opposition_play::uci::Launch;

use super::book::BookText;
use crate::{Draft, SpecError};

/// The built-in engine's speed on this machine while every core is busy, as on a worker. It is measured once.
pub(super) fn usual_reference_nps() -> u64 {
    static NPS: LazyLock<u64> =
        LazyLock::new(|| opposition_play::measure_nps(std::thread::available_parallelism().map_or(1, usize::from)));
    *NPS
}

/// A [`Machine`](super::Machine) builds and runs them. A draft on the coordinator gets [`NoEngines`].
pub(crate) trait Engines {
    fn core(&self) -> Core {
        opposition_play::core()
    }

    /// The built-in engine's speed that clocks are meant for, where the spec states no speed.
    fn reference_nps(&self) -> u64 {
        usual_reference_nps()
    }

    /// The book that the draft names, if it does.
    fn book(&self, draft: &Draft, warnings: &mut Vec<String>) -> Result<Option<BookText>, SpecError> {
        BookText::of_file(draft, warnings)
    }

    /// The full commit id of a revision.
    fn pin(&self, url: &str, revision: &str) -> Result<String, SpecError>;

    fn build(&self, git: &Git, network: Option<&Path>) -> Result<Built, SpecError>;

    fn identify(&self, launch: &Launch) -> Result<Declarations, SpecError>;

    /// Tries one engine, or the two of a match.
    fn examine(&self, subjects: &[Subject], conditions: &Conditions) -> Result<Examination, SpecError>;
}

#[derive(Clone, Default)]
pub(crate) struct Built {
    pub program: PathBuf,
    pub bench: Option<u64>,
    pub bench_in_message: Option<u64>,
    pub subject: Option<String>,
    pub committed_network_hash: Option<String>,
}

#[derive(Default)]
pub(crate) struct Declarations {
    pub identity: Identity,
    /// The bounds of the options that take real numbers and state them, by the engine's own spelling.
    pub real_ranges: HashMap<String, (f64, f64)>,
}

pub(crate) struct Subject<'a> {
    pub launch: &'a Launch,
    pub player: &'a Player,
    pub limit: Limit,
    pub network: Option<&'a Path>,
}

pub(crate) struct Conditions<'a> {
    pub ranges: &'a [Range],
    pub chess960: bool,
    /// Ever shorter limits at which a tune would like to play too.
    pub cheaper_limits: &'a [Limit],
    /// Whether the games are for training, which is nothing without scores.
    pub needs_scores: bool,
}

pub(crate) struct Examination {
    /// For each subject, in order.
    pub findings: Vec<Findings>,
    /// About the two together.
    pub warning: Option<String>,
    /// At how many of the cheaper limits, from the first, the engine plays sensibly.
    pub sensible_limits: usize,
}

pub(super) const BUILTIN_ONLY: &str =
    "a page submits runs of the built-in engine only, without files; use `opposition submit`";

/// Refuses to run anything.
pub(crate) struct NoEngines;

impl Engines for NoEngines {
    fn pin(&self, _: &str, _: &str) -> Result<String, SpecError> {
        Err(SpecError::new(BUILTIN_ONLY))
    }

    fn build(&self, _: &Git, _: Option<&Path>) -> Result<Built, SpecError> {
        Err(SpecError::new(BUILTIN_ONLY))
    }

    fn identify(&self, _: &Launch) -> Result<Declarations, SpecError> {
        Err(SpecError::new(BUILTIN_ONLY))
    }

    fn examine(&self, _: &[Subject], _: &Conditions) -> Result<Examination, SpecError> {
        Err(SpecError::new(BUILTIN_ONLY))
    }
}
