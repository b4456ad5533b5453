//! A run as users describe it, with anything left out.

mod columns;
mod file;
pub(crate) mod parameter;
pub(crate) mod parameter_file;
mod parameter_json;
mod play;
mod player;
mod round_robin;
mod sides;
mod sprt;
mod stored;
mod tables;
pub(crate) mod toml_text;
mod tune;
pub(crate) mod unused;

use std::path::{Path, PathBuf};

pub use file::TEMPLATE;
pub(crate) use file::{parse, parse_document, read_spec, words};
use opposition_model::{Adjudication, Book, BookPart, DataFormat, Fork, Limit, PartInfo, Parts, Pooling, Run, Tune};
pub use play::{PlaySettings, USUAL_ADJUDICATION};
pub(crate) use player::SettingDraft;
pub use player::{EngineDraft, EngineKind, StoredPlayer};
pub use round_robin::RoundRobin;
pub use sides::SideSettings;
pub use sprt::{SprtBounds, SprtChoice, SprtDraft};
pub(crate) use tune::check_hours;
pub use tune::{OptimiserName, ParameterList, TuneDraft, VerifyAt};

use crate::error::{SpecError, ensure};

/// The usual size of a match or a verification, without an SPRT and with one.
pub(crate) const MATCH_GAMES: u64 = 1000;
pub(crate) const MOST_SPRT_GAMES: u64 = 100_000;

/// Made from a spec file, a project, an earlier run or nothing; then overridden by the command line; then resolved.
///
/// The default is a tune of the built-in engine.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub name: Option<String>,
    pub seed: Option<u64>,
    pub priority: Option<i32>,
    pub games: Option<u64>,
    pub sprt: SprtDraft,
    pub limit: Option<Limit>,
    pub book: Option<PathBuf>,
    /// `None` for the usual rules.
    pub adjudication: Option<Adjudication>,
    pub play: PlaySettings,
    pub skip_preflight: bool,
    /// The engine that is tuned or plays itself, or the first player of a match.
    pub engine: EngineDraft,
    pub kind: KindDraft,
    pub(crate) sources: Sources,
}

#[derive(Clone, Debug)]
pub enum KindDraft {
    Match {
        opponent: Box<EngineDraft>,
    },
    Tune(TuneDraft),
    /// An earlier run's tune, whose rungs and verifications stay as its preflight had them.
    StoredTune(Tune),
    SelfPlay(SelfPlayDraft),
}

impl Default for KindDraft {
    fn default() -> Self {
        Self::Tune(TuneDraft::default())
    }
}

#[derive(Clone, Debug, Default)]
pub struct SelfPlayDraft {
    pub data_format: Option<DataFormat>,
    /// Has the engine make the openings, with these further words to its `genfens` command.
    pub genfens: Option<String>,
}

/// What a draft was made from, besides the command line.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    pub spec_file: Option<PathBuf>,
    /// The stage of a test, as its project calls it.
    pub stage: Option<String>,
    /// In a test whose base is the branch's fork point.
    pub fork: Option<Fork>,
    pub book_part: Option<BookPart>,
    /// The stage's table says `pool = false`.
    pub plays_alone: bool,
    pub pooling: Option<Pooling>,
    /// The draft is then a match of the range's end against its start, so that both are tried. The run is of the parts.
    pub range: Option<RangeParts>,
    pub stored: Option<StoredRun>,
}

#[derive(Clone, Debug)]
pub(crate) struct RangeParts {
    pub measured: Parts,
    pub all: Vec<PartInfo>,
}

/// What a draft takes over from a stored run, besides its settings and its players.
#[derive(Clone, Debug)]
pub(crate) struct StoredRun {
    /// `None` for a stage of a registered project.
    pub number: Option<u64>,
    /// It is used unless the draft names another.
    pub book: Option<Book>,
    pub book_path: Option<String>,
    pub limit: Limit,
    pub chess960: bool,
    pub deterministic: bool,
    pub verify_at: Vec<String>,
}

impl Draft {
    pub fn read(path: &Path) -> Result<Self, SpecError> {
        read_spec(path)
    }

    pub fn of_tune(tune: TuneDraft) -> Self {
        Self { kind: KindDraft::Tune(tune), ..Self::default() }
    }

    pub fn of_match(first: EngineDraft, second: EngineDraft) -> Self {
        Self { engine: first, kind: KindDraft::Match { opponent: Box::new(second) }, ..Self::default() }
    }

    /// Games for training data. Only the rules end them, since adjudication would leave the endings out.
    pub fn self_play(player: EngineDraft, self_play: SelfPlayDraft) -> Self {
        Self {
            engine: player,
            kind: KindDraft::SelfPlay(self_play),
            adjudication: Some(Adjudication::default()),
            ..Self::default()
        }
    }

    /// The run `number` again, with a new seed. Its engines are with the coordinator, so none is built or tried.
    pub fn rerun(number: u64, earlier: &Run) -> Self {
        stored::draft_of(earlier, Some(number))
    }

    /// A stage of a registered project.
    pub(crate) fn of_stage(stage: &Run) -> Self {
        let mut draft = stored::draft_of(stage, None);
        draft.sources.stage.clone_from(&stage.origin.stage);
        draft
    }

    /// Takes the place of a tune's target, and of the limits that an earlier run's players had.
    pub fn set_limit(&mut self, limit: Limit) {
        self.limit = Some(limit);
        if let KindDraft::Tune(tune) = &mut self.kind {
            tune.target = None;
        }
        for player in self.written_players_mut().filter(|player| player.kind.is_stored()) {
            player.limit = None;
        }
    }

    /// Takes the place of a tune's budget in hours too.
    pub fn set_games(&mut self, games: u64) {
        self.games = Some(games);
        if let KindDraft::Tune(tune) = &mut self.kind {
            tune.hours = None;
        }
    }

    /// It then plays a fixed number of games. An earlier run's SPRT had a cap that nobody chose, which is no such number.
    pub fn remove_sprt(&mut self) {
        if std::mem::take(&mut self.sprt).bounds.is_none() || self.sources.stored.is_none() {
            return;
        }
        let games = match &mut self.kind {
            KindDraft::StoredTune(tune) => Some(&mut tune.verify_games),
            _ => self.games.as_mut(),
        };
        if let Some(games) = games.filter(|games| **games == MOST_SPRT_GAMES) {
            *games = MATCH_GAMES;
        }
    }

    /// Replaces whatever `given` mentions.
    pub fn override_tune(&mut self, given: TuneDraft) -> Result<(), SpecError> {
        let KindDraft::Tune(tune) = &mut self.kind else { return unused::refuse_in_a_match(&given) };
        if given.target.is_some() {
            self.limit = None;
        }
        if given.hours.is_some() {
            self.games = None;
        }
        *tune = given.or(std::mem::take(tune));
        Ok(())
    }

    /// Sets an option of the engine, and in a match of both players.
    ///
    /// It overrides a spec's, but not one that a player was given on the command line.
    pub fn set_option_of_all(&mut self, name: &str, value: &str) -> Result<(), SpecError> {
        let is_match = matches!(self.kind, KindDraft::Match { .. });
        let is_open = |player: &&mut EngineDraft| !(is_match && player.has_written_option(name));
        let open: Vec<_> = self.written_players_mut().filter(is_open).collect();
        let refusal = format!("--option {name} would have no effect: every player has its own; remove one");
        ensure(!open.is_empty(), refusal)?;
        open.into_iter().for_each(|player| player.set_option(name, value));
        Ok(())
    }

    /// Chooses the engine's evaluator, and that of a built-in opponent which names none.
    pub fn set_evaluator_of_all(&mut self, evaluator: &str) {
        self.engine.evaluator = Some(evaluator.to_owned());
        if let KindDraft::Match { opponent } = &mut self.kind
            && opponent.kind == EngineKind::Builtin
        {
            opponent.evaluator.get_or_insert_with(|| evaluator.to_owned());
        }
    }

    /// The files that the run is made from, which no output may replace.
    ///
    /// A file of nothing but values is not among them: to write the next values over it is how a tune is carried on.
    pub fn input_files(&self) -> Vec<&Path> {
        let rows = self.tune().into_iter().flat_map(|tune| &tune.parameters.rows);
        let mut files: Vec<&Path> = rows.filter(|row| row.min.is_some()).filter_map(|row| row.place.file()).collect();
        files.dedup();
        files.extend(self.sources.spec_file.as_deref());
        files.extend(self.book.as_deref());
        for player in self.players() {
            files.extend(player.network.as_deref());
            if let EngineKind::Command(program) = &player.kind {
                files.push(program);
            }
            // A match writes games, which cannot stand in for values.
            if self.tune().is_none() {
                files.extend(player.settings.iter().filter_map(|setting| setting.place.file()));
            }
        }
        files
    }

    /// One for a tune, which plays itself, and otherwise two.
    pub(crate) fn players(&self) -> impl Iterator<Item = &EngineDraft> {
        let second = match &self.kind {
            KindDraft::Match { opponent } => Some(&**opponent),
            KindDraft::SelfPlay(_) => Some(&self.engine),
            KindDraft::Tune(_) | KindDraft::StoredTune(_) => None,
        };
        std::iter::once(&self.engine).chain(second)
    }

    fn written_players_mut(&mut self) -> impl Iterator<Item = &mut EngineDraft> {
        let opponent = match &mut self.kind {
            KindDraft::Match { opponent } => Some(&mut **opponent),
            _ => None,
        };
        std::iter::once(&mut self.engine).chain(opponent)
    }

    pub(crate) fn tune(&self) -> Option<&TuneDraft> {
        match &self.kind {
            KindDraft::Tune(tune) => Some(tune),
            _ => None,
        }
    }

    /// See [`SelfPlayDraft::genfens`].
    pub(crate) fn genfens(&self) -> Option<&str> {
        match &self.kind {
            KindDraft::SelfPlay(self_play) => self_play.genfens.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn is_self_play(&self) -> bool {
        matches!(self.kind, KindDraft::SelfPlay(_))
    }
}
