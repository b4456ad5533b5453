use std::fmt;

use super::{Board, Move};

/// How the rules end a game. Draws that a player may claim count as claimed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    /// The side to move has lost.
    Checkmate,
    Stalemate,
    /// The position has occurred three times.
    Repetition,
    FiftyMoves,
    InsufficientMaterial,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Ending::Checkmate => "checkmate",
            Ending::Stalemate => "stalemate",
            Ending::Repetition => "threefold repetition",
            Ending::FiftyMoves => "the fifty-move rule",
            Ending::InsufficientMaterial => "insufficient material",
        })
    }
}

/// A starting position and the moves played from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Game {
    start: Board,
    board: Board,
    moves: Vec<Move>,
    /// The keys of earlier positions since the last capture or pawn move, oldest first.
    repeatable: Vec<u64>,
}

impl Game {
    pub fn new(start: Board) -> Game {
        Game { start, board: start, moves: Vec::new(), repeatable: Vec::new() }
    }

    /// Plays a move, which must be legal in [`board`](Game::board).
    pub fn play(&mut self, mv: Move) {
        debug_assert!(self.board.is_legal(mv), "{mv:?} is illegal in {:?}", self.board);
        self.repeatable.push(self.board.key());
        self.moves.push(mv);
        self.board = self.board.play(mv);
        if self.board.halfmove_clock() == 0 {
            self.repeatable.clear();
        }
    }

    pub fn start(&self) -> &Board {
        &self.start
    }

    /// The current position.
    pub fn board(&self) -> &Board {
        &self.board
    }

    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    pub(crate) fn repeatable_keys(&self) -> &[u64] {
        &self.repeatable
    }

    /// How the game has ended, if it has. Checkmate outranks the fifty-move rule.
    pub fn ending(&self) -> Option<Ending> {
        let board = &self.board;
        if board.count_legal_moves() == 0 {
            Some(if board.in_check() { Ending::Checkmate } else { Ending::Stalemate })
        } else if board.has_insufficient_material() {
            Some(Ending::InsufficientMaterial)
        } else if board.halfmove_clock() >= 100 {
            Some(Ending::FiftyMoves)
        } else if self.repeatable.iter().filter(|&&key| key == board.key()).count() >= 2 {
            Some(Ending::Repetition)
        } else {
            None
        }
    }
}
