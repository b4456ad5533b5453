//! What a run is: the spec that users write, and the resolved form that is stored.

mod draft;
mod engine;
mod error;
mod file;
mod parameter_file;
mod parameters;
mod pasted;
mod player;
mod resolve;
#[cfg(test)]
pub(crate) mod tests;

pub use draft::{Draft, DraftLimit, EngineDraft, EngineKind, OptimiserName, SprtBounds};
pub use engine::{DeclaredOption, EngineChecker, Findings};
pub use error::SpecError;
pub use file::TEMPLATE;
use opposition_optimiser::stats::Sprt;
use opposition_optimiser::{Config, Method, Parameter};
use opposition_proto::player::Engine;
use opposition_proto::{Artefact, Core, Player, Rules, Uci, uci};
pub(crate) use pasted::resolve_pasted;
pub use resolve::Resolved;
use serde::{Deserialize, Serialize};

pub const MAX_PARAMETERS: usize = 10_000;
pub const MAX_GAMES: u64 = 1_000_000_000;
/// The window times the parameters: the values of every pair in flight are held in memory.
const MAX_VALUES_IN_FLIGHT: u64 = 50_000_000;
const MAX_WINDOW: u64 = 1_000_000;
const PROGRESS_MATCHES: u64 = 7;

const FORMAT: u32 = 1;

/// A run with every default filled in and every file replaced by its hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    format: u32,
    pub name: String,
    pub seed: u64,
    pub priority: i32,
    /// A tune's first budget, or the most games of a match.
    pub games: u64,
    pub core: Core,
    pub rules: Rules,
    pub book: Option<Book>,
    /// Every play of a pair gives the same moves, so one worker can check another.
    pub deterministic: bool,
    /// Keep the moves of every game rather than of a sample.
    pub keep_all_games: bool,
    /// A match whose games become training records.
    pub is_self_play: bool,
    /// Ends a match or a verification early.
    pub sprt: Option<Sprt>,
    /// Absent in a match.
    pub tuning: Option<Tuning>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    pub method: Method,
    pub parameters: Vec<Parameter>,
    pub window: u64,
    pub verify_games: u64,
    /// The size of each match of the current answer against the start.
    pub progress_pairs: u64,
    /// The earlier run whose values and history this one starts from.
    pub from: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Book {
    /// One FEN a line, all different.
    pub file: Artefact,
    pub positions: u64,
    /// How many of them are kept out of tuning.
    pub reserved: u64,
}

impl Tuning {
    pub(crate) fn progress_interval(budget_pairs: u64) -> u64 {
        budget_pairs.div_ceil(PROGRESS_MATCHES + 1)
    }
}

impl Spec {
    pub fn from_json(text: &str) -> Result<Self, SpecError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let unreadable = |error| SpecError::new(format!("the spec cannot be read: {error}"));
        let Header { format } = serde_json::from_str(text).map_err(unreadable)?;
        if format != FORMAT {
            return Err(SpecError::new(format!(
                "the spec has format {format} and this build reads format {FORMAT}; upgrade opposition"
            )));
        }
        let spec: Self = serde_json::from_str(text).map_err(unreadable)?;
        spec.validate()?;
        Ok(spec)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a spec is plain data")
    }

    pub(crate) fn kind(&self) -> &'static str {
        match (&self.tuning, self.is_self_play) {
            (Some(_), _) => "tune",
            (None, true) => "data",
            (None, false) => "match",
        }
    }

    pub fn parameters(&self) -> &[Parameter] {
        self.tuning.as_ref().map_or(&[], |tuning| &tuning.parameters)
    }

    pub fn players(&self) -> impl Iterator<Item = &Player> {
        self.rules.first.iter().chain(&self.rules.second)
    }

    /// `games` rounded up to whole pairs and generations.
    pub(crate) fn round_games(&self, games: u64) -> u64 {
        games.next_multiple_of(2 * self.tuning.as_ref().map_or(1, |tuning| tuning.method.step()))
    }

    pub fn tuner_config(&self) -> Option<Config> {
        self.tuning.as_ref().map(|tuning| Config {
            method: tuning.method,
            parameters: tuning.parameters.clone(),
            pairs: self.games / 2,
            window: tuning.window,
            seed: self.seed,
        })
    }

    pub(crate) fn has_foreign_engine(&self) -> bool {
        self.players().any(|player| matches!(player.engine, Some(Engine::Uci(_))))
    }

    /// The cores that one game occupies.
    pub(crate) fn cores_per_game(&self) -> u32 {
        let settings = self.players().flat_map(|player| &player.settings);
        let threads = settings.filter(|setting| setting.name.eq_ignore_ascii_case("threads"));
        threads.filter_map(|setting| setting.value.parse().ok()).fold(1, u32::max)
    }

    pub(crate) fn artefacts(&self) -> impl Iterator<Item = &Artefact> {
        let of_players = self.players().flat_map(|player| {
            let binary = match &player.engine {
                Some(Engine::Uci(Uci { source: Some(uci::Source::Binary(binary)), .. })) => binary.file.as_ref(),
                _ => None,
            };
            binary.into_iter().chain(&player.network)
        });
        self.book.iter().map(|book| &book.file).chain(of_players)
    }

    /// Checks all that the scheduler takes for granted, since a spec may come from any client.
    fn validate(&self) -> Result<(), SpecError> {
        let settings = self.players().flat_map(|player| &player.settings);
        let mut texts = (self.players().map(|player| &player.name))
            .chain(self.parameters().iter().map(|parameter| &parameter.name))
            .chain(settings.map(|setting| &setting.name))
            .chain([&self.name]);
        texts.try_for_each(|text| check_name(text))?;
        ensure(self.players().filter(|player| player.engine.is_some()).count() == 2, "a run needs two players")?;
        ensure(self.artefacts().all(Artefact::is_well_formed), "a file's hash is malformed")?;
        ensure((1..=MAX_GAMES).contains(&self.games), format!("games must be between 1 and {MAX_GAMES}"))?;
        ensure(self.games == self.round_games(self.games), "games must fill whole generations")?;
        let is_plain_match = self.tuning.is_none() && self.sprt.is_none() && self.keep_all_games;
        ensure(!self.is_self_play || is_plain_match, "self-play is a match that keeps all its games, without an SPRT")?;
        let names = self.parameters().iter().map(|parameter| (&parameter.name, parameter.integer));
        ensure(
            names.eq(self.rules.tuned.iter().map(|tuned| (&tuned.name, tuned.integer))),
            "the rules and the optimiser name different parameters",
        )?;
        if let Some(config) = self.tuner_config() {
            config.validate().map_err(|error| SpecError::new(error.to_string()))?;
        }
        self.tuning.as_ref().map_or(Ok(()), validate_tuning)?;
        self.book.as_ref().map_or(Ok(()), |book| self.validate_book(book))
    }

    fn validate_book(&self, book: &Book) -> Result<(), SpecError> {
        let needs_fresh = self.tuning.as_ref().is_none_or(|tuning| tuning.verify_games + tuning.progress_pairs > 0);
        let most_reserved = book.positions.saturating_sub(u64::from(self.tuning.is_some()));
        ensure(
            book.positions > 0 && (u64::from(needs_fresh)..=most_reserved).contains(&book.reserved),
            "the book is too small to keep any opening for verification; use a larger one, or --verify 0",
        )
    }
}

fn validate_tuning(tuning: &Tuning) -> Result<(), SpecError> {
    let count = tuning.parameters.len();
    ensure(count <= MAX_PARAMETERS, format!("{count} parameters are more than the limit of {MAX_PARAMETERS}"))?;
    let most = MAX_WINDOW.min(MAX_VALUES_IN_FLIGHT / count as u64);
    ensure(tuning.window <= most, format!("with {count} parameters, the window can be at most {most} pairs"))?;
    ensure(tuning.progress_pairs <= most, "the progress matches are too large")?;
    ensure(tuning.verify_games <= MAX_GAMES, format!("verify can be at most {MAX_GAMES} games"))
}

fn ensure(holds: bool, otherwise: impl Into<String>) -> Result<(), SpecError> {
    if holds { Ok(()) } else { Err(SpecError::new(otherwise)) }
}

pub(crate) fn check_name(name: &str) -> Result<(), SpecError> {
    opposition_proto::check_name(name).map_err(|error| SpecError::new(error.to_string()))
}

fn check_one_line(text: &str) -> Result<(), SpecError> {
    opposition_proto::check_one_line(text).map_err(|error| SpecError::new(error.to_string()))
}

/// The nearest value that an engine may be given.
pub(crate) fn playable(parameter: &Parameter, value: f64) -> f64 {
    // Adding zero turns -0 into 0.
    if parameter.integer { value.round().clamp(parameter.min, parameter.max) + 0.0 } else { value }
}
