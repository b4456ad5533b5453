//! A run's book, from a file or from its engine.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use opposition_core::Board;
use opposition_model::{Artefact, BookPart};
use opposition_play::uci::CHESS960_OPTION;

use super::player::Prepared;
use crate::error::ensure;
use crate::{Draft, SpecError};

/// A book as it is stored.
#[derive(Clone)]
pub(crate) struct BookText {
    /// One FEN a line, all different.
    pub text: String,
    /// Where its first opening of Chess960 is, if it has one.
    pub chess960_source: Option<String>,
    pub positions: u64,
    artefact: Artefact,
}

pub(super) type BookSource = (PathBuf, Option<BookPart>);

/// As many as a book may hold.
const MOST_GENERATED_OPENINGS: u64 = 5_000_000;

impl BookText {
    /// The book that the draft names, if it does.
    pub(crate) fn of_file(draft: &Draft, warnings: &mut Vec<String>) -> Result<Option<Self>, SpecError> {
        Self::source(draft).map(|(path, part)| Self::read(&path, part, warnings)).transpose()
    }

    /// All that [`Self::of_file`] takes from the draft.
    pub(super) fn source(draft: &Draft) -> Option<BookSource> {
        // A stored run's part is one of its own book.
        Some((draft.book.clone()?, draft.sources.book_part.filter(|_| draft.sources.stored.is_none())))
    }

    /// The book that the engine of `side` makes, if it is asked to. It may start from the openings of `starts`.
    pub(super) fn of_engine(
        draft: &Draft,
        side: &Prepared,
        starts: Option<&Self>,
        positions: u64,
        seed: u64,
    ) -> Result<Option<Self>, SpecError> {
        let Some(extra) = draft.genfens() else { return Ok(None) };
        ensure(
            positions <= MOST_GENERATED_OPENINGS,
            format!(
                "`genfens` serves at most {} games; play several runs, each with its own seed",
                2 * MOST_GENERATED_OPENINGS
            ),
        )?;
        let lacking =
            || SpecError::new("`genfens` needs a UCI engine that runs on this machine; name one with --player");
        let launch = side.launch.as_ref().ok_or_else(lacking)?;
        let starts = starts.map(|book| book.text.as_str());
        let openings = opposition_play::generate_openings(launch, positions as usize, seed, starts, extra)
            .map_err(SpecError::from_other)?;
        let text = openings.iter().map(|board| board.fen() + "\n").collect();
        let chess960_source = openings.iter().any(Board::is_chess960).then(|| "the answer to `genfens`".to_owned());
        Ok(Some(Self::new(text, chess960_source, positions)))
    }

    fn read(path: &Path, part: Option<BookPart>, warnings: &mut Vec<String>) -> Result<Self, SpecError> {
        let book = opposition_core::book::Book::read(path).map_err(SpecError::from_other)?;
        let name = path.display();
        let mut seen = HashSet::new();
        let mut text = String::new();
        // A position's own key decides its part, so parts of two books that overlap share no opening either.
        let is_in_part = |key: u64| part.is_none_or(|BookPart(number, parts)| key % parts == number - 1);
        for board in book.openings.iter().filter(|board| seen.insert(board.key()) && is_in_part(board.key())) {
            text.push_str(&board.fen());
            text.push('\n');
        }
        if seen.len() < book.openings.len() {
            warnings.push(format!("{name}: {} repeated openings are left out", book.openings.len() - seen.len()));
        }
        if let Some(line) = book.first_chess960_line {
            warnings.push(format!(
                "{name}:{line}: these castling rights are possible only in Chess960, so the whole run is played as \
                 Chess960; if that is not meant, correct or remove the line"
            ));
        }
        let positions = text.lines().count() as u64;
        ensure(
            positions > 0,
            format!("{name} has too few openings for each stage to have its own; use a larger book"),
        )?;
        Ok(Self::new(text, book.first_chess960_line.map(|line| format!("{name}:{line}")), positions))
    }

    fn new(text: String, chess960_source: Option<String>, positions: u64) -> Self {
        Self { artefact: Artefact::of(text.as_bytes()), text, chess960_source, positions }
    }

    pub(super) fn require_playable_by(&self, sides: &[Prepared]) -> Result<(), SpecError> {
        let lacking = sides.iter().find(|side| side.player.uci().is_some() && side.options.lacks(CHESS960_OPTION));
        let Some((source, side)) = self.chess960_source.as_ref().zip(lacking) else { return Ok(()) };
        Err(SpecError::new(format!(
            "{source}: these castling rights are possible only in Chess960, and {} has no option {CHESS960_OPTION}; \
             remove such openings, or use another book",
            side.player.name
        )))
    }

    pub(crate) fn artefact(&self) -> Artefact {
        self.artefact.clone()
    }
}
