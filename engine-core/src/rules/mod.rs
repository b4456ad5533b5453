//! The rules of chess and Chess960.

pub mod attacks;
mod bitboard;
mod board;
mod exchange;
mod game;
mod legality;
mod movegen;
mod moves;
mod perft;
mod piece;
mod square;
mod threats;
mod zobrist;

pub use bitboard::Bitboard;
pub use board::Board;
pub(crate) use exchange::{PieceValues, TEXTBOOK_VALUES};
pub use game::{Ending, Game};
pub(crate) use moves::MAX_MOVES;
pub use moves::{Move, MoveList};
pub use perft::perft;
pub use piece::{Colour, Piece};
pub use square::Square;
pub(crate) use threats::Threats;
