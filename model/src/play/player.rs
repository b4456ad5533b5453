//! Who plays.

use serde::{Deserialize, Serialize};

use super::{Artefact, Core, Limit, Patch};

/// An engine, as it is set up for a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Player {
    /// Shown in results and PGN.
    pub name: String,
    pub engine: Engine,
    /// UCI options, or parameter values of the built-in engine. A pair's values are applied after these.
    #[serde(default)]
    pub options: Vec<Setting>,
    /// The built-in engine's network, a git build's `EVALFILE`, or a binary's `EvalFile` option.
    pub network: Option<Artefact>,
    /// Takes the place of its matchup's limit, to give odds.
    pub own_limit: Option<Limit>,
    /// The speed of this engine's bench for which the clocks are meant. It takes the place of
    /// [`Rules::reference_nps`](super::Rules::reference_nps).
    pub nps: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub name: String,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Engine {
    /// The engine in every worker. Only one with this [`Core::signature`] plays the same games.
    Builtin { evaluator: Evaluator, signature: u64 },
    /// The move predictor, which ignores its limit. It has no bench, so only the same build is known to play alike.
    Policy { core: Core },
    /// An author's own engine. Only workers that allow engines run one.
    Uci(Uci),
}

/// How the built-in engine judges a position.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Evaluator {
    /// The network, a mixture of experts.
    Moe,
    Classical,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Uci {
    pub source: Source,
    #[serde(default)]
    pub args: Vec<String>,
    /// Every game gets a new process.
    #[serde(default)]
    pub restart: bool,
    /// The preflight has found that it gives centipawns from White's side, so they are turned round.
    #[serde(default)]
    pub centipawns_from_white: bool,
    /// Likewise for mates.
    #[serde(default)]
    pub mates_from_white: bool,
}

/// Where a worker gets a UCI engine's program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Binary(Binary),
    Git(Git),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Binary {
    pub file: Artefact,
    /// Where the submitter has it. A worker that finds the same bytes there runs them in place.
    pub path: String,
    /// Its working folder.
    pub dir: Option<String>,
    /// The system that can run it, such as `linux-x86_64` or `windows`, if its bytes show that.
    pub system: Option<String>,
}

/// A commit, and how to build it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Git {
    pub url: String,
    /// A full id, so that every worker builds the same source.
    pub commit: String,
    /// The node count that `ENGINE bench` must print.
    pub bench: Option<u64>,
    /// The Makefile's folder within the repository.
    pub dir: Option<String>,
    /// Further targets and variables for make, one to an item.
    #[serde(default)]
    pub make: Vec<String>,
    /// The network among its files, by its path from the top of the repository.
    pub committed_network: Option<String>,
    /// They are merged onto the commit before it is built.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<Patch>,
}

impl Setting {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into() }
    }
}

impl Uci {
    /// With no arguments, and no odd habits.
    pub fn new(source: Source) -> Self {
        Self { source, args: Vec::new(), restart: false, centipawns_from_white: false, mates_from_white: false }
    }
}

impl Player {
    /// With the engine's defaults.
    pub fn new(name: impl Into<String>, engine: Engine) -> Self {
        Self { name: name.into(), engine, options: Vec::new(), network: None, own_limit: None, nps: None }
    }

    pub fn uci(&self) -> Option<&Uci> {
        match &self.engine {
            Engine::Uci(uci) => Some(uci),
            Engine::Builtin { .. } | Engine::Policy { .. } => None,
        }
    }

    pub fn uci_mut(&mut self) -> Option<&mut Uci> {
        match &mut self.engine {
            Engine::Uci(uci) => Some(uci),
            Engine::Builtin { .. } | Engine::Policy { .. } => None,
        }
    }

    pub fn binary(&self) -> Option<&Binary> {
        match &self.uci()?.source {
            Source::Binary(binary) => Some(binary),
            Source::Git(_) => None,
        }
    }

    pub fn git(&self) -> Option<&Git> {
        match &self.uci()?.source {
            Source::Git(git) => Some(git),
            Source::Binary(_) => None,
        }
    }

    /// The files that a worker downloads for it.
    pub fn artefacts(&self) -> impl Iterator<Item = &Artefact> {
        self.binary().map(|binary| &binary.file).into_iter().chain(&self.network)
    }

    /// The value of its `Threads` option, or 1.
    pub fn threads(&self) -> u32 {
        let option = self.options.iter().rfind(|option| option.name.eq_ignore_ascii_case("Threads"));
        option.and_then(|option| option.value.trim().parse().ok()).unwrap_or(1).max(1)
    }
}
