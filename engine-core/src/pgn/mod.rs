//! Games in Portable Game Notation.
//!
//! ```
//! use opposition_core::pgn;
//!
//! let text = "[White \"Fool\"]\n\n1. f3 e5 2. g4 {alas} (2. e4) Qh4# 0-1";
//! let record = pgn::Reader::new(text.as_bytes()).next().unwrap().unwrap();
//! assert_eq!(record.tag("White"), Some("Fool"));
//! assert_eq!(record.positions().count(), 4);
//! ```

mod lexer;
mod reader;
mod writer;

use std::io;

pub use reader::Reader;
pub use writer::write;

use crate::{Board, FenError, Game, Move};

/// The longest line.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// The deepest nesting of variations.
pub const MAX_NESTING: usize = 256;
/// The longest main line, which is more than the rules allow; also the most moves in a game's variations.
pub const MAX_PLIES: usize = 20_000;
/// The most tags in one game.
pub const MAX_TAGS: usize = 256;

/// One game as it was read: its tags and its main line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The line on which the game begins, counted from 1.
    pub line: u64,
    pub tags: Vec<(String, String)>,
    pub start: Board,
    /// Legal moves; `None` is a null move.
    pub moves: Vec<Option<Move>>,
    /// The moves of the variations, each with its position. Only [`Reader::with_variations`] fills it.
    pub variations: Vec<(Board, Move)>,
    /// The position after the last move.
    pub end: Board,
    /// `1-0`, `0-1`, `1/2-1/2` or `*`: from after the moves, or else from the `Result` tag.
    pub result: &'static str,
}

impl Record {
    /// The value of a tag, whatever the case of its name.
    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// Each position with the move that was played in it. Null moves are made but not listed.
    pub fn positions(&self) -> impl Iterator<Item = (Board, Move)> + '_ {
        let mut board = self.start;
        self.moves.iter().filter_map(move |&mv| {
            let before = board;
            board = mv.map_or_else(|| before.null_move(), |mv| Some(before.play(mv)))?;
            Some((before, mv?))
        })
    }

    /// The game, unless it has a null move.
    pub fn game(&self) -> Option<Game> {
        let mut game = Game::new(self.start);
        for &mv in &self.moves {
            game.play(mv?);
        }
        Some(game)
    }
}

/// A game that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct Error {
    pub line: u64,
    pub problem: Problem,
}

/// What is wrong with a game, and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// The only problem after which nothing more is read.
    #[error("{0}; check that the file is whole")]
    Io(io::Error),
    #[error("`{text}` is not a legal, unambiguous move in {fen}; correct or remove it")]
    Move { text: String, fen: String },
    #[error("in the FEN tag, {0}")]
    Fen(FenError),
    #[error("the game has two different FEN tags; remove one, or put a blank line between two games")]
    SecondFen,
    #[error("`{0}` is not a tag; write [Name \"value\"]")]
    Tag(String),
    #[error("the variant `{0}` is neither chess nor Chess960; remove the game")]
    Variant(String),
    #[error("a comment is never closed; add `}}`")]
    OpenComment,
    #[error("the brackets of a variation do not match; add or remove one")]
    Brackets,
    #[error("the line is longer than {MAX_LINE_BYTES} bytes; break it up")]
    LineTooLong,
    #[error("variations are nested more than {MAX_NESTING} deep; remove some")]
    TooDeep,
    #[error("the game has more than {MAX_PLIES} plies or {MAX_TAGS} tags; shorten it")]
    TooLong,
}
