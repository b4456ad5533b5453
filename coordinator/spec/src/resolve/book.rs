//! Reads a run's book, and sets a part of it aside for fresh games.

use std::collections::HashSet;
use std::path::Path;

use opposition_core::Board;
use opposition_proto::Artefact;

use super::player::Prepared;
use crate::definition::PROGRESS_MATCHES;
use crate::error::ensure;
use crate::stored::BookPart;
use crate::{Book, Draft, Spec, SpecError};

/// A book as it is stored.
pub(super) struct BookText {
    /// One FEN a line, all different.
    pub text: String,
    pub is_chess960: bool,
    positions: u64,
}

/// As many as a book may hold.
const MOST_GENERATED_OPENINGS: u64 = 5_000_000;

impl Draft {
    /// The book that the engine of `side` makes, if it is asked to.
    pub(super) fn generated_book(&self, side: &Prepared, positions: u64) -> Result<Option<BookText>, SpecError> {
        let Some(extra) = &self.genfens else { return Ok(None) };
        ensure(self.book.is_none(), "the openings come from a book or from `genfens`; remove one")?;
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
        let openings = opposition_play::generate_openings(launch, positions as usize, self.seed.unwrap_or(1), extra)
            .map_err(SpecError::from_other)?;
        let text = openings.iter().map(|board| board.fen() + "\n").collect();
        Ok(Some(BookText { text, is_chess960: openings.iter().any(Board::is_chess960), positions }))
    }
}

impl BookText {
    pub fn read(path: &Path, part: Option<BookPart>, warnings: &mut Vec<String>) -> Result<Self, SpecError> {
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
        Ok(Self { text, is_chess960: book.first_chess960_line.is_some(), positions })
    }

    /// A tune's fresh games get at most half of the book, unless tuning needs less.
    ///
    /// Further verifications play the same fresh openings at another limit, so asking for one changes no tuning game.
    pub fn share_out(&self, spec: &Spec) -> Book {
        let reserved = spec.tuning.as_ref().map_or(self.positions, |tuning| {
            let cheapest_ratio = spec.additions.rungs.last().map_or(1, |rung| rung.ratio.into());
            let left_by_tuning = self.positions.saturating_sub(spec.games / 2 * cheapest_ratio);
            let own_pairs = tuning.verify_games / 2 + PROGRESS_MATCHES * tuning.progress_pairs;
            let further_pairs = spec.additions.further_verifications.iter().map(|further| further.games / 2);
            let wanted = if own_pairs > 0 { own_pairs } else { further_pairs.max().unwrap_or(0) };
            wanted.min(left_by_tuning.max(self.positions / 2))
        });
        Book { file: Artefact::of(self.text.as_bytes()), positions: self.positions, reserved }
    }
}
