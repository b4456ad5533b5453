//! What programs that were written against the first release still use.

use std::path::{Path, PathBuf};

use opposition_optimiser::Parameter;
use opposition_play::preflight::{self, EngineOption, Identity, OptionKind, Range};
use opposition_play::uci::Launch;
use opposition_proto::{Core, Git, Player, PlayerTerms};

use crate::resolve::engines::{Built, Conditions, Declarations, Engines, Examination, Subject};
use crate::{Draft, Resolved, SpecError};

/// The caller's own means of building and trying engines. [`Machine`](crate::Machine) needs none.
pub trait EngineChecker {
    fn core(&self) -> Core;

    /// The speed that clocks are meant for, unless the spec says otherwise.
    fn nps(&self) -> u64;

    /// The full commit id of a revision.
    fn pin(&self, url: &str, revision: &str) -> Result<String, String>;

    /// The program built from a repository, and its bench count.
    fn build(&self, git: &Git, network: Option<&Path>) -> Result<(PathBuf, u64), String>;

    /// The engine's name and options.
    fn identify(&self, program: &Path) -> Result<(String, Vec<DeclaredOption>), String>;

    fn preflight(
        &self,
        program: &Path,
        network: Option<&Path>,
        player: &Player,
        parameters: &[Parameter],
        chess960: bool,
    ) -> Result<Findings, String>;
}

#[derive(Clone, Debug)]
pub struct DeclaredOption {
    pub name: String,
    /// Absent for an option that cannot hold a number.
    pub default: Option<String>,
    /// Present for an option that takes whole numbers.
    pub range: Option<(i64, i64)>,
}

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub deterministic: bool,
    pub seconds_per_game: Option<f64>,
    pub warnings: Vec<String>,
}

impl Draft {
    /// Like [`Draft::resolve_on`], with the caller's own checker.
    pub fn resolve(self, checker: &dyn EngineChecker) -> Result<Resolved, SpecError> {
        self.resolve_with(&Checker(checker))
    }

    /// Moves the settings that the first release had on the draft itself to where its programs read and change them.
    pub(crate) fn with_released_fields(mut self) -> Self {
        self.time_margin_ms = self.play.time_margin_ms.take();
        self.reference_nps = self.play.reference_nps.take();
        self.keep_all_games = self.play.keep_all_games.take();
        self
    }

    /// Moves them back.
    pub(crate) fn without_released_fields(mut self) -> Self {
        self.play.time_margin_ms = self.play.time_margin_ms.or(self.time_margin_ms.take());
        self.play.reference_nps = self.play.reference_nps.or(self.reference_nps.take());
        self.play.keep_all_games = self.play.keep_all_games.or(self.keep_all_games.take());
        self
    }
}

struct Checker<'a>(&'a dyn EngineChecker);

const NO_SETUP: &str = "an EngineChecker cannot be given `args`, `dir` or `make`; resolve the spec on a Machine";

impl Engines for Checker<'_> {
    fn core(&self) -> Core {
        self.0.core()
    }

    fn usual_reference_nps(&self) -> u64 {
        self.0.nps()
    }

    fn pin(&self, url: &str, revision: &str) -> Result<String, SpecError> {
        self.0.pin(url, revision).map_err(SpecError::new)
    }

    fn build(&self, git: &Git, terms: &PlayerTerms, network: Option<&Path>) -> Result<Built, SpecError> {
        crate::error::ensure(terms.dir.is_empty() && terms.make.is_empty(), NO_SETUP)?;
        let (program, bench) = self.0.build(git, network).map_err(SpecError::new)?;
        Ok(Built { program, bench, bench_in_message: None, subject: None })
    }

    fn identify(&self, launch: &Launch) -> Result<Declarations, SpecError> {
        crate::error::ensure(launch.args.is_empty() && launch.dir.is_none(), NO_SETUP)?;
        let (name, declared) = self.0.identify(&launch.program).map_err(SpecError::new)?;
        let identity = Identity { name, options: declared.into_iter().map(engine_option).collect() };
        Ok(Declarations { identity, ..Declarations::default() })
    }

    fn examine(&self, subjects: &[Subject], conditions: &Conditions) -> Result<Examination, SpecError> {
        let parameter = |&Range { ref name, start, min, max, integer }: &Range| Parameter {
            name: name.clone(),
            start,
            min,
            max,
            integer,
            ..Parameter::default()
        };
        let parameters: Vec<Parameter> = conditions.ranges.iter().map(parameter).collect();
        let examine = |Subject { launch, player, network }: &Subject| {
            let found = self.0.preflight(&launch.program, *network, player, &parameters, conditions.chess960);
            let Findings { deterministic, seconds_per_game, warnings } = found.map_err(SpecError::new)?;
            Ok(preflight::Findings { deterministic, seconds_per_game: seconds_per_game.unwrap_or(0.0), warnings })
        };
        let findings = subjects.iter().map(examine).collect::<Result<_, _>>()?;
        Ok(Examination { findings, warning: None, sensible_limits: conditions.cheaper_limits.len() })
    }
}

fn engine_option(DeclaredOption { name, default, range }: DeclaredOption) -> EngineOption {
    let kind = match (default, range) {
        (Some(default), Some((min, max))) => OptionKind::Spin { default: default.parse().unwrap_or(min), min, max },
        (Some(default), None) => OptionKind::String { default },
        // It takes any value, and cannot be tuned.
        (None, _) => OptionKind::Button,
    };
    EngineOption { name, kind }
}
