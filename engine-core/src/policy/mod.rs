//! The move predictor: a network that plays what strong people play, without searching.
//!
//! ```
//! use opposition_core::{Board, policy::{Network, Predictor}};
//!
//! let board = Board::from_fen("rnbqkbnr/ppp1pppp/8/3P4/8/8/PPPP1PPP/RNBQKBNR b KQkq - 0 2").unwrap();
//! let best = Predictor::new(Network::built_in()).best(&board).unwrap();
//! assert_eq!(board.san(best), "Qxd5");
//! ```

mod file;
mod inputs;
mod network;
mod openings;
mod predictor;
mod survey;
mod teach;
mod vector;

pub use file::{FileError, MAX_FILE_BYTES};
pub use network::Network;
pub use openings::openings;
pub use predictor::{Prediction, Predictor, pick_like_a_person};
pub use teach::{Change, Correction, Neuron, Part, Teacher};

/// The inside of the network, for trainers.
pub mod layers {
    pub use super::{
        inputs::{Choice, Inputs, Origin, output_of, promotions},
        network::{
            Activity, HIDDEN, MIN_STEEPNESS, MOVE_HIDDEN, Narrow, OUTPUTS, WEIGHT_STEP, Wide, active_neurons, softmax,
        },
        predictor::highest,
        vector::Row,
    };
    pub use crate::with_widest_vectors;
}
