//! The mixture-of-experts evaluator.
//!
//! A 1×1 mixer turns each piece, with its distances to the kings and its pawn flags, into channels. A router reads
//! their sum and picks two of four experts. Each expert is a 3×3 convolution of the channels, and a head that also
//! reads a board-wide layer. All that is linear is folded into tables when a network loads, so a move costs additions.
//! A fifth head may read the board-wide layer alone: a glance, which spares the experts the positions that are clear.
//!
//! ```
//! use opposition_core::{Board, Params, moe::Network};
//!
//! let queen_up = Board::from_fen("rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -").unwrap();
//! let verdict = Network::built_in().unwrap().explain(&Params::default(), &queen_up);
//! assert!(verdict.score > 300);
//! assert_eq!(verdict.experts[0].weight + verdict.experts[1].weight, 1.0);
//! ```

mod accumulators;
mod bench;
mod evaluation;
mod file;
mod inputs;
mod network;
mod parts;
mod router;
mod settings;
mod shape;
mod simd;
mod tables;
#[cfg(test)]
mod tests;
mod wdl;
mod weights;

pub use bench::{EvalBench, bench};
pub(crate) use evaluation::Moe;
pub use evaluation::{Opinion, Verdict};
pub use network::{Network, NetworkError};
pub use parts::Ablation;
pub use router::Expert;
pub use simd::{Backend, BackendError};
pub use wdl::WdlModel;

/// What a trainer needs to know of the network. It changes with the version of the file format.
pub mod model {
    pub use super::inputs::{CODES, COUNTS, Inputs, Occupant, PLANES, planes_of};
    pub use super::shape::{CHANNELS, EXPERTS, GLANCE, MIXED, Shape, TAPS, Tensor, WIDTH};
    pub use super::tables::{CELLS, CodeTables, HEAD_LIMIT, POOLING, ROW, cell_of};
    pub use super::wdl::{FULL_MATERIAL, KNOTS};
    pub use super::weights::{CENTIPAWNS_PER_LOGIT, Weights};
}
