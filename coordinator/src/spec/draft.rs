//! A run as users describe it, with anything left out.

use std::path::PathBuf;
use std::str::FromStr;

use opposition_core::Preset;
use opposition_optimiser::stats::{Model, Sprt};
use opposition_proto::{Adjudication, Clock, Draw, Limit, Resign};
use serde::Deserialize;

use super::error::{Place, SpecError, excerpt};
use super::parameters::ParameterDraft;

/// Read from a spec file or made empty, then overridden by the command line, then resolved.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub name: Option<String>,
    pub seed: Option<u64>,
    pub priority: Option<i32>,
    pub games: Option<u64>,
    pub sprt: Option<SprtBounds>,
    pub model: Option<Model>,
    pub limit: DraftLimit,
    pub book: Option<PathBuf>,
    pub engine: EngineDraft,
    /// Makes the run a match of `engine` against this player.
    pub opponent: Option<EngineDraft>,
    /// `None` for the usual rules.
    pub adjudication: Option<Adjudication>,
    pub time_margin_ms: Option<u32>,
    pub reference_nps: Option<u64>,
    pub keep_all_games: Option<bool>,
    pub skip_preflight: bool,
    pub(super) is_self_play: bool,

    pub preset: Option<Preset>,
    pub(super) parameters: Vec<ParameterDraft>,
    pub optimiser: Option<OptimiserName>,
    pub opposition: Option<bool>,
    pub history: Option<bool>,
    pub verify: Option<u64>,
    pub window: Option<u64>,
    pub from: Option<u64>,
    pub progress_matches: Option<bool>,
}

impl Draft {
    /// Fishtest's rules, except that both sides must agree on a resignation: a tune can change an engine's scale.
    pub const USUAL_ADJUDICATION: Adjudication = Adjudication {
        resign: Some(Resign { moves: 3, score: 600, two_sided: true }),
        draw: Some(Draw { from_move: 34, moves: 8, score: 20 }),
        syzygy_pieces: 0,
    };

    /// Games for training data. Only the rules end them, since adjudication would leave the endings out.
    pub fn self_play(player: &EngineDraft, nodes: u64) -> Self {
        let limited =
            |nodes| EngineDraft { limit: DraftLimit { nodes: Some(nodes), ..DraftLimit::default() }, ..player.clone() };
        Self {
            engine: limited(nodes),
            // Equal players would play the same game with both colours.
            opponent: Some(limited(nodes.saturating_add(nodes.div_ceil(4)))),
            adjudication: Some(Adjudication::default()),
            is_self_play: true,
            ..Self::default()
        }
    }

    /// Replaces what is to be tuned by a preset, the parameters of a file, or both.
    pub fn tune_instead(&mut self, preset: Option<Preset>, file: Option<PathBuf>) -> Result<(), SpecError> {
        self.preset = preset;
        self.parameters =
            file.map(|file| super::parameter_file::read_parameters(&file)).transpose()?.unwrap_or_default();
        Ok(())
    }
}

#[derive(Clone, Debug, Default)]
pub struct EngineDraft {
    pub kind: EngineKind,
    pub name: Option<String>,
    /// The built-in engine's evaluator.
    pub evaluator: Option<String>,
    pub network: Option<PathBuf>,
    pub restart: bool,
    /// Takes the place of the run's limit.
    pub limit: DraftLimit,
    pub(super) settings: Vec<SettingDraft>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum EngineKind {
    #[default]
    Builtin,
    Policy,
    Command(PathBuf),
    Git {
        url: String,
        revision: String,
        bench: u64,
    },
}

#[derive(Clone, Debug)]
pub(super) struct SettingDraft {
    pub name: String,
    pub value: String,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DraftLimit {
    pub nodes: Option<u64>,
    pub depth: Option<u32>,
    pub move_time_ms: Option<u32>,
    pub clock: Option<Clock>,
}

impl DraftLimit {
    const MAX_DEPTH: u32 = 100;

    /// A limit is replaced whole: `--depth` does not leave a spec's `nodes` in force.
    pub fn or(self, other: Self) -> Self {
        if self == Self::default() { other } else { self }
    }

    /// `None` if nothing is set.
    pub(super) fn resolve(self) -> Result<Option<Limit>, SpecError> {
        if self.nodes == Some(0) || self.move_time_ms == Some(0) {
            return Err(SpecError::new("a limit of 0 leaves no room for a search; give at least 1"));
        }
        if self.depth.is_some_and(|depth| !(1..=Self::MAX_DEPTH).contains(&depth)) {
            return Err(SpecError::new(format!("the depth must be between 1 and {}", Self::MAX_DEPTH)));
        }
        Ok((self != Self::default()).then(|| Limit {
            nodes: self.nodes.unwrap_or(0),
            depth: self.depth.unwrap_or(0),
            move_time_ms: self.move_time_ms.unwrap_or(0),
            clock: self.clock,
        }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OptimiserName {
    Guided,
    Classic,
    Spsa,
}

impl FromStr for OptimiserName {
    type Err = SpecError;

    fn from_str(name: &str) -> Result<Self, SpecError> {
        serde_json::from_value(name.to_lowercase().into()).map_err(|_| {
            SpecError::new(format!("there is no optimiser `{}`; choose guided, classic or spsa", excerpt(name)))
        })
    }
}

/// The Elo of an SPRT's two hypotheses, written `0,5` or `[0, 5]`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct SprtBounds(f64, f64);

impl SprtBounds {
    /// The model is normalised Elo unless given.
    pub fn test(self, model: Option<Model>) -> Result<Sprt, SpecError> {
        Sprt::new(self.0, self.1, model.unwrap_or(Model::Normalised)).map_err(|error| SpecError::new(error.to_string()))
    }
}

impl FromStr for SprtBounds {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let bounds = text.trim().trim_matches(['[', ']']).split_once(',');
        bounds
            .and_then(|(elo0, elo1)| Some(Self(elo0.trim().parse().ok()?, elo1.trim().parse().ok()?)))
            .ok_or_else(|| SpecError::new(format!("`{}` is not two Elo bounds; write them as 0,5", excerpt(text))))
    }
}
