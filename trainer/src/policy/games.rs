//! Streams the positions of PGN files.

use std::ops::ControlFlow;
use std::path::PathBuf;

use opposition_core::pgn::{self, Problem, Record};
use opposition_core::{Board, Colour, Move, text};
use serde::{Deserialize, Serialize};

use super::Error;

/// How many broken games are described; the rest are only counted.
const DESCRIBED_PROBLEMS: usize = 10;

/// Whose moves to learn. Each condition applies to the player who makes the move.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    /// With either bound, unrated players are left out.
    pub min_rating: Option<u32>,
    pub max_rating: Option<u32>,
    /// Parts of names, in any case; one must match.
    pub players: Vec<String>,
    /// How the game ended for the player; one must match.
    pub results: Vec<PlayerResult>,
}

/// How a game ended for one player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PlayerResult {
    Win,
    Draw,
    Loss,
}

impl Filter {
    fn accepts(&self, record: &Record, colour: Colour) -> bool {
        let rating = record.tag(["WhiteElo", "BlackElo"][colour.index()]).and_then(|tag| tag.trim().parse().ok());
        let rating = rating.filter(|&rating: &u32| rating > 0);
        let name = record.tag(["White", "Black"][colour.index()]).unwrap_or_default();
        let outcome = match (record.result, colour) {
            ("1-0", Colour::White) | ("0-1", Colour::Black) => Some(PlayerResult::Win),
            ("1-0" | "0-1", _) => Some(PlayerResult::Loss),
            ("1/2-1/2", _) => Some(PlayerResult::Draw),
            _ => None,
        };
        let is_named = |part: &String| name.to_lowercase().contains(&part.to_lowercase());
        self.min_rating.is_none_or(|least| rating.is_some_and(|rating| rating >= least))
            && self.max_rating.is_none_or(|most| rating.is_some_and(|rating| rating <= most))
            && (self.players.is_empty() || self.players.iter().any(is_named))
            && (self.results.is_empty() || outcome.is_some_and(|outcome| self.results.contains(&outcome)))
    }

    /// The positions of a game whose movers pass, with their moves.
    pub(super) fn positions<'a>(&self, record: &'a Record) -> impl Iterator<Item = (Board, Move)> + use<'a> {
        let accepted = Colour::ALL.map(|colour| self.accepts(record, colour));
        record.positions().filter(move |(board, _)| accepted[board.side_to_move().index()])
    }
}

/// What reading some files came to.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Reading {
    /// The games that were read, with moves or without.
    pub games: u64,
    /// The broken games that were skipped.
    pub skipped: u64,
    /// File, line and fault of the first few.
    pub problems: Vec<String>,
}

/// Shows `visit` every sound game in order, until it has seen enough.
pub(super) fn read(
    files: &[PathBuf],
    visit: impl FnMut(&Record) -> Result<ControlFlow<()>, Error>,
) -> Result<Reading, Error> {
    read_with(files, false, visit)
}

pub(super) fn read_with(
    files: &[PathBuf],
    variations: bool,
    mut visit: impl FnMut(&Record) -> Result<ControlFlow<()>, Error>,
) -> Result<Reading, Error> {
    let mut reading = Reading::default();
    for path in files {
        let reader = pgn::Reader::new(text::open(path).map_err(|error| Error::Input(error.to_string()))?);
        for record in if variations { reader.with_variations() } else { reader } {
            match record {
                Ok(record) => {
                    reading.games += 1;
                    if visit(&record)?.is_break() {
                        return Ok(reading);
                    }
                }
                Err(error) => {
                    let problem = format!("{}:{}: {}", path.display(), error.line, error.problem);
                    if matches!(error.problem, Problem::Io(_)) {
                        return Err(Error::Input(problem));
                    }
                    reading.skipped += 1;
                    if reading.problems.len() < DESCRIBED_PROBLEMS {
                        reading.problems.push(problem);
                    }
                }
            }
        }
    }
    Ok(reading)
}
