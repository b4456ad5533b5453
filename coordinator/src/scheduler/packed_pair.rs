//! A pair as the queue stores it. A wide window holds tens of thousands, and packed they take a quarter of the memory.

use std::sync::Arc;

use opposition_core::Board;
use opposition_model::{Opening, Pair};
use opposition_proto::stored::pair_bytes;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PackedPair {
    pub number: u64,
    pub keep_moves: bool,
    opening: Opening,
    /// All of it but its matchup, as it is stored and as workers get it.
    encoded: Arc<[u8]>,
}

impl PackedPair {
    pub(crate) fn new(pair: Pair) -> Self {
        let encoded = pair_bytes(&pair).into();
        Self { number: pair.number, keep_moves: pair.keep_moves, opening: pair.opening, encoded }
    }

    pub(crate) fn encoded(&self) -> &[u8] {
        &self.encoded
    }

    /// Whether a worker may report `fen` as this pair's opening. To generate it here would take a search.
    pub(crate) fn may_start_from(&self, fen: &str) -> bool {
        match &self.opening {
            Opening::Fen(asked) => asked == fen,
            Opening::Generated { .. } => Board::from_fen(fen).is_ok(),
        }
    }
}
