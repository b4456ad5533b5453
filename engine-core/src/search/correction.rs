//! Correction history: how far searches have differed from the static evaluation in similar positions.

use super::history::{Arrival, HISTORY_LIMIT, Precursors, nudge};
use crate::{Board, Colour, Params, Piece};

const SLOTS: usize = 4096;

/// By feature (the pawns, White's other pieces, Black's other pieces, the last two moves), its hash, and the side
/// to move.
pub(crate) struct Corrections([[[i16; 2]; SLOTS]; 4]);

impl Corrections {
    pub(crate) fn new() -> Corrections {
        Corrections([[[0; 2]; SLOTS]; 4])
    }

    pub(crate) fn clear(&mut self) {
        self.0.as_flattened_mut().as_flattened_mut().fill(0);
    }

    /// The centipawns to add to the evaluation.
    #[inline]
    pub(crate) fn get(&self, board: &Board, precursors: Precursors, params: &Params) -> i32 {
        let slots = slots(board, precursors);
        let entry = |feature: usize| i32::from(self.0[feature][slots[feature]][board.side_to_move().index()]);
        let for_board = params.correction_pawns() * entry(0) + params.correction_pieces() * (entry(1) + entry(2));
        (for_board + params.correction_moves() * entry(3)) / HISTORY_LIMIT
    }

    /// Notes that a search of this depth scored `error` more than the corrected evaluation.
    #[inline]
    pub(crate) fn learn(&mut self, board: &Board, precursors: Precursors, error: i32, depth: i32, params: &Params) {
        let bonus = (error * depth * params.correction_rate() / 16).clamp(-HISTORY_LIMIT / 4, HISTORY_LIMIT / 4);
        for (table, slot) in self.0.iter_mut().zip(slots(board, precursors)) {
            nudge(&mut table[slot][board.side_to_move().index()], bonus);
        }
    }
}

#[inline]
fn slots(board: &Board, precursors: Precursors) -> [usize; 4] {
    /// Odd, and about `SLOTS` over the golden ratio, so that pairs of moves spread evenly.
    const STRIDE: usize = 2531;
    let [last, before_last] = precursors.map(|arrival| arrival.map_or(0, Arrival::index));
    let moves = STRIDE * before_last + last;
    let pawns = board.by_piece(Piece::Pawn);
    let pieces =
        |colour| (board.by_colour(colour) & !pawns).hash_with(board.by_colour(colour) & board.orthogonal_sliders());
    [pawns.hash_with(pawns & board.by_colour(Colour::White)), pieces(Colour::White), pieces(Colour::Black), moves]
        .map(|hash| hash % SLOTS)
}
