//! The terms that depend on the pawns alone, and a cache of them.

use super::{tapered::Tapered, weights::Weights};
use crate::{Bitboard, Board, Colour, Piece, attacks};

/// The default is the right entry for a board without pawns, so an empty slot needs no mark.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct PawnStructure {
    /// The whole key, so that two structures are never confused.
    pawns: [Bitboard; 2],
    /// The passed pawns of both sides.
    pub passed: Bitboard,
    /// Material, placement and structure, for White.
    pub score: Tapered,
}

pub(crate) struct PawnCache(Box<[PawnStructure]>);

impl PawnCache {
    pub(crate) fn new(hash_kib: usize) -> PawnCache {
        let entries = hash_kib.clamp(256, 2048).next_power_of_two() * 2;
        PawnCache(vec![PawnStructure::default(); entries].into())
    }

    pub(crate) fn clear(&mut self) {
        self.0.fill(PawnStructure::default());
    }

    #[inline(always)]
    pub(crate) fn get(&mut self, board: &Board, weights: &Weights) -> &PawnStructure {
        let pawns = Colour::ALL.map(|colour| board.pieces(colour, Piece::Pawn));
        let slot = &mut self.0[pawns[0].hash_with(pawns[1]) & (self.0.len() - 1)];
        if slot.pawns != pawns {
            let (white, white_passed) = one_side(Colour::White, pawns[0], pawns[1], weights);
            let (black, black_passed) = one_side(Colour::Black, pawns[1], pawns[0], weights);
            *slot = PawnStructure { pawns, passed: white_passed | black_passed, score: white - black };
        }
        slot
    }
}

/// The score of one side's pawns, and which of them are passed.
#[inline(always)]
fn one_side(us: Colour, ours: Bitboard, theirs: Bitboard, weights: &Weights) -> (Tapered, Bitboard) {
    let behind_ours = ours.forward(!us).fill_forward(!us);
    let before_theirs = theirs.forward(!us).fill_forward(!us);
    let level_or_ahead = ours.fill_forward(us);
    let isolated = ours & !(level_or_ahead | behind_ours).beside();
    let cannot_advance = attacks::pawns(!us, theirs).forward(!us);
    let backward = ours & cannot_advance & !level_or_ahead.beside() & !isolated;
    let passed = ours & !(before_theirs | before_theirs.beside() | behind_ours);

    let mut score = weights.doubled * (ours & behind_ours).count()
        + weights.isolated * isolated.count()
        + weights.backward * backward.count()
        + weights.supported * (ours & attacks::pawns(us, ours)).count()
        + weights.phalanx * (ours & ours.east()).count();
    for square in ours {
        score += weights.placement[Piece::Pawn.index()][square.relative_to(us).index()];
    }
    for square in passed {
        score += weights.passed[square.relative_to(us).rank() as usize];
    }
    (score, passed)
}
