use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};

use super::{Colour, Square};

/// A set of squares: bit `n` stands for the square with index `n`. It iterates from a1 to h8.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bitboard(pub u64);

impl Bitboard {
    pub const EMPTY: Bitboard = Bitboard(0);
    pub const ALL: Bitboard = Bitboard(u64::MAX);
    pub const DARK: Bitboard = Bitboard(0xAA55_AA55_AA55_AA55);

    /// A whole file; 0 is the a-file.
    #[inline]
    pub const fn file(file: u8) -> Bitboard {
        Bitboard(0x0101_0101_0101_0101 << file)
    }

    /// A whole rank; 0 is the first.
    #[inline]
    pub const fn rank(rank: u8) -> Bitboard {
        Bitboard(0xFF << (8 * rank))
    }

    /// A whole rank, counted from `colour`'s side.
    #[inline]
    pub const fn relative_rank(colour: Colour, rank: u8) -> Bitboard {
        Bitboard::rank(rank ^ (7 * colour as u8))
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub const fn any(self) -> bool {
        self.0 != 0
    }

    /// Whether there are at least two squares.
    #[inline]
    pub const fn several(self) -> bool {
        self.0 & self.0.wrapping_sub(1) != 0
    }

    #[inline]
    pub const fn count(self) -> u32 {
        self.0.count_ones()
    }

    #[inline]
    pub const fn contains(self, square: Square) -> bool {
        self.0 & square.bitboard().0 != 0
    }

    /// The lowest square of a set that is not empty.
    #[inline]
    pub(crate) const fn lowest(self) -> Square {
        Square::from_index(self.0.trailing_zeros() as usize)
    }

    /// A 32-bit hash of two sets, for indexing tables.
    #[inline]
    pub(crate) const fn hash_with(self, other: Bitboard) -> usize {
        let mixed =
            self.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ other.0.swap_bytes().wrapping_mul(0xC2B2_AE3D_27D4_EB4F);
        ((mixed ^ (mixed >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
    }

    /// Every square moved one rank in the direction of `colour`'s pawns.
    #[inline]
    pub const fn forward(self, colour: Colour) -> Bitboard {
        match colour {
            Colour::White => Bitboard(self.0 << 8),
            Colour::Black => Bitboard(self.0 >> 8),
        }
    }

    /// Every square moved one file towards the h-file.
    #[inline]
    pub const fn east(self) -> Bitboard {
        Bitboard((self.0 << 1) & !Bitboard::file(0).0)
    }

    /// Every square moved one file towards the a-file.
    #[inline]
    pub const fn west(self) -> Bitboard {
        Bitboard((self.0 >> 1) & !Bitboard::file(7).0)
    }

    /// The squares to the left and right of these.
    #[inline]
    pub const fn beside(self) -> Bitboard {
        Bitboard(self.east().0 | self.west().0)
    }

    /// These squares and all in front of them, as `colour` sees it.
    #[inline]
    pub const fn fill_forward(self, colour: Colour) -> Bitboard {
        let mut bits = self.0;
        let mut shift = 8;
        while shift < 64 {
            bits |= match colour {
                Colour::White => bits << shift,
                Colour::Black => bits >> shift,
            };
            shift *= 2;
        }
        Bitboard(bits)
    }
}

/// The squares of a [`Bitboard`], lowest first.
pub struct Squares(Bitboard);

impl Iterator for Squares {
    type Item = Square;

    #[inline]
    fn next(&mut self) -> Option<Square> {
        if self.0.is_empty() {
            return None;
        }
        let square = self.0.lowest();
        self.0.0 &= self.0.0 - 1;
        Some(square)
    }
}

impl IntoIterator for Bitboard {
    type Item = Square;
    type IntoIter = Squares;

    #[inline]
    fn into_iter(self) -> Squares {
        Squares(self)
    }
}

impl Not for Bitboard {
    type Output = Bitboard;

    #[inline]
    fn not(self) -> Bitboard {
        Bitboard(!self.0)
    }
}

macro_rules! set_operator {
    ($operator:ident, $method:ident, $assigning:ident, $assign:ident) => {
        impl $operator for Bitboard {
            type Output = Bitboard;

            #[inline]
            fn $method(self, other: Bitboard) -> Bitboard {
                Bitboard(self.0.$method(other.0))
            }
        }

        impl $assigning for Bitboard {
            #[inline]
            fn $assign(&mut self, other: Bitboard) {
                self.0.$assign(other.0);
            }
        }
    };
}

set_operator!(BitAnd, bitand, BitAndAssign, bitand_assign);
set_operator!(BitOr, bitor, BitOrAssign, bitor_assign);
set_operator!(BitXor, bitxor, BitXorAssign, bitxor_assign);
