//! What a run needs of a worker, and whether a worker offers it.

use opposition_proto::player::Engine;
use opposition_proto::{Core, Offer, feature};

use super::PlayedLimit;
use crate::Spec;

/// A worker that offers all this plays the same games as any other that does, whichever build it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Needs {
    /// The revision of the arbiter.
    pub arbiter: u32,
    pub built_in: BuiltInNeed,
    pub features: Vec<String>,
    /// Whether an author's own engine plays.
    pub runs_engines: bool,
    pub syzygy_pieces: u32,
}

/// How much of the worker's own build takes part in the games.
#[derive(Clone, Debug, PartialEq)]
pub enum BuiltInNeed {
    Nothing,
    /// The built-in engine, which must have this bench.
    Engine {
        bench_nodes: u64,
    },
    /// The move predictor has no bench, so only the same version is known to play alike.
    SameBuild(Core),
}

impl Needs {
    pub(super) fn of(spec: &Spec, limits: &[PlayedLimit]) -> Self {
        let has_player =
            |is_of_kind: fn(&Engine) -> bool| spec.players().flat_map(|player| &player.engine).any(is_of_kind);
        let built_in = if has_player(|engine| matches!(engine, Engine::Policy(_))) {
            BuiltInNeed::SameBuild(spec.core.clone())
        } else if has_player(|engine| matches!(engine, Engine::Builtin(_))) {
            BuiltInNeed::Engine { bench_nodes: spec.core.bench_nodes }
        } else {
            BuiltInNeed::Nothing
        };
        let terms = &spec.additions.terms;
        let mut features = opposition_play::features_needed(terms);
        if limits.iter().any(|limit| limit.assigned.is_some()) {
            features.push(feature::PAIR_LIMITS.to_owned());
        }
        Self {
            // The first release named no revision.
            arbiter: terms.arbiter.max(1),
            built_in,
            features,
            runs_engines: has_player(|engine| matches!(engine, Engine::Uci(_))),
            syzygy_pieces: spec.rules.adjudication.map_or(0, |adjudication| adjudication.syzygy_pieces),
        }
    }

    /// What keeps a worker from playing the run. It builds no text, since it is asked for every request for work.
    pub fn unmet_by<'a>(&'a self, offer: &'a Offer) -> Option<Shortfall<'a>> {
        let introduction = offer.introduction.as_ref()?;
        let core = introduction.core.as_ref();
        let plays =
            |bench: u64| core.is_some_and(|core| core.bench_nodes == bench) || offer.built_in_benches.contains(&bench);
        let has_built_in = match &self.built_in {
            BuiltInNeed::Nothing => true,
            BuiltInNeed::Engine { bench_nodes } => plays(*bench_nodes),
            BuiltInNeed::SameBuild(needed) => {
                core.is_some_and(|core| core.version == needed.version) && plays(needed.bench_nodes)
            }
        };
        if !has_built_in {
            Some(Shortfall::BuiltInEngine)
        } else if !offer.arbiters.contains(&self.arbiter) {
            Some(Shortfall::Arbiter(self.arbiter))
        } else if let Some(feature) = self.features.iter().find(|feature| !offer.features.contains(feature)) {
            Some(Shortfall::Feature(feature))
        } else if self.runs_engines && !introduction.allow_engines {
            Some(Shortfall::Permission)
        } else if introduction.syzygy_pieces < self.syzygy_pieces {
            Some(Shortfall::Tablebases)
        } else {
            None
        }
    }
}

/// What a worker lacks, with the remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Shortfall<'a> {
    #[error("its built-in engine differs from the run's; use the build that submitted the run")]
    BuiltInEngine,
    #[error("it cannot play by revision {0} of the arbiter; upgrade it")]
    Arbiter(u32),
    #[error("it lacks the feature `{0}`; upgrade it, or use a machine that has that")]
    Feature(&'a str),
    #[error("it may not run engines; start it with --allow-engines")]
    Permission,
    #[error("it lacks the run's Syzygy tables; start it with --syzygy-path")]
    Tablebases,
}
