//! What each side's pieces menace, for the search's ordering and pruning.

use super::{Bitboard, Board, Move, Piece, attacks};
use crate::cpu::with_best_instructions;

/// The squares that the waiting side attacks. The default is none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Threats {
    pub all: Bitboard,
    /// For each kind of piece, those that a cheaper one attacks.
    by_cheaper: [Bitboard; 6],
}

impl Threats {
    /// 1 if `mv` takes its piece away from a cheaper one's attack, -1 if it puts it there, and otherwise 0.
    #[inline]
    pub(crate) fn relief(&self, board: &Board, mv: Move) -> i32 {
        let danger = self.by_cheaper[board.mover(mv).index()];
        i32::from(danger.contains(mv.from())) - i32::from(danger.contains(mv.to()))
    }

    /// Whether a piece of the side to move is attacked by a cheaper one.
    #[inline]
    pub(crate) fn are_serious(&self, board: &Board) -> bool {
        let attacked = Piece::ALL.map(|piece| board.by_piece(piece) & self.by_cheaper[piece.index()]);
        (attacked.into_iter().fold(Bitboard::EMPTY, |all, some| all | some) & board.by_colour(board.side_to_move()))
            .any()
    }
}

impl Board {
    pub(crate) fn threats(&self) -> Threats {
        with_best_instructions(
            #[inline(always)]
            || {
                let (them, occupied) = (!self.side_to_move(), self.occupied());
                let by_pawns = attacks::pawns(them, self.pieces(them, Piece::Pawn));
                let mut by_minors = by_pawns;
                for from in self.pieces(them, Piece::Knight) {
                    by_minors |= attacks::knight(from);
                }
                for from in self.pieces(them, Piece::Bishop) {
                    by_minors |= attacks::bishop(from, occupied);
                }
                let mut by_rooks = by_minors;
                for from in self.pieces(them, Piece::Rook) {
                    by_rooks |= attacks::rook(from, occupied);
                }
                let mut all = by_rooks | attacks::king(self.king(them));
                for from in self.pieces(them, Piece::Queen) {
                    all |= attacks::bishop(from, occupied) | attacks::rook(from, occupied);
                }
                Threats { all, by_cheaper: [Bitboard::EMPTY, by_pawns, by_pawns, by_minors, by_rooks, Bitboard::EMPTY] }
            },
        )
    }

    /// For each kind of piece of the side to move, the squares from which it would attack the other king.
    #[inline]
    pub(crate) fn checking_squares(&self) -> [Bitboard; 6] {
        let them = !self.side_to_move();
        let (king, occupied) = (self.king(them), self.occupied());
        let (diagonal, straight) = (attacks::bishop(king, occupied), attacks::rook(king, occupied));
        [attacks::pawn(them, king), attacks::knight(king), diagonal, straight, diagonal | straight, Bitboard::EMPTY]
    }

    /// Whether `mv` goes to one of its piece's [`checking_squares`](Board::checking_squares).
    #[inline]
    pub(crate) fn is_direct_check(&self, mv: Move) -> bool {
        self.checking_squares()[self.mover(mv).index()].contains(mv.to())
    }

    /// Whether the waiting side's king is walled in by its own pieces, but for one square at most, which is attacked.
    #[inline]
    pub(crate) fn is_other_king_walled_in(&self) -> bool {
        let us = self.side_to_move();
        let gaps = attacks::king(self.king(!us)) & !self.by_colour(!us);
        !gaps.several() && gaps.into_iter().all(|gap| (self.attackers(gap, self.occupied()) & self.by_colour(us)).any())
    }
}
