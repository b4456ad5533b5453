//! Positions and moves as text.

mod coordinate;
pub(crate) mod epd;
mod fen;
mod san;

pub use fen::FenError;
pub(crate) use fen::check_pieces;
