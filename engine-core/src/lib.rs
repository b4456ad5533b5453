//! Chess rules, notation, search and evaluation.
//!
//! A [`Board`] is a position and a [`Game`] adds its history. A [`Searcher`] is a player, made of [`Params`] and an
//! [`Evaluator`]. Nothing is global, so players with different parameters can meet in one process.

pub mod bench;
pub mod book;
mod cpu;
mod eval;
pub mod moe;
mod notation;
pub mod openings;
mod params;
pub mod pgn;
pub mod policy;
mod random;
pub mod record;
mod rules;
mod score;
mod search;
pub mod syzygy;
pub mod text;
pub mod uci;

pub use cpu::with_widest_vectors;
pub use eval::Evaluator;
pub use notation::FenError;
pub use params::{ParamError, Params, Preset, PresetParameter, RETIRED_PARAMETERS, Tunable, UnknownPreset};
pub use rules::{Bitboard, Board, Colour, Ending, Game, Move, MoveList, Piece, Square, attacks, perft};
pub use score::Score;
pub use search::{Clock, Limits, SearchResult, Searcher};
pub use syzygy::Tablebases;
