//! Turns a described player into one that workers can run, asking the engine itself where it must.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use opposition_core::Preset;
use opposition_model::{Artefact, Binary, Engine, Git, MAX_ARTEFACT_BYTES, Player, Source, Uci};
use opposition_play::git::{is_lfs_pointer, set_credentials_aside};
use opposition_play::uci::Launch;

use super::engines::Engines;
use super::evaluator::{ParameterNames, choose_evaluator};
use super::options::Options;
use super::{full_path, parameters};
use crate::error::ensure;
use crate::{Draft, EngineDraft, EngineKind, KindDraft, SpecError, StoredPlayer};

const MOST_CHARS_OF_A_NAME: usize = 40;

/// A player, all but its limit.
pub(super) struct Prepared {
    pub player: Player,
    pub options: Options,
    /// How a UCI engine is started here, unless the preflight is skipped.
    pub launch: Option<Launch>,
    /// Of its commit.
    pub subject: Option<String>,
    pub network_path: Option<String>,
    pub committed_network_hash: Option<String>,
    /// The contents of its artefacts.
    pub files: Vec<Vec<u8>>,
}

/// One for each of [`Draft::players`].
pub(super) fn prepare(
    draft: &Draft,
    engines: &dyn Engines,
    warnings: &mut Vec<String>,
) -> Result<Vec<Prepared>, SpecError> {
    let preset = parameters::preset(draft).map(Preset::parameters).unwrap_or_default();
    let named = draft.tune().into_iter().flat_map(|tune| &tune.parameters.rows);
    let undecided = draft.players().filter(|player| player.kind == EngineKind::Builtin && player.evaluator.is_none());
    let names = ParameterNames {
        tuned: preset.iter().map(|row| row.name).chain(named.map(|row| &*row.name)).collect(),
        set: undecided.flat_map(|player| &player.settings).map(|setting| &*setting.name).collect(),
    };
    let mut preparer = Preparer { names, runs_here: !draft.skip_preflight, engines, warnings };
    let sides = draft.players().map(|player| preparer.prepare(player)).collect::<Result<Vec<_>, _>>()?;
    if let [first, second] = &sides[..] {
        require_networks_to_differ(&first.player, &second.player)?;
        if draft.players().any(|player| player.replaces_network) {
            require_replacement_to_show(first, second)?;
        }
    }
    warnings.extend(warning_of_retired(draft, &sides));
    Ok(sides)
}

struct Preparer<'a> {
    names: ParameterNames<'a>,
    runs_here: bool,
    engines: &'a dyn Engines,
    warnings: &'a mut Vec<String>,
}

/// What comes to light while a player's engine is found or built.
#[derive(Default)]
struct Found {
    /// Of a UCI engine that is to be tried here.
    program: Option<PathBuf>,
    subject: Option<String>,
    committed_network_hash: Option<String>,
    files: Vec<Vec<u8>>,
}

impl Preparer<'_> {
    fn prepare(&mut self, draft: &EngineDraft) -> Result<Prepared, SpecError> {
        let mut found = Found::default();
        let network = draft.network.as_deref().map(|path| attach(path, &mut found.files)).transpose()?;
        let mut player = Player::new("", self.engine(draft, &mut found)?);
        player.name = draft.name.clone().unwrap_or_else(|| default_name(&draft.kind, &player, None));
        player.network = network;
        player.nps = draft.nps.filter(|&nps| nps > 0 && draft.kind.is_uci());

        let launch = found.program.map(|program| Launch::of_player(&program, &player));
        let declarations = launch.as_ref().map(|launch| self.engines.identify(launch)).transpose()?;
        if let (None, Some(declarations)) = (&draft.name, &declarations) {
            player.name = default_name(&draft.kind, &player, Some(&declarations.identity.name));
        }
        let options = match player.engine {
            Engine::Builtin { .. } => Options::of_builtin_engine(),
            Engine::Policy { .. } => Options::new("the move predictor", Some(Default::default())),
            // Without declarations, the first worker that starts it checks them.
            Engine::Uci(_) => Options::new(&player.name, declarations),
        };
        player.options = options.settings(&draft.settings)?;

        let mut network_path = draft.network.as_deref().map(full_path);
        if let EngineKind::Stored(stored) = &draft.kind {
            inherit(&mut player, stored, &options);
            network_path.clone_from(&stored.network_path);
            found.committed_network_hash.clone_from(&stored.committed_network_hash);
        }
        let subject = draft.subject.clone().or(found.subject);
        let Found { committed_network_hash, files, .. } = found;
        Ok(Prepared { player, options, launch, subject, network_path, committed_network_hash, files })
    }

    fn engine(&mut self, draft: &EngineDraft, found: &mut Found) -> Result<Engine, SpecError> {
        ensure(
            draft.kind == EngineKind::Builtin || draft.evaluator.is_none(),
            "`eval` chooses the built-in engine's evaluator; remove it for another engine",
        )?;
        let builtin = |evaluator| Engine::Builtin { evaluator, signature: self.engines.core().signature };
        let source = match &draft.kind {
            EngineKind::Builtin => return Ok(builtin(choose_evaluator(draft, &self.names)?)),
            EngineKind::Policy => {
                let network = draft.network.as_deref().map(opposition_core::policy::Network::load);
                network.transpose().map_err(SpecError::from_other)?;
                return Ok(Engine::Policy { core: self.engines.core() });
            }
            // The built-in players are this build's, whichever played before.
            EngineKind::Stored(stored) => {
                return Ok(match &stored.engine {
                    Engine::Builtin { evaluator, .. } => builtin(*evaluator),
                    Engine::Policy { .. } => Engine::Policy { core: self.engines.core() },
                    Engine::Uci(uci) => Engine::Uci(uci.clone()),
                });
            }
            EngineKind::Command(command) => Source::Binary(self.binary(command, draft.dir.as_deref(), found)?),
            EngineKind::Git { url, revision, bench } => {
                let mut git = self.pin(draft, url, revision.as_deref())?;
                git.bench = bench.filter(|&bench| bench > 0);
                if self.runs_here {
                    self.build(&mut git, draft, found)?;
                }
                Source::Git(git)
            }
        };
        Ok(Engine::Uci(Uci { args: draft.args.clone(), restart: draft.restart, ..Uci::new(source) }))
    }

    fn binary(&self, command: &Path, dir: Option<&Path>, found: &mut Found) -> Result<Binary, SpecError> {
        if let Some(missing) = dir.filter(|dir| !dir.is_dir()) {
            return Err(SpecError::new(format!("there is no folder {}; correct `dir`", missing.display())));
        }
        let program = find_program(command, dir)?;
        let file = attach(&program, &mut found.files)?;
        let system = found.files.last().and_then(|bytes| opposition_play::system_of(bytes));
        let path = program.display().to_string();
        found.program = self.runs_here.then_some(program);
        Ok(Binary { file, path, dir: dir.map(full_path), system: system.map(Into::into) })
    }

    fn pin(&self, draft: &EngineDraft, url: &str, revision: Option<&str>) -> Result<Git, SpecError> {
        // Workers start in other folders.
        let local = std::path::absolute(url).ok().filter(|path| path.is_dir());
        let url = local.map_or_else(|| set_credentials_aside(url), |path| path.display().to_string());
        Ok(Git {
            commit: self.engines.pin(&url, revision.unwrap_or_default())?,
            url,
            bench: None,
            dir: draft.dir.as_ref().map(|dir| dir.display().to_string()).filter(|dir| !dir.is_empty()),
            make: draft.make.clone(),
            committed_network: draft.committed_network.clone().filter(|_| draft.network.is_none()),
            patches: Vec::new(),
        })
    }

    /// Also sets the bench that workers must then find.
    fn build(&mut self, git: &mut Git, draft: &EngineDraft, found: &mut Found) -> Result<(), SpecError> {
        let built = self.engines.build(git, draft.network.as_deref())?;
        git.bench = built.bench;
        let promised = built.bench_in_message.filter(|_| !draft.replaces_network);
        if let Some(promised) = promised.filter(|&promised| Some(promised) != built.bench) {
            self.warnings.push(format!(
                "the message of commit {:.10} says that its bench is {promised}, but it is {}; \
                 check that this is the source and the network that were meant",
                git.commit,
                built.bench.unwrap_or(0)
            ));
        }
        found.program = Some(built.program);
        found.subject = built.subject;
        found.committed_network_hash = built.committed_network_hash;
        Ok(())
    }
}

/// Gives `player` what it had in its stored run, but for the options that it has been given since.
fn inherit(player: &mut Player, stored: &StoredPlayer, options: &Options) {
    let is_replaced = |name: &str| player.options.iter().any(|given| given.name.eq_ignore_ascii_case(name));
    let mut kept = stored.options.clone();
    kept.retain(|option| !is_replaced(&option.name) && !options.is_retired(&option.name));
    player.options.splice(..0, kept);
    player.network.clone_from(&stored.network);
    player.nps = stored.nps;
}

/// Names the values, from files or from a stored run, that the built-in engine has no use for.
fn warning_of_retired(draft: &Draft, sides: &[Prepared]) -> Option<String> {
    let mut retired = BTreeSet::new();
    for (player, side) in draft.players().zip(sides) {
        let mut names: Vec<&str> = player.settings.iter().map(|setting| &*setting.name).collect();
        if let EngineKind::Stored(stored) = &player.kind {
            names.extend(stored.options.iter().map(|option| &*option.name));
        }
        if let KindDraft::StoredTune(tune) = &draft.kind {
            names.extend(tune.parameters.iter().map(|tunable| &*tunable.name));
        }
        retired.extend(names.into_iter().filter(|name| side.options.is_retired(name)));
    }
    let names = Vec::from_iter(retired).join(", ");
    (!names.is_empty()).then(|| format!("ignoring {names}: the built-in engine has no such parameter"))
}

/// A Makefile that overrides `EVALFILE` builds its usual network without a word, which would then play itself.
fn require_networks_to_differ(first: &Player, second: &Player) -> Result<(), SpecError> {
    let Some(bench) = first.git().and_then(|git| git.bench) else { return Ok(()) };
    let networks = first.network.as_ref().zip(second.network.as_ref());
    ensure(
        first.engine != second.engine || networks.is_none_or(|(one, other)| one == other),
        format!("both networks give the bench {bench}, so the build ignores EVALFILE; check the Makefile"),
    )
}

/// The same where a commit meets itself, and one side keeps the commit's own network.
fn require_replacement_to_show(first: &Prepared, second: &Prepared) -> Result<(), SpecError> {
    let build_of = |side: &Prepared| side.player.git().map(|git| Git { committed_network: None, ..git.clone() });
    let hash_of = |side: &Prepared| {
        side.player.network.as_ref().map(|file| file.sha256.clone()).or(side.committed_network_hash.clone())
    };
    let Some(bench) = first.player.git().and_then(|git| git.bench) else { return Ok(()) };
    ensure(
        build_of(first) != build_of(second) || hash_of(first) == hash_of(second),
        format!(
            "the given network and the commit's own both give the bench {bench}, so they are one network, or the \
             build ignores EVALFILE; check the file and the Makefile"
        ),
    )
}

/// `own_name` is what the engine calls itself.
fn default_name(kind: &EngineKind, player: &Player, own_name: Option<&str>) -> String {
    let name = match (kind, &player.engine) {
        (EngineKind::Git { revision, .. }, Engine::Uci(Uci { source: Source::Git(git), .. })) => {
            let named = revision.clone().filter(|revision| !revision.is_empty() && *revision != git.commit);
            named.unwrap_or_else(|| format!("{:.10}", git.commit))
        }
        (EngineKind::Command(path), _) => own_name
            .filter(|name| !name.trim().is_empty())
            .map_or_else(|| path.file_name().unwrap_or_default().to_string_lossy().into_owned(), str::to_owned),
        (_, Engine::Builtin { evaluator, .. }) => format!("builtin {evaluator}"),
        (_, Engine::Policy { .. }) => "policy".to_owned(),
        (_, Engine::Uci(_)) => "engine".to_owned(),
    };
    name.chars().filter(|c| !c.is_control()).take(MOST_CHARS_OF_A_NAME).collect()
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
