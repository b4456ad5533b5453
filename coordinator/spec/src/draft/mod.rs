//! A run as users describe it, with anything left out.

mod columns;
mod file;
pub(crate) mod parameter;
pub(crate) mod parameter_file;
mod parameter_json;
mod play;
mod player;
pub(crate) mod toml_text;
mod unused;

use std::path::{Path, PathBuf};
use std::str::FromStr;

pub use file::TEMPLATE;
pub(crate) use file::{check_hours, check_revision, parse, parse_document, words};
use opposition_core::Preset;
use opposition_optimiser::stats::{Model, Sprt};
use opposition_proto::{Adjudication, Draw, Resign};
use parameter::ParameterDraft;
pub use play::PlaySettings;
pub(crate) use player::SettingDraft;
pub use player::{EngineDraft, EngineKind};
use serde::Deserialize;

use crate::error::{SpecError, excerpt};
use crate::project::Fork;
use crate::stored::BookPart;
use crate::{DataFormat, DraftLimit};

/// Read from a spec file or made empty, then overridden by the command line, then resolved.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub name: Option<String>,
    pub seed: Option<u64>,
    pub priority: Option<i32>,
    pub games: Option<u64>,
    pub sprt: Option<SprtBounds>,
    pub model: Option<Model>,
    /// The SPRT's chances of a false pass and of a false failure.
    pub alpha: Option<f64>,
    pub beta: Option<f64>,
    pub limit: DraftLimit,
    pub book: Option<PathBuf>,
    pub engine: EngineDraft,
    /// Makes the run a match of `engine` against this player.
    pub opponent: Option<EngineDraft>,
    /// `None` for the usual rules.
    pub adjudication: Option<Adjudication>,
    pub play: PlaySettings,
    pub skip_preflight: bool,
    pub(crate) is_self_play: bool,
    /// In self-play.
    pub data_format: Option<DataFormat>,
    /// Has the engine make the openings, with these further words to its `genfens` command.
    pub genfens: Option<String>,
    pub(crate) stage: Option<StageOfTest>,
    pub(crate) book_part: Option<BookPart>,
    pub(crate) spec_file: Option<PathBuf>,
    /// About the files that were read for it.
    pub(crate) warnings: Vec<String>,

    pub preset: Option<Preset>,
    pub(crate) parameters: Vec<ParameterDraft>,
    pub optimiser: Option<OptimiserName>,
    /// 1 tunes as the first release did. The default is 2.
    pub optimiser_revision: Option<u32>,
    pub opposition: Option<bool>,
    pub history: Option<bool>,
    pub verify: Option<u64>,
    pub window: Option<u64>,
    pub from: Option<u64>,
    pub progress_matches: Option<bool>,
    /// The limit that the values are meant for. It takes the place of `limit`, and cheaper ones are played too.
    pub target: Option<DraftLimit>,
    /// A budget in core-hours for the whole tune, in place of `games`.
    pub hours: Option<f64>,
    pub verify_at: Vec<FurtherVerification>,

    // The first release had these here. They hold where `play` says nothing.
    pub time_margin_ms: Option<u32>,
    pub reference_nps: Option<u64>,
    pub keep_all_games: Option<bool>,
}

/// What a run is within a test.
#[derive(Clone, Debug)]
pub(crate) struct StageOfTest {
    /// As the project calls the stage.
    pub name: String,
    /// `None` if the author has named the base.
    pub fork: Option<Fork>,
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
        let own_limit = player.limit.or(DraftLimit { nodes: Some(nodes), ..DraftLimit::default() });
        // Equal players would play the same game with both colours.
        let longer_limit = DraftLimit {
            nodes: own_limit.nodes.map(|nodes| nodes.saturating_add(nodes.div_ceil(4))),
            depth: own_limit.depth.map(|depth| depth.saturating_add(1)),
            ..own_limit
        };
        Self {
            engine: EngineDraft { limit: own_limit, ..player.clone() },
            opponent: Some(EngineDraft { limit: longer_limit, ..player.clone() }),
            adjudication: Some(Adjudication::default()),
            is_self_play: true,
            ..Self::default()
        }
    }

    /// Replaces what is to be tuned by a preset, the parameters of a file, or both.
    pub fn tune_instead(&mut self, preset: Option<Preset>, file: Option<PathBuf>) -> Result<(), SpecError> {
        self.preset = preset;
        let parameters = file.map(|file| parameter_file::read_parameters(&file, &mut self.warnings)).transpose()?;
        self.parameters = parameters.unwrap_or_default();
        Ok(())
    }

    /// Sets an option of the engine, and in a match of both players.
    ///
    /// It overrides a spec's, but not one that a player was given on the command line.
    pub fn set_option_of_all(&mut self, name: &str, value: &str) {
        let is_match = !self.is_tune();
        for player in std::iter::once(&mut self.engine).chain(&mut self.opponent) {
            if !(is_match && player.has_written_option(name)) {
                player.set_option(name, value);
            }
        }
    }

    /// Chooses the engine's evaluator, and that of a built-in opponent which names none.
    pub fn set_evaluator_of_all(&mut self, evaluator: &str) {
        self.engine.evaluator = Some(evaluator.to_owned());
        if let Some(opponent) = self.opponent.as_mut().filter(|opponent| opponent.kind == EngineKind::Builtin) {
            opponent.evaluator.get_or_insert_with(|| evaluator.to_owned());
        }
    }

    /// The files that the run is made from, which no output may replace.
    ///
    /// A file of nothing but values is not among them: to write the next values over it is how a tune is carried on.
    pub fn input_files(&self) -> Vec<&Path> {
        let with_ranges = self.parameters.iter().filter(|parameter| parameter.min.is_some());
        let mut files: Vec<&Path> = with_ranges.filter_map(|parameter| parameter.place.file()).collect();
        files.dedup();
        files.extend(self.spec_file.as_deref());
        files.extend(self.book.as_deref());
        for player in self.players() {
            files.extend(player.network.as_deref());
            if let EngineKind::Command(program) = &player.kind {
                files.push(program);
            }
            // A match writes games, which cannot stand in for values.
            if !self.is_tune() {
                files.extend(player.settings.iter().filter_map(|setting| setting.place.file()));
            }
        }
        files
    }

    pub(crate) fn players(&self) -> impl Iterator<Item = &EngineDraft> {
        std::iter::once(&self.engine).chain(&self.opponent)
    }

    pub(crate) fn is_tune(&self) -> bool {
        self.opponent.is_none()
    }
}

/// One word of `--verify-at`: a limit, or `none`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum FurtherVerification {
    At(DraftLimit),
    /// Leaves out the check at a longer limit that a tune of a UCI engine by nodes or depth makes by itself.
    NotTheUsual,
}

impl FromStr for FurtherVerification {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        if text.trim().eq_ignore_ascii_case("none") { Ok(Self::NotTheUsual) } else { text.parse().map(Self::At) }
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
pub struct SprtBounds(pub(crate) f64, pub(crate) f64);

impl SprtBounds {
    /// The model is normalised Elo unless given.
    pub fn test(self, model: Option<Model>) -> Result<Sprt, SpecError> {
        Sprt::new(self.0, self.1, model.unwrap_or(Model::Normalised)).map_err(SpecError::from_other)
    }

    /// The same, with error rates in place of the usual 0.05.
    pub fn test_with(self, model: Option<Model>, alpha: Option<f64>, beta: Option<f64>) -> Result<Sprt, SpecError> {
        with_error_rates(self.test(model)?, alpha, beta)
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

/// A rate that is not given stays as it is.
pub(crate) fn with_error_rates(sprt: Sprt, alpha: Option<f64>, beta: Option<f64>) -> Result<Sprt, SpecError> {
    let (own_alpha, own_beta) = sprt.error_rates();
    sprt.with_error_rates(alpha.unwrap_or(own_alpha), beta.unwrap_or(own_beta))
        .ok_or_else(|| SpecError::new("alpha and beta are chances between 0.000001 and 0.5; give one such as 0.05"))
}
