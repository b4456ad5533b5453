//! Turns a described player into one that workers can run, asking the engine itself where it must.

use std::path::{Path, PathBuf};

use opposition_core::Preset;
use opposition_core::moe::Network;
use opposition_optimiser::Parameter;
use opposition_proto::player::Engine;
use opposition_proto::{Artefact, Binary, Builtin, Core, Git, MAX_ARTEFACT_BYTES, Player, Uci, uci};

use super::draft::{EngineDraft, EngineKind};
use super::error::SpecError;
use super::parameters::Options;

/// What resolving a spec needs of this machine. Running engines is a worker's skill, so the caller supplies it.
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

/// A player, all but its limit.
pub(super) struct Prepared {
    pub player: Player,
    pub options: Options,
    /// Where a UCI engine can be run here, unless the preflight is skipped.
    pub program: Option<PathBuf>,
    /// The contents of its artefacts.
    pub files: Vec<Vec<u8>>,
}

/// What a run says of parameters, from which the built-in engine's evaluator follows.
pub(super) struct ParameterNames<'a> {
    pub tuned: Vec<&'a str>,
    /// By either built-in player that names no evaluator, so that `builtin,values=F` meets its own defaults.
    pub set: Vec<&'a str>,
}

pub(super) fn prepare(
    draft: &EngineDraft,
    names: &ParameterNames,
    runs_here: bool,
    checker: &dyn EngineChecker,
) -> Result<Prepared, SpecError> {
    let mut files = Vec::new();
    let mut attach = |path: &Path| {
        let bytes = read_artefact(path)?;
        let artefact = Artefact::of(&bytes);
        files.push(bytes);
        Ok::<_, SpecError>(artefact)
    };
    let network = draft.network.as_deref().map(&mut attach).transpose()?;
    let uci = |source| Engine::Uci(Uci { source: Some(source), restart: draft.restart });
    let (engine, program) = match &draft.kind {
        EngineKind::Builtin => (Engine::Builtin(Builtin { evaluator: evaluator_name(draft, names)? }), None),
        _ if draft.evaluator.is_some() => {
            return Err(SpecError::new("`eval` chooses the built-in engine's evaluator; remove it for another engine"));
        }
        EngineKind::Policy => {
            let checked = draft.network.as_deref().map(opposition_core::policy::Network::load).transpose();
            checked.map_err(|error| SpecError::new(error.to_string()))?;
            (Engine::Policy(opposition_proto::Policy {}), None)
        }
        EngineKind::Command(command) => {
            let program = find_program(command)?;
            let binary = Binary { file: Some(attach(&program)?), path: program.display().to_string() };
            (uci(uci::Source::Binary(binary)), runs_here.then_some(program))
        }
        EngineKind::Git { url, revision, bench } => {
            // Workers start in other folders.
            let url = std::path::absolute(url)
                .ok()
                .filter(|path| path.is_dir())
                .map_or(url.clone(), |path| path.display().to_string());
            let mut git = Git { revision: checker.pin(&url, revision).map_err(SpecError::new)?, url, bench: *bench };
            let built = runs_here.then(|| checker.build(&git, draft.network.as_deref())).transpose();
            let (program, bench) = built.map_err(SpecError::new)?.unzip();
            git.bench = bench.unwrap_or(git.bench);
            (uci(uci::Source::Git(git)), program)
        }
    };
    let identity = program.as_deref().map(|program| checker.identify(program)).transpose();
    let (own_name, declared) = identity.map_err(SpecError::new)?.unzip();
    let name = draft.name.clone().unwrap_or_else(|| default_name(&draft.kind, &engine, own_name));
    let options = match draft.kind {
        EngineKind::Builtin => Options::of_builtin_engine(),
        EngineKind::Policy => Options::new("the move predictor", Some(Vec::new())),
        _ => Options::new(&name, declared),
    };
    let settings = options.settings(&draft.settings)?;
    Ok(Prepared {
        player: Player { name, limit: None, settings, network, engine: Some(engine) },
        options,
        program,
        files,
    })
}

/// The network plays, unless the draft says otherwise or the run speaks of the classical evaluator's parameters.
fn evaluator_name(draft: &EngineDraft, ParameterNames { tuned, set }: &ParameterNames) -> Result<String, SpecError> {
    let names_of = |preset: Preset| preset.parameters().into_iter().map(|parameter| parameter.name);
    let is_classical = |name: &str| names_of(Preset::Eval).chain(["pawn"]).any(|own| own.eq_ignore_ascii_case(name));
    let is_moe = |name: &str| names_of(Preset::Moe).any(|own| own.eq_ignore_ascii_case(name));
    let mut named = set.iter().chain(tuned).copied();
    let lacks_network = draft.network.is_none() && Network::built_in().is_none();
    let usual = if lacks_network || (draft.network.is_none() && named.any(is_classical)) { "classical" } else { "moe" };
    let chosen = draft.evaluator.as_deref().unwrap_or(usual);
    let (ignored, other) = match (chosen, &draft.network) {
        ("classical", None) => (tuned.iter().find(|name| is_moe(name)), "moe"),
        ("classical", Some(_)) => return Err(SpecError::new("the classical evaluator takes no network; remove `net`")),
        ("moe", _) if lacks_network => return Err(SpecError::new("this build has no network; give one with `net`")),
        ("moe", network) => {
            network.as_deref().map(Network::load).transpose().map_err(|error| SpecError::new(error.to_string()))?;
            (tuned.iter().find(|name| is_classical(name)), "classical")
        }
        (other, _) => return Err(SpecError::new(format!("there is no evaluator `{other}`; choose moe or classical"))),
    };
    if let Some(name) = ignored {
        return Err(SpecError::new(format!(
            "the {chosen} evaluator ignores `{name}`, so it cannot be tuned; tune other parameters, or use --eval {other}"
        )));
    }
    Ok(chosen.to_owned())
}

fn default_name(kind: &EngineKind, engine: &Engine, own_name: Option<String>) -> String {
    const MAX_CHARS: usize = 40;
    let name = match (kind, engine) {
        (EngineKind::Git { revision, .. }, _) if !revision.is_empty() => revision.clone(),
        (_, Engine::Uci(Uci { source: Some(uci::Source::Git(git)), .. })) => git.revision.chars().take(10).collect(),
        (EngineKind::Command(path), _) => (own_name.filter(|name| !name.trim().is_empty()))
            .unwrap_or_else(|| path.file_name().unwrap_or_default().to_string_lossy().into_owned()),
        (_, Engine::Builtin(builtin)) => format!("builtin {}", builtin.evaluator),
        (EngineKind::Policy, _) => "policy".to_owned(),
        _ => "engine".to_owned(),
    };
    name.chars().filter(|c| !c.is_control()).take(MAX_CHARS).collect()
}

/// A path, or a bare name on the PATH.
fn find_program(command: &Path) -> Result<PathBuf, SpecError> {
    let search_path = std::env::var_os("PATH").filter(|_| command.components().count() == 1).unwrap_or_default();
    let on_path = std::env::split_paths(&search_path).map(|folder| folder.join(command));
    let found = std::iter::once(command.to_owned()).chain(on_path).find(|path| path.is_file());
    found.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        SpecError::new(format!("there is no engine at {}; give the path of its executable", command.display()))
    })
}

fn read_artefact(path: &Path) -> Result<Vec<u8>, SpecError> {
    let unreadable = |error: std::io::Error| SpecError::new(format!("{}: {error}; check the path", path.display()));
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() || !(1..=MAX_ARTEFACT_BYTES).contains(&metadata.len()) {
        return Err(SpecError::new(format!(
            "{}: only a file of 1 byte to {} MiB can be sent to workers",
            path.display(),
            MAX_ARTEFACT_BYTES >> 20
        )));
    }
    std::fs::read(path).map_err(unreadable)
}
