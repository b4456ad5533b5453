//! Whether one given move is legal, without generating the others.

use super::{Bitboard, Board, Colour, Move, Piece, Square, attacks};

impl Board {
    /// Reads back [`Move::to_bits`]; `None` unless the move is legal here.
    #[inline]
    pub fn move_from_bits(&self, bits: impl TryInto<u16>) -> Option<Move> {
        Move::from_bits(bits.try_into().ok()?).filter(|&mv| self.is_legal(mv))
    }

    pub fn is_legal(&self, mv: Move) -> bool {
        self.find_move(mv.from(), mv.to(), mv.promotion()) == Some(mv)
    }

    /// The legal move between two squares, if there is one. Castling goes from the king to its rook.
    pub fn find_move(&self, from: Square, to: Square, promotion: Option<Piece>) -> Option<Move> {
        let us = self.side_to_move();
        let piece = self.piece_on(from).filter(|_| self.by_colour(us).contains(from))?;
        let promotes = piece == Piece::Pawn && to.relative_to(us).rank() == 7;
        if promotes != promotion.is_some() || matches!(promotion, Some(Piece::Pawn | Piece::King)) {
            return None;
        }
        if self.by_colour(us).contains(to) {
            let castles = piece == Piece::King && self.castling_rooks().contains(to) && self.can_castle(from, to);
            return castles.then(|| Move::new(from, to, Move::CASTLING));
        }
        if piece == Piece::Pawn && self.en_passant() == Some(to) {
            return self.en_passant_capturers(to).contains(from).then(|| Move::new(from, to, Move::EN_PASSANT));
        }

        let captures = self.occupied().contains(to);
        let reach = if piece == Piece::Pawn && !captures {
            let (single, double) = self.pawn_pushes(us, from.bitboard());
            single | double
        } else {
            attacks::of(us, piece, from, self.occupied())
        };
        let safe = if piece == Piece::King {
            !self.is_attacked(!us, to, self.occupied() ^ from.bitboard())
        } else {
            let king = self.king(us);
            self.check_answers(king).contains(to)
                && (!self.pinned().contains(from) || attacks::through(king, from).contains(to))
        };
        let kind = promotion.map_or(Move::QUIET, Move::promotion_kind) | if captures { Move::CAPTURE } else { 0 };
        (reach.contains(to) && safe).then(|| Move::new(from, to, kind))
    }

    /// Where `pawns` arrive by one step, and by two.
    #[inline]
    pub(super) fn pawn_pushes(&self, us: Colour, pawns: Bitboard) -> (Bitboard, Bitboard) {
        let single = pawns.forward(us) & !self.occupied();
        (single, (single & Bitboard::relative_rank(us, 2)).forward(us) & !self.occupied())
    }

    /// The squares on which a piece other than the king ends any check.
    #[inline]
    pub(super) fn check_answers(&self, king: Square) -> Bitboard {
        let checkers = self.checkers();
        if checkers.is_empty() {
            Bitboard::ALL
        } else if checkers.several() {
            Bitboard::EMPTY
        } else {
            checkers | attacks::between(king, checkers.lowest())
        }
    }

    #[inline]
    pub(crate) fn is_attacked(&self, by: Colour, square: Square, occupied: Bitboard) -> bool {
        (self.attackers(square, occupied) & self.by_colour(by)).any()
    }

    /// Whether the king may castle now with a rook that has the right to.
    #[inline]
    pub(super) fn can_castle(&self, king: Square, rook: Square) -> bool {
        let (king_to, rook_to) = Move::new(king, rook, Move::CASTLING).castling_destinations();
        let others = self.occupied() ^ king.bitboard() ^ rook.bitboard();
        let king_path = attacks::between(king, king_to) | king_to.bitboard();
        let rook_path = attacks::between(rook, rook_to) | rook_to.bitboard();
        ((king_path | rook_path) & others).is_empty()
            && !self.in_check()
            && king_path.into_iter().all(|square| !self.is_attacked(!self.side_to_move(), square, others))
    }

    /// The pawns that can legally capture en passant on `target`.
    #[inline]
    pub(super) fn en_passant_capturers(&self, target: Square) -> Bitboard {
        let us = self.side_to_move();
        let victim = target.forward(!us).bitboard();
        let mut capturers = Bitboard::EMPTY;
        for from in attacks::pawn(!us, target) & self.pieces(us, Piece::Pawn) {
            let occupied = self.occupied() ^ from.bitboard() ^ victim ^ target.bitboard();
            if (self.attackers(self.king(us), occupied) & self.by_colour(!us) & !victim).is_empty() {
                capturers |= from.bitboard();
            }
        }
        capturers
    }
}
