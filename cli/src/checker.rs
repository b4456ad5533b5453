//! Lets a spec be resolved with the worker's means of building and trying engines.

use std::path::{Path, PathBuf};

use opposition_coordinator::spec::{DeclaredOption, EngineChecker, Findings};
use opposition_optimiser::Parameter;
use opposition_proto::{Core, Git, Player};
use opposition_worker::git;
use opposition_worker::preflight::{self, EngineOption, OptionKind, Range};

pub struct ThisMachine {
    pub cache_folder: PathBuf,
}

impl EngineChecker for ThisMachine {
    fn core(&self) -> Core {
        opposition_worker::core()
    }

    fn nps(&self) -> u64 {
        opposition_worker::measure_nps(crate::args::threads_or_all(None))
    }

    fn pin(&self, url: &str, revision: &str) -> Result<String, String> {
        git::resolve(url, revision).map_err(|error| error.to_string())
    }

    fn build(&self, source: &Git, network: Option<&Path>) -> Result<(PathBuf, u64), String> {
        eprintln!("building {:.10}", source.revision);
        let built = git::build(source, network, &self.cache_folder).map_err(|error| error.to_string())?;
        Ok((built.program, built.bench))
    }

    fn identify(&self, program: &Path) -> Result<(String, Vec<DeclaredOption>), String> {
        let identity = preflight::identify(program).map_err(|error| error.to_string())?;
        let declared = |EngineOption { name, kind }| match kind {
            OptionKind::Spin { default, min, max } => {
                DeclaredOption { name, default: Some(default.to_string()), range: Some((min, max)) }
            }
            OptionKind::String { default } => DeclaredOption { name, default: Some(default), range: None },
            _ => DeclaredOption { name, default: None, range: None },
        };
        Ok((identity.name, identity.options.into_iter().map(declared).collect()))
    }

    fn preflight(
        &self,
        program: &Path,
        network: Option<&Path>,
        player: &Player,
        parameters: &[Parameter],
        chess960: bool,
    ) -> Result<Findings, String> {
        let range =
            |p: &Parameter| Range { name: p.name.clone(), start: p.start, min: p.min, max: p.max, integer: p.integer };
        let ranges: Vec<_> = parameters.iter().map(range).collect();
        let found = preflight::check(program, network, player, &ranges, chess960).map_err(|error| error.to_string())?;
        Ok(Findings {
            deterministic: found.deterministic,
            seconds_per_game: Some(found.seconds_per_game),
            warnings: found.warnings,
        })
    }
}
