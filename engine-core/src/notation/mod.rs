//! Positions and moves as text.

mod coordinate;
mod fen;
mod san;

pub use fen::FenError;
pub(crate) use fen::check_pieces;
