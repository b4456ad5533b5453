//! A scored position in 32 bytes, for training the evaluator.
//!
//! ```
//! use opposition_core::{Board, record::Record};
//!
//! let record = Record { board: Board::start(), score: 25, outcome: None };
//! assert_eq!(Record::from_bytes(&record.to_bytes()), Some(record));
//! assert!(record.to_string().ends_with("w KQkq - 0 1 | 25"));
//! ```

use std::fmt;

use crate::{Bitboard, Board, Colour, Move, MoveList, Piece, Square, notation::check_pieces, rules::TEXTBOOK_VALUES};

/// The size of a stored record.
pub const BYTES: usize = 32;

/// Stands in for the piece of a rook that may castle.
const CASTLING_ROOK: u8 = 6;
const BLACK: u8 = 8;
const NO_SQUARE: u8 = 64;

/// How the game went on to end, for the side to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Loss,
    Draw,
    Win,
}

impl Outcome {
    /// Reads a PGN result from the side of `mover`.
    pub fn of(result: &str, mover: Colour) -> Option<Outcome> {
        match (result, mover) {
            ("1/2-1/2", _) => Some(Outcome::Draw),
            ("1-0", Colour::White) | ("0-1", Colour::Black) => Some(Outcome::Win),
            ("0-1", Colour::White) | ("1-0", Colour::Black) => Some(Outcome::Loss),
            _ => None,
        }
    }

    /// 0, ½ or 1.
    pub fn points(self) -> f32 {
        f32::from(self as u8) / 2.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    pub board: Board,
    /// In centipawns, for the side to move.
    pub score: i16,
    /// `None` if no game went through the position.
    pub outcome: Option<Outcome>,
}

impl Record {
    /// Little-endian: the occupied squares (8 bytes), four bits for each of them (16), the score (2), both move
    /// counters (2 each), the en-passant square (1), and the mover with the outcome (1).
    pub fn to_bytes(&self) -> [u8; BYTES] {
        let board = &self.board;
        let mut pieces = 0u128;
        for (index, square) in board.occupied().into_iter().enumerate() {
            let piece = board.piece_on(square).expect("the square is occupied") as u8;
            let kind = if board.castling_rooks().contains(square) { CASTLING_ROOK } else { piece };
            let colour = if board.by_colour(Colour::Black).contains(square) { BLACK } else { 0 };
            pieces |= u128::from(kind | colour) << (4 * index);
        }
        let mut bytes = [0; BYTES];
        bytes[..8].copy_from_slice(&board.occupied().0.to_le_bytes());
        bytes[8..24].copy_from_slice(&pieces.to_le_bytes());
        bytes[24..26].copy_from_slice(&self.score.to_le_bytes());
        bytes[26..28].copy_from_slice(&board.halfmove_clock().to_le_bytes());
        bytes[28..30].copy_from_slice(&board.fullmove_number().to_le_bytes());
        bytes[30] = board.en_passant().map_or(NO_SQUARE, |square| square.index() as u8);
        bytes[31] = board.side_to_move() as u8 | self.outcome.map_or(0, |outcome| outcome as u8 + 1) << 1;
        bytes
    }

    /// `None` if the bytes are not those of a legal position.
    pub fn from_bytes(bytes: &[u8; BYTES]) -> Option<Record> {
        let number = |at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        let occupied = Bitboard(u64::from_le_bytes(bytes[..8].try_into().ok()?));
        let mut pieces = u128::from_le_bytes(bytes[8..24].try_into().ok()?);
        let side = Colour::ALL[usize::from(bytes[31] & 1)];
        let outcomes = [None, Some(Outcome::Loss), Some(Outcome::Draw), Some(Outcome::Win)];
        let outcome = *outcomes.get(usize::from(bytes[31] >> 1))?;

        let mut board = Board::empty(side, number(26), number(28));
        for square in occupied {
            let code = pieces as u8 & 15;
            pieces >>= 4;
            let colour = if code & BLACK == 0 { Colour::White } else { Colour::Black };
            if code & !BLACK == CASTLING_ROOK {
                board.toggle(colour, Piece::Rook, square);
                board.toggle_castling(square);
            } else {
                board.toggle(colour, *Piece::ALL.get(usize::from(code & !BLACK))?, square);
            }
        }
        if !is_possible(&board) {
            return None;
        }
        board.find_checks_and_pins();
        if bytes[30] != NO_SQUARE {
            // Rare enough to leave to the FEN reader, which knows all that makes the square valid.
            let square = (bytes[30] < NO_SQUARE).then(|| Square::from_index(bytes[30].into()))?;
            let mut fields: Vec<String> = board.fen().split(' ').map(str::to_owned).collect();
            fields[3] = square.to_string();
            board = Board::from_fen(&fields.join(" ")).ok()?;
        }
        Some(Record { board, score: number(24) as i16, outcome })
    }
}

fn is_possible(board: &Board) -> bool {
    let could_castle = |colour| {
        let home = Bitboard::relative_rank(colour, 0);
        let (king, rooks) = (board.pieces(colour, Piece::King), board.castling_rooks() & board.by_colour(colour));
        rooks.is_empty() || (((rooks | king) & !home).is_empty() && are_on_different_wings(rooks, king))
    };
    check_pieces(board).is_ok() && Colour::ALL.into_iter().all(could_castle) && board.fullmove_number() > 0
}

fn are_on_different_wings(rooks: Bitboard, king: Bitboard) -> bool {
    let queenside = Bitboard(king.0 - 1);
    !(rooks & queenside).several() && !(rooks & !queenside).several()
}

/// `FEN | score | result`, both from White's side, as other trainers read it. An unknown result is left out.
impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_white = self.board.side_to_move() == Colour::White;
        let score = i32::from(self.score);
        write!(f, "{} | {}", self.board.fen(), if is_white { score } else { -score })?;
        let Some(points) = self.outcome.map(Outcome::points) else { return Ok(()) };
        write!(f, " | {:.1}", if is_white { points } else { 1.0 - points })
    }
}

/// The capture or promotion that takes most among those that win material. A position with one is not quiet.
pub fn winning_capture(board: &Board) -> Option<Move> {
    let mut moves = MoveList::new();
    board.add_noisy_moves(&mut moves);
    let winning = moves.into_iter().filter(|&mv| board.exchange_wins(mv, 1, &TEXTBOOK_VALUES));
    winning.max_by_key(|&mv| board.immediate_gain(mv, &TEXTBOOK_VALUES))
}
