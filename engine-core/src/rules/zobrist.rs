//! The random numbers whose exclusive or is a position's hash key.

use super::{Colour, Piece, Square};
use crate::random::SplitMix;

const CASTLING_ROW: usize = 12;
const EN_PASSANT_ROW: usize = 13;

static KEYS: [[u64; 64]; 14] = {
    let mut random = SplitMix(1);
    let mut keys = [[0; 64]; 14];
    let mut i = 0;
    while i < 14 * 64 {
        keys[i / 64][i % 64] = random.next();
        i += 1;
    }
    keys
};

pub(crate) const BLACK_TO_MOVE: u64 = SplitMix(0).next();

#[inline]
pub(crate) fn piece(colour: Colour, piece: Piece, square: Square) -> u64 {
    KEYS[colour.index() * 6 + piece.index()][square.index()]
}

#[inline]
pub(crate) fn castling(rook: Square) -> u64 {
    KEYS[CASTLING_ROW][rook.index()]
}

#[inline]
pub(crate) fn en_passant(square: Square) -> u64 {
    KEYS[EN_PASSANT_ROW][square.index()]
}
