//! A run as it is sent to the coordinator and stored there. These types are a format: no field is renamed or removed.

use opposition_optimiser::stats::Sprt;
use opposition_optimiser::{Config, Method, Parameter, Scale};
use opposition_play::git::without_credentials;
use opposition_proto::player::Engine;
use opposition_proto::{Artefact, Core, Limit, Player, Rules, Terms, Uci, uci};
use serde::{Deserialize, Serialize};

use crate::SpecError;
use crate::project::Fork;
use crate::resolve::fresh_seed;

pub const MAX_PARAMETERS: usize = 10_000;
pub const MAX_GAMES: u64 = 1_000_000_000;

pub(crate) const FORMAT: u32 = 1;
const ADDITIONS_FORMAT: u32 = 2;

/// A run with every default filled in and every file replaced by its hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub(crate) format: u32,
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
    #[serde(default, skip_serializing_if = "Additions::is_empty")]
    pub(crate) additions: Additions,
    #[serde(default, skip_serializing_if = "Provenance::is_empty")]
    pub(crate) provenance: Provenance,
}

/// Where a run came from. No game depends on it, so a build may skip what it does not know of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Provenance {
    /// Paths on the machine that submitted the run.
    pub book: Option<String>,
    pub networks: [Option<String>; 2],
    /// The first line of each player's commit message.
    pub subjects: [Option<String>; 2],
    /// The name of a project's stage.
    pub stage: Option<String>,
    pub book_part: Option<BookPart>,
    /// The words of `verify_at`.
    pub verify_at: Vec<String>,
    /// A tune that continues another plays with a seed that is made from this one.
    pub given_seed: Option<u64>,
    /// Nobody chose the seed, so the run is meant to be new evidence.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unseeded: bool,
    /// In a test whose base is the branch's fork point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fork: Option<Fork>,
    /// The run that this one repeats on other openings.
    pub rerun_of: Option<u64>,
    /// How the games of a self-play run are written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_format: Option<DataFormat>,
}

/// The kind of file that `data generate` writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DataFormat {
    /// Quiet positions, for `train eval`
    #[default]
    Records,
    /// Whole games, for bullet and other trainers
    Viriformat,
}

impl Provenance {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// One of several parts of a book that share no opening: its number from 1, and how many there are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BookPart(pub u64, pub u64);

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

/// What the first release did not know. Its programs skip this part, and can still read the rest.
///
/// An unknown key is refused, since to play the run without it would give other games than were asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Additions {
    format: u32,
    /// Without its rules, which are the spec's.
    pub terms: Terms,
    /// Present in a tune for a target limit. The first is the target.
    pub rungs: Vec<Rung>,
    pub further_verifications: Vec<StoredVerification>,
    /// The book's openings that earlier runs have had and that no fresh game gets, one FEN a line.
    pub tuned_on_before: Option<Artefact>,
    /// Whether a tune has the second revision of its optimiser.
    pub is_revised: bool,
    /// For each parameter; empty if all are linear.
    pub scales: Vec<Scale>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rung {
    pub limit: Limit,
    /// How many of its games cost as much as one at the target.
    pub ratio: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoredVerification {
    pub limit: Limit,
    pub games: u64,
    /// Of one of its games, in games at the run's own limit.
    pub cost: f64,
}

impl Default for Additions {
    fn default() -> Self {
        Self {
            format: ADDITIONS_FORMAT,
            terms: Terms::default(),
            rungs: Vec::new(),
            further_verifications: Vec::new(),
            tuned_on_before: None,
            is_revised: false,
            scales: Vec::new(),
        }
    }
}

impl Additions {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Spec {
    /// Reads the JSON and checks its format, but not its content.
    pub(crate) fn read_json(text: &str) -> Result<Self, SpecError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
            additions: Option<Box<Header>>,
        }
        let unreadable = |error| SpecError::new(format!("the spec cannot be read: {error}"));
        let header: Header = serde_json::from_str(text).map_err(unreadable)?;
        if header.format != FORMAT {
            return Err(SpecError::new(format!(
                "the spec has format {} and this build reads format {FORMAT}; upgrade opposition",
                header.format
            )));
        }
        if header.additions.is_some_and(|additions| additions.format > ADDITIONS_FORMAT) {
            return Err(SpecError::new("the spec has additions of a newer format; upgrade opposition"));
        }
        let mut spec: Self = serde_json::from_str(text).map_err(unreadable)?;
        spec.remove_credentials();
        Ok(spec)
    }

    /// A spec may come from any client, and every reader can see it.
    pub(crate) fn remove_credentials(&mut self) {
        for player in self.rules.first.iter_mut().chain(&mut self.rules.second) {
            if let Some(Engine::Uci(Uci { source: Some(uci::Source::Git(git)), .. })) = &mut player.engine {
                git.url = without_credentials(&git.url);
            }
        }
    }

    pub(crate) fn draw_seed(&mut self) {
        self.seed = fresh_seed();
        self.provenance.is_unseeded = true;
    }

    /// Whether its own limit is timed, and scaled by the built-in engine's speed since no player states one.
    pub(crate) fn has_clocks_without_nps(&self) -> bool {
        let terms = &self.additions.terms;
        let is_timed = self.players().filter_map(|player| player.limit).any(|limit| limit.is_timed());
        is_timed && terms.first.iter().chain(&terms.second).all(|player| player.nps == 0)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a spec is plain data")
    }

    /// Whether a coordinator of the first release would overlook a part of it.
    pub fn has_additions(&self) -> bool {
        let has_own_rates = self.sprt.is_some_and(|sprt| Sprt::new(sprt.elo0(), sprt.elo1(), sprt.model()) != Ok(sprt));
        let is_viriformat = self.provenance.data_format == Some(DataFormat::Viriformat);
        !self.additions.is_empty() || has_own_rates || is_viriformat || self.provenance.rerun_of.is_some()
    }

    pub fn parameters(&self) -> &[Parameter] {
        self.tuning.as_ref().map_or(&[], |tuning| &tuning.parameters)
    }

    pub fn players(&self) -> impl Iterator<Item = &Player> {
        self.rules.first.iter().chain(&self.rules.second)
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
}
