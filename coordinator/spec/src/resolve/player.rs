//! Turns a described player into one that workers can run, asking the engine itself where it must.

use std::path::{Path, PathBuf};

use opposition_core::Preset;
use opposition_play::git::{is_lfs_pointer, set_credentials_aside};
use opposition_play::uci::Launch;
use opposition_proto::player::Engine;
use opposition_proto::{Artefact, Binary, Builtin, Git, MAX_ARTEFACT_BYTES, Player, PlayerTerms, Uci, uci};

use super::engines::{Built, Engines};
use super::evaluator::{ParameterNames, evaluator_name};
use super::options::Options;
use crate::error::ensure;
use crate::{Draft, EngineDraft, EngineKind, SpecError};

/// A player, all but its limit.
pub(super) struct Prepared {
    pub player: Player,
    pub terms: PlayerTerms,
    pub options: Options,
    /// How a UCI engine is started here, unless the preflight is skipped.
    pub launch: Option<Launch>,
    /// Of its commit.
    pub subject: Option<String>,
    /// The contents of its artefacts.
    pub files: Vec<Vec<u8>>,
}

impl Draft {
    /// The engine, and in a match its opponent.
    pub(super) fn prepare_players(
        &self,
        engines: &dyn Engines,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Prepared>, SpecError> {
        let preset = self.effective_preset().map(Preset::parameters).unwrap_or_default();
        let undecided = self.players().filter(|draft| draft.kind == EngineKind::Builtin && draft.evaluator.is_none());
        let names = ParameterNames {
            tuned: preset.iter().map(|row| row.name).chain(self.parameters.iter().map(|row| &*row.name)).collect(),
            set: undecided.flat_map(|draft| &draft.settings).map(|setting| &*setting.name).collect(),
        };
        let mut preparer = Preparer { names, runs_here: !self.skip_preflight, engines, warnings };
        let sides = self.players().map(|draft| preparer.prepare(draft)).collect::<Result<Vec<_>, _>>()?;
        if let [first, second] = &sides[..] {
            require_networks_to_differ(first, second)?;
        }
        Ok(sides)
    }
}

struct Preparer<'a> {
    names: ParameterNames<'a>,
    runs_here: bool,
    engines: &'a dyn Engines,
    warnings: &'a mut Vec<String>,
}

impl Preparer<'_> {
    fn prepare(&mut self, draft: &EngineDraft) -> Result<Prepared, SpecError> {
        let mut files = Vec::new();
        let network = draft.network.as_deref().map(|path| attach(path, &mut files)).transpose()?;
        let mut terms = player_terms(draft)?;
        let mut subject = draft.subject.clone();
        let (engine, program) = self.engine(draft, &mut terms, &mut files, &mut subject)?;
        let mut player = Player { network, engine: Some(engine), ..Player::default() };
        player.name = draft.name.clone().unwrap_or_else(|| default_name(&draft.kind, &player, None));

        let launch = program.map(|program| Launch::of_player(&program, &player, &terms));
        let declarations = launch.as_ref().map(|launch| self.engines.identify(launch)).transpose()?;
        if let (None, Some(declarations)) = (&draft.name, &declarations) {
            player.name = default_name(&draft.kind, &player, Some(&declarations.identity.name));
        }
        let options = match draft.kind {
            EngineKind::Builtin => Options::of_builtin_engine(),
            EngineKind::Policy => Options::new("the move predictor", Some(Default::default())),
            EngineKind::Command(_) | EngineKind::Git { .. } => Options::new(&player.name, declarations),
        };
        player.settings = options.settings(&draft.settings)?;
        Ok(Prepared { player, terms, options, launch, subject, files })
    }

    /// Also returns the program of a UCI engine that is to be tried here.
    fn engine(
        &mut self,
        draft: &EngineDraft,
        terms: &mut PlayerTerms,
        files: &mut Vec<Vec<u8>>,
        subject: &mut Option<String>,
    ) -> Result<(Engine, Option<PathBuf>), SpecError> {
        ensure(
            draft.kind == EngineKind::Builtin || draft.evaluator.is_none(),
            "`eval` chooses the built-in engine's evaluator; remove it for another engine",
        )?;
        let uci = |source| Engine::Uci(Uci { source: Some(source), restart: draft.restart });
        Ok(match &draft.kind {
            EngineKind::Builtin => (Engine::Builtin(Builtin { evaluator: evaluator_name(draft, &self.names)? }), None),
            EngineKind::Policy => {
                let network = draft.network.as_deref().map(opposition_core::policy::Network::load);
                network.transpose().map_err(SpecError::from_other)?;
                (Engine::Policy(opposition_proto::Policy {}), None)
            }
            EngineKind::Command(command) => {
                let program = find_program(command, draft.dir.as_deref())?;
                let binary = Binary { file: Some(attach(&program, files)?), path: program.display().to_string() };
                let system = files.last().and_then(|bytes| opposition_play::system_of(bytes));
                terms.system = system.unwrap_or_default().to_owned();
                (uci(uci::Source::Binary(binary)), self.runs_here.then_some(program))
            }
            EngineKind::Git { url, revision, bench } => {
                // Workers start in other folders.
                let local = std::path::absolute(url).ok().filter(|path| path.is_dir());
                let url = local.map_or_else(|| set_credentials_aside(url), |path| path.display().to_string());
                let mut git = Git { revision: self.engines.pin(&url, revision)?, url, bench: *bench };
                let built = self.runs_here.then(|| self.build(&mut git, draft, terms)).transpose()?;
                *subject = subject.take().or_else(|| built.as_ref()?.subject.clone());
                (uci(uci::Source::Git(git)), built.map(|built| built.program))
            }
        })
    }

    /// Also sets the bench that workers must then find.
    fn build(&mut self, git: &mut Git, draft: &EngineDraft, terms: &PlayerTerms) -> Result<Built, SpecError> {
        let built = self.engines.build(git, terms, draft.network.as_deref())?;
        git.bench = built.bench;
        if let Some(promised) = built.bench_in_message.filter(|&promised| promised != built.bench) {
            self.warnings.push(format!(
                "the message of commit {:.10} says that its bench is {promised}, but it is {}; \
                 check that this is the source and the network that were meant",
                git.revision, built.bench
            ));
        }
        Ok(built)
    }
}

/// What a worker needs to start and build a UCI engine.
fn player_terms(draft: &EngineDraft) -> Result<PlayerTerms, SpecError> {
    let mut terms = PlayerTerms::default();
    let folder = match (&draft.kind, &draft.dir) {
        (EngineKind::Builtin | EngineKind::Policy, _) => return Ok(terms),
        (EngineKind::Command(_), Some(dir)) => {
            let absolute = std::path::absolute(dir).ok().filter(|dir| dir.is_dir());
            Some(
                absolute
                    .ok_or_else(|| SpecError::new(format!("there is no folder {}; correct `dir`", dir.display())))?,
            )
        }
        (_, dir) => dir.clone(),
    };
    terms.dir = folder.map(|dir| dir.display().to_string()).unwrap_or_default();
    terms.args.clone_from(&draft.args);
    terms.nps = draft.nps.unwrap_or(0);
    if let EngineKind::Git { .. } = draft.kind {
        terms.make.clone_from(&draft.make);
        terms.committed_network =
            draft.committed_network.clone().filter(|_| draft.network.is_none()).unwrap_or_default();
    }
    Ok(terms)
}

/// A Makefile that overrides `EVALFILE` builds its usual network without a word, which would then play itself.
fn require_networks_to_differ(first: &Prepared, second: &Prepared) -> Result<(), SpecError> {
    let Some(Engine::Uci(Uci { source: Some(uci::Source::Git(git)), .. })) = &first.player.engine else {
        return Ok(());
    };
    let are_built_alike = git.bench > 0 && first.player.engine == second.player.engine && first.terms == second.terms;
    let networks = first.player.network.as_ref().zip(second.player.network.as_ref());
    ensure(
        !(are_built_alike && networks.is_some_and(|(one, other)| one != other)),
        format!("both networks give the bench {}, so the build ignores EVALFILE; check the Makefile", git.bench),
    )
}

/// `own_name` is what the engine calls itself.
fn default_name(kind: &EngineKind, player: &Player, own_name: Option<&str>) -> String {
    const MAX_CHARS: usize = 40;
    let name = match (kind, player.engine.as_ref()) {
        (EngineKind::Git { revision, .. }, Some(Engine::Uci(Uci { source: Some(uci::Source::Git(git)), .. }))) => {
            let is_named = !revision.is_empty() && *revision != git.revision;
            if is_named { revision.clone() } else { git.revision.chars().take(10).collect() }
        }
        (EngineKind::Command(path), _) => own_name
            .filter(|name| !name.trim().is_empty())
            .map(str::to_owned)
            .unwrap_or_else(|| path.file_name().unwrap_or_default().to_string_lossy().into_owned()),
        (_, Some(Engine::Builtin(builtin))) => format!("builtin {}", builtin.evaluator),
        (EngineKind::Policy, _) => "policy".to_owned(),
        _ => "engine".to_owned(),
    };
    name.chars().filter(|c| !c.is_control()).take(MAX_CHARS).collect()
}

/// A path from here or from the engine's working folder, or a bare name on the PATH.
fn find_program(command: &Path, dir: Option<&Path>) -> Result<PathBuf, SpecError> {
    let mut as_paths = dir.map(|dir| dir.join(command)).into_iter().chain([command.to_owned()]);
    let found = as_paths.find(|path| path.is_file()).or_else(|| which::which(command).ok());
    found.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        SpecError::new(format!("there is no engine at {}; give the path of its executable", command.display()))
    })
}

/// Reads a file that workers need, and adds its contents to `files`.
fn attach(path: &Path, files: &mut Vec<Vec<u8>>) -> Result<Artefact, SpecError> {
    let unreadable = |error: std::io::Error| SpecError::new(format!("{}: {error}; check the path", path.display()));
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() || !(1..=MAX_ARTEFACT_BYTES).contains(&metadata.len()) {
        return Err(SpecError::new(format!(
            "{}: only a file of 1 byte to {} MiB can be sent to workers",
            path.display(),
            MAX_ARTEFACT_BYTES >> 20
        )));
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    ensure(!is_lfs_pointer(&bytes), format!("{} is only a pointer of Git LFS; run `git lfs pull`", path.display()))?;
    let artefact = Artefact::of(&bytes);
    files.push(bytes);
    Ok(artefact)
}
