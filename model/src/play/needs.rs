//! What matchups need of a worker, and whether a worker offers it.

use serde::{Deserialize, Serialize};

use super::{Engine, Matchup};

/// Which built-in players a build has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Core {
    pub version: String,
    /// The node count of the built-in engine's bench. Engines with equal signatures play the same games.
    pub signature: u64,
}

/// Who a worker is, and what it can do. It is given only runs that need no more.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Offer {
    /// Random and secret, and the same for the life of its process.
    pub worker: u64,
    pub name: String,
    pub threads: u32,
    /// Nodes a second of one thread of the built-in classical engine.
    pub nps: u64,
    pub core: Core,
    pub allow_engines: bool,
    /// The most pieces that its Syzygy tables cover.
    pub syzygy_pieces: Option<u32>,
    /// It serves only these runs, and the runs of the families with these numbers. Without any, it serves all.
    pub only_runs: Vec<u64>,
    /// Each as its [`cpu_feature_key`].
    pub cpu_features: Vec<String>,
    /// The systems whose programs it runs, as in [`Binary::system`](super::Binary::system).
    pub systems: Vec<String>,
    /// The model of its processor.
    pub cpu: String,
    pub refuses_timed_games: bool,
}

/// A worker that offers all this plays the same games as any other that does.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Needs {
    /// The [`Core::signature`], if a built-in player takes part.
    pub signature: Option<u64>,
    /// The [`Core::version`], if the move predictor does.
    pub version: Option<String>,
    /// Each as its [`cpu_feature_key`].
    pub cpu_features: Vec<String>,
    pub systems: Vec<String>,
    /// Whether an author's own engine plays.
    pub runs_engines: bool,
    pub syzygy_pieces: Option<u32>,
    /// The cores that one game takes.
    pub cores: u32,
    pub has_timed_games: bool,
}

/// What a worker lacks, with the remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Shortfall<'a> {
    #[error("its built-in engine differs from the run's; use the build that submitted the run")]
    BuiltInEngine,
    #[error("it lacks the feature `cpu:{0}`; use a machine that has that")]
    CpuFeature(&'a str),
    #[error("it lacks the feature `system:{0}`; use a machine that has that")]
    System(&'a str),
    #[error("it may not run engines; start it with --allow-engines")]
    Permission,
    #[error("it lacks the run's Syzygy tables; start it with --syzygy-path")]
    Tablebases,
    #[error("an engine is set to {needed} threads, and it has only {offered}; start it with more --threads")]
    Cores { needed: u32, offered: u32 },
    #[error("it plays no timed games; start it without --no-timed-games")]
    Clock,
}

/// The form in which CPU features are compared, so that OpenBench's `SSE41` and Linux's `sse4_1` are one.
pub fn cpu_feature_key(name: &str) -> String {
    name.to_ascii_lowercase().replace(['.', '_'], "")
}

impl Needs {
    /// What it takes to play all of these.
    pub fn of<'a>(matchups: impl IntoIterator<Item = &'a Matchup>) -> Self {
        let mut needs = Self::default();
        for matchup @ Matchup { players, rules, .. } in matchups {
            needs.cores = needs.cores.max(matchup.cores_per_game());
            needs.has_timed_games |= matchup.is_timed();
            needs.cpu_features.extend(rules.cpu_features.iter().map(|name| cpu_feature_key(name)));
            needs.syzygy_pieces = needs.syzygy_pieces.max(rules.adjudication.syzygy_pieces);
            for player in players {
                match &player.engine {
                    Engine::Builtin { signature, .. } => needs.signature = Some(*signature),
                    Engine::Policy { core } => {
                        needs.signature = Some(core.signature);
                        needs.version = Some(core.version.clone());
                    }
                    Engine::Uci(_) => needs.runs_engines = true,
                }
                needs.systems.extend(player.binary().and_then(|binary| binary.system.clone()));
            }
        }
        for names in [&mut needs.cpu_features, &mut needs.systems] {
            names.sort();
            names.dedup();
        }
        needs
    }

    /// Whether a build with this core has the built-in players.
    pub fn are_met_by_core(&self, core: &Core) -> bool {
        self.signature.is_none_or(|signature| signature == core.signature)
            && self.version.as_ref().is_none_or(|version| *version == core.version)
    }

    /// What keeps a worker from playing. It builds no text, since it is asked for every request for work.
    pub fn unmet_by(&self, offer: &Offer) -> Option<Shortfall<'_>> {
        if !self.are_met_by_core(&offer.core) {
            Some(Shortfall::BuiltInEngine)
        } else if let Some(feature) = self.cpu_features.iter().find(|name| !offer.cpu_features.contains(name)) {
            Some(Shortfall::CpuFeature(feature))
        } else if let Some(system) = self.systems.iter().find(|name| !offer.systems.contains(name)) {
            Some(Shortfall::System(system))
        } else if self.runs_engines && !offer.allow_engines {
            Some(Shortfall::Permission)
        } else if offer.syzygy_pieces < self.syzygy_pieces {
            Some(Shortfall::Tablebases)
        } else if offer.threads < self.cores {
            Some(Shortfall::Cores { needed: self.cores, offered: offer.threads })
        } else if self.has_timed_games && offer.refuses_timed_games {
            Some(Shortfall::Clock)
        } else {
            None
        }
    }
}
