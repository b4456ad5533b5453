use std::{fmt, num::NonZeroU16};

use arrayvec::ArrayVec;

use super::{Piece, Square};

/// More than fifteen queens and a king could ever have between them.
pub(crate) const MAX_MOVES: usize = 416;

/// A list of moves on the stack. It dereferences to a slice.
pub type MoveList = ArrayVec<Move, MAX_MOVES>;

/// A move in 16 bits: origin (bits 0 to 5), target (6 to 11) and kind (12 to 15).
///
/// Castling is stored as the king moving to its rook's square, which is unambiguous in Chess960 too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Move(NonZeroU16);

impl Move {
    pub(crate) const QUIET: u16 = 0;
    pub(crate) const CASTLING: u16 = 1;
    pub(crate) const CAPTURE: u16 = 4;
    pub(crate) const EN_PASSANT: u16 = 5;
    /// The two low bits of the kind then give the new piece.
    const PROMOTION: u16 = 8;

    /// `from` and `to` must differ.
    #[inline]
    pub(crate) fn new(from: Square, to: Square, kind: u16) -> Move {
        let bits = from.index() as u16 | (to.index() as u16) << 6 | kind << 12;
        Move(NonZeroU16::new(bits).unwrap_or(NonZeroU16::MAX))
    }

    /// The kind of a promotion to a knight, bishop, rook or queen.
    #[inline]
    pub(crate) const fn promotion_kind(piece: Piece) -> u16 {
        Move::PROMOTION | (piece as u16 - 1)
    }

    /// Any bit pattern but zero; the result need not be legal anywhere.
    #[inline]
    pub(crate) fn from_bits(bits: u16) -> Option<Move> {
        NonZeroU16::new(bits).map(Move)
    }

    /// The stored form, never zero. [`Board::move_from_bits`](super::Board::move_from_bits) reads it back.
    #[inline]
    pub const fn to_bits(self) -> u16 {
        self.0.get()
    }

    #[inline]
    pub const fn from(self) -> Square {
        Square::from_index(self.to_bits() as usize)
    }

    /// The target square; for castling, the square of the rook.
    #[inline]
    pub const fn to(self) -> Square {
        Square::from_index(self.to_bits() as usize >> 6)
    }

    #[inline]
    const fn kind(self) -> u16 {
        self.to_bits() >> 12
    }

    #[inline]
    pub const fn promotion(self) -> Option<Piece> {
        if self.kind() & Move::PROMOTION == 0 { None } else { Some(Piece::ALL[(self.kind() & 3) as usize + 1]) }
    }

    /// True for en passant too.
    #[inline]
    pub const fn is_capture(self) -> bool {
        self.kind() & Move::CAPTURE != 0
    }

    #[inline]
    pub const fn is_castling(self) -> bool {
        self.kind() == Move::CASTLING
    }

    #[inline]
    pub const fn is_en_passant(self) -> bool {
        self.kind() == Move::EN_PASSANT
    }

    /// Neither a capture nor a promotion.
    #[inline]
    pub const fn is_quiet(self) -> bool {
        self.kind() < Move::CAPTURE
    }

    /// Where the moving piece ends up: the same as [`to`](Move::to), except for castling.
    #[inline]
    pub fn destination(self) -> Square {
        if self.is_castling() { self.castling_destinations().0 } else { self.to() }
    }

    /// Where king and rook stand after castling.
    #[inline]
    pub(crate) fn castling_destinations(self) -> (Square, Square) {
        let (king_file, rook_file) = if self.to() > self.from() { (6, 5) } else { (2, 3) };
        (Square::new(king_file, self.from().rank()), Square::new(rook_file, self.from().rank()))
    }
}

impl fmt::Debug for Move {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.from(), self.to())?;
        self.promotion().map_or(Ok(()), |piece| write!(f, "={}", piece.letter()))
    }
}
