//! The `position` and `go` commands.

use std::fmt;
use std::time::Duration;

use opposition_core::{Board, Colour, Game};

use crate::budget::{Budget, Clock};

/// The `position` command of a game so far, which grows by a move at a time.
pub(crate) struct PositionCommand {
    /// Empty until it is first needed, which between built-in players is never.
    text: String,
    board: Board,
    plies: usize,
    chess960: bool,
}

impl PositionCommand {
    pub(crate) fn new(opening: &Board, chess960: bool) -> Self {
        Self { text: String::new(), board: *opening, plies: 0, chess960 }
    }

    pub(crate) fn catch_up(&mut self, game: &Game) -> &str {
        if self.text.is_empty() {
            self.text = position_of(&self.board, self.chess960);
        }
        for &played in &game.moves()[self.plies..] {
            self.text.push_str(if self.plies == 0 { " moves " } else { " " });
            self.text.push_str(&self.board.uci(played, self.chess960));
            self.board = self.board.play(played);
            self.plies += 1;
        }
        &self.text
    }
}

/// The `position` command for a board without a past.
fn position_of(board: &Board, chess960: bool) -> String {
    let fen = if chess960 { fen_with_rook_files(board) } else { board.fen() };
    format!("position fen {fen}")
}

/// A FEN with castling rights such as `GBhb`. Some engines take `KQkq` for rooks on the a and h files.
fn fen_with_rook_files(board: &Board) -> String {
    let mut rights = String::new();
    for (colour, a_file) in [(Colour::White, b'A'), (Colour::Black, b'a')] {
        let rooks: Vec<_> = (board.castling_rooks() & board.by_colour(colour)).into_iter().collect();
        rights.extend(rooks.iter().rev().map(|rook| char::from(a_file + rook.file())));
    }
    let fen = board.fen();
    let mut fields: Vec<_> = fen.split(' ').collect();
    if !rights.is_empty() {
        fields[2] = &rights;
    }
    fields.join(" ")
}

/// The `go` command.
pub(crate) struct Go<'a> {
    pub own: &'a Budget,
    pub opponent: &'a Budget,
    pub mover: Colour,
}

impl fmt::Display for Go<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // To many engines, no time means no limit.
        let milliseconds = |time: Duration| time.as_millis().max(1);
        f.write_str("go")?;
        if let Some(nodes) = self.own.nodes {
            write!(f, " nodes {nodes}")?;
        }
        if let Some(depth) = self.own.depth {
            write!(f, " depth {depth}")?;
        }
        if let Some(time) = self.own.move_time {
            write!(f, " movetime {}", milliseconds(time))?;
        }
        let Some(own) = self.own.clock else { return Ok(()) };
        let opponent = self.opponent.clock.unwrap_or(own);
        let [white, black]: [Clock; 2] = if self.mover == Colour::White { [own, opponent] } else { [opponent, own] };
        write!(f, " wtime {} btime {}", milliseconds(white.remaining), milliseconds(black.remaining))?;
        if !(white.increment + black.increment).is_zero() {
            write!(f, " winc {} binc {}", white.increment.as_millis(), black.increment.as_millis())?;
        }
        if let Some(moves) = own.moves_to_go {
            write!(f, " movestogo {moves}")?;
        }
        Ok(())
    }
}
