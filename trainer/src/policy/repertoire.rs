//! The lessons in a PGN repertoire.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;

use opposition_core::{Board, Colour, Move};

use super::{Error, games};

/// The most positions in a repertoire.
pub const MAX_LESSONS: usize = 2_000;

/// Positions, each with the move to play there.
pub struct Repertoire {
    pub lessons: Vec<(Board, Move)>,
    /// The moves that were left out because an earlier line plays another in the same position.
    pub conflicts: usize,
}

impl Repertoire {
    /// Takes the moves of one side, or of both, from the main line and then the variations of every game.
    pub fn read(path: &Path, side: Option<Colour>) -> Result<Repertoire, Error> {
        let mut repertoire = Repertoire { lessons: Vec::new(), conflicts: 0 };
        let mut chosen = HashMap::new();
        let reading = games::read_with(&[path.into()], true, |record| {
            let moves = record.positions().chain(record.variations.iter().copied());
            for (board, mv) in moves.filter(|(board, _)| side.is_none_or(|s| s == board.side_to_move())) {
                let first = *chosen.entry(board.key()).or_insert_with(|| {
                    repertoire.lessons.push((board, mv));
                    mv
                });
                repertoire.conflicts += usize::from(first != mv);
            }
            if repertoire.lessons.len() > MAX_LESSONS {
                let place = format!("{}:{}", path.display(), record.line);
                return Err(Error::Input(format!(
                    "{place}: over {MAX_LESSONS} positions; learn so many with `train policy`"
                )));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        match reading.problems.into_iter().next() {
            Some(problem) => Err(Error::Input(problem)),
            None if repertoire.lessons.is_empty() => {
                Err(Error::Input(format!("{}:1: there are no moves to teach; give PGN games", path.display())))
            }
            None => Ok(repertoire),
        }
    }
}
