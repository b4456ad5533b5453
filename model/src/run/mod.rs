//! A run: who plays, by which rules, from which openings and to what end. It is sent and stored as JSON.

mod book;
mod check;
mod continuing;
mod describe;
mod evidence;
mod kind;
mod matchups;
mod memory;
mod origin;
mod parts;
mod playable;
mod pooling;
#[cfg(test)]
mod tests;
mod tunables;
mod tune;

pub use book::{Book, Openings};
pub use check::{MAX_GAMES, MAX_PARAMETERS, RunError};
pub use kind::{DataFormat, FreshMatch, Kind, KindName, Match, SelfPlay};
pub use memory::{DrawnMemory, Memory};
pub use origin::{BookPart, Fork, Origin, PartInfo};
pub use parts::{Change, MAX_PARTS, POOL_NUMBERING, Parts, run_or_pool};
pub use playable::{OPTIMISER_VERSION, Unplayable};
pub use pooling::{Candidate, Pooling};
use serde::{Deserialize, Serialize};
pub use tunables::{Tunable, Tunables, playable};
pub use tune::{FurtherVerification, PROGRESS_MATCHES, Rung, Search, Tune};

use crate::{Artefact, Limit, Player, Rules};

/// A run with every default filled in and every file replaced by its hash.
///
/// Whatever makes or changes one ends with [`Run::checked`], and all other code takes that for granted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
// To play a run without a setting that this build does not know would give other games than were asked for.
#[serde(deny_unknown_fields)]
pub struct Run {
    /// Always [`Run::FORMAT`].
    pub format: u32,
    pub name: String,
    pub seed: u64,
    pub priority: i32,
    /// The first budget: a tune's tuning games, or the most games of any other run.
    pub games: u64,
    /// In a tune, the same player twice.
    pub players: [Player; 2],
    /// Of every player that has none of its own.
    pub limit: Limit,
    pub rules: Rules,
    /// The version of the [arbiter](crate::ARBITER) that the run began with.
    pub arbiter_version: u32,
    pub openings: Openings,
    /// Without a clock, every play of a pair gives the same moves, so one worker can check another.
    pub deterministic: bool,
    /// Keep the moves of every game rather than of a sample.
    pub keep_all_games: bool,
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pooling: Option<Pooling>,
    pub origin: Origin,
}

impl Run {
    pub const FORMAT: u32 = 2;

    /// Reads and checks a run.
    pub fn from_json(text: &str) -> Result<Self, RunError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let unreadable = |error| RunError::new(format!("the run cannot be read: {error}"));
        let header: Header = serde_json::from_str(text).map_err(unreadable)?;
        check::check_format(header.format)?;
        serde_json::from_str::<Self>(text).map_err(unreadable)?.checked()
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a run is plain data")
    }

    pub fn tune(&self) -> Option<&Tune> {
        match &self.kind {
            Kind::Tune(tune) => Some(tune),
            Kind::Match(_) | Kind::SelfPlay(_) | Kind::Parts(_) => None,
        }
    }

    pub fn parts(&self) -> Option<&Parts> {
        match &self.kind {
            Kind::Parts(parts) => Some(parts),
            Kind::Match(_) | Kind::SelfPlay(_) | Kind::Tune(_) => None,
        }
    }

    /// Empty unless the run is a tune.
    pub fn parameters(&self) -> &[Tunable] {
        self.tune().map_or(&[], |tune| &tune.parameters)
    }

    /// `games` rounded up to whole pairs, generations and cycles.
    pub fn round_games(&self, games: u64) -> u64 {
        let cycle = self.parts().map_or(1, |parts| parts.matchups() as u64);
        games.next_multiple_of(2 * self.tune().map_or(cycle, |tune| tune.method.step()))
    }

    /// The files that must be uploaded before the run is submitted.
    pub fn artefacts(&self) -> impl Iterator<Item = &Artefact> {
        let of_book = self.book().into_iter().flat_map(|book| std::iter::once(&book.file).chain(&book.avoided));
        of_book.chain(self.players.iter().flat_map(Player::artefacts))
    }
}
