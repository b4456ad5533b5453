//! What the network sees of a position.
//!
//! Every square has a code of nine bits. From the lowest: two for the distance to the mover's king and two for that to
//! the other (1, 2, 3, or more), three for the kind of piece or for a pawn's flags, one for a pawn, and one for the
//! waiting side's pieces. An empty square's code is zero.

use arrayvec::ArrayVec;

use super::simd::{Scalar, Simd};
use crate::{Bitboard, Board, Colour, Piece, Square, attacks};

pub const CODES: usize = 512;
/// The mixer's inputs: twelve pieces, four distances to each king, and passed, isolated and doubled.
pub const PLANES: usize = 23;
/// The router's inputs beside the mixer: a constant, pins and checks, threatened pieces, and pawns in contact.
pub const COUNTS: usize = 4;
/// The board-wide layer's inputs: a piece of either side on a square.
pub(super) const PLACEMENTS: usize = 12 * 64;

/// For each king square, both bits of every square's distance from it.
static DISTANCE_BITS: [[u64; 2]; 64] = {
    let mut bits = [[0; 2]; 64];
    let mut pair = 0usize;
    while pair < 64 * 64 {
        let (king, square) = (pair / 64, pair % 64);
        let (files, ranks) = ((king % 8).abs_diff(square % 8), (king / 8).abs_diff(square / 8));
        let distance = if files > ranks { files } else { ranks };
        let step = if distance > 4 { 3 } else { distance.saturating_sub(1) as u64 };
        bits[king][0] |= (step & 1) << square;
        bits[king][1] |= (step >> 1) << square;
        pair += 1;
    }
    bits
};

/// The planes that are set on a square with this code; none if no piece has it.
pub fn planes_of(code: usize) -> ArrayVec<usize, 6> {
    let (kind, is_pawn, side) = (code >> 4 & 7, code >> 7 & 1 == 1, code >> 8);
    let mut planes = ArrayVec::new();
    if is_pawn || (1..=5).contains(&kind) {
        planes.extend([6 * side + if is_pawn { 0 } else { kind }, 12 + (code & 3), 16 + (code >> 2 & 3)]);
        planes.extend((0..3).filter(|flag| is_pawn && kind >> flag & 1 == 1).map(|flag| 20 + flag));
    }
    planes
}

/// The codes of all squares, as one bitboard for each bit. The default is an empty board.
#[derive(Clone, Copy, Default)]
pub(super) struct Codes {
    low_bits: [u64; 8],
    waiting_side: u64,
}

impl Codes {
    #[inline(always)]
    pub(crate) fn of(board: &Board) -> Codes {
        let (us, occupied) = (board.side_to_move(), board.occupied().0);
        let [pawns, knights, bishops, rooks, queens, kings] = by_piece(board);
        let (white, black) = (pawn_flags(board, Colour::White), pawn_flags(board, Colour::Black));
        let (ours, theirs) = (DISTANCE_BITS[board.king(us).index()], DISTANCE_BITS[board.king(!us).index()]);
        let low_bits = [
            ours[0] & occupied,
            ours[1] & occupied,
            theirs[0] & occupied,
            theirs[1] & occupied,
            white[0] | black[0] | knights | rooks | kings,
            white[1] | black[1] | bishops | rooks,
            white[2] | black[2] | queens | kings,
            pawns,
        ];
        Codes { low_bits, waiting_side: board.by_colour(!us).0 }
    }

    #[inline(always)]
    pub(crate) fn at(&self, simd: impl Simd, square: Square) -> usize {
        usize::from(simd.bits_at(&self.low_bits, square)) | ((self.waiting_side >> square.index() & 1) as usize) << 8
    }

    #[inline(always)]
    pub(crate) fn differences(&self, other: &Codes) -> Bitboard {
        differences(&self.low_bits, &other.low_bits) | Bitboard(self.waiting_side ^ other.waiting_side)
    }
}

#[inline(always)]
fn differences(a: &[u64; 8], b: &[u64; 8]) -> Bitboard {
    let mut squares = 0;
    for index in 0..8 {
        squares |= a[index] ^ b[index];
    }
    Bitboard(squares)
}

#[inline(always)]
fn by_piece(board: &Board) -> [u64; 6] {
    let mut pieces = [0; 6];
    for piece in Piece::ALL {
        pieces[piece.index()] = board.by_piece(piece).0;
    }
    pieces
}

/// One side's passed, isolated and doubled pawns.
#[inline(always)]
fn pawn_flags(board: &Board, us: Colour) -> [u64; 3] {
    let (ours, theirs) = (board.pieces(us, Piece::Pawn), board.pieces(!us, Piece::Pawn));
    let behind_ours = ours.forward(!us).fill_forward(!us);
    let before_theirs = theirs.forward(!us).fill_forward(!us);
    let passed = ours & !(before_theirs | before_theirs.beside() | behind_ours);
    let isolated = ours & !(ours.fill_forward(us) | behind_ours).beside();
    [passed.0, isolated.0, (ours & behind_ours).0]
}

/// The six kinds of piece and both colours, for the board-wide layer. The default is an empty board.
#[derive(Clone, Copy, Default)]
pub(super) struct Placement([u64; 8]);

impl Placement {
    #[inline(always)]
    pub(crate) fn of(board: &Board) -> Placement {
        let [pawns, knights, bishops, rooks, queens, kings] = by_piece(board);
        let (white, black) = (board.by_colour(Colour::White).0, board.by_colour(Colour::Black).0);
        Placement([pawns, knights, bishops, rooks, queens, kings, white, black])
    }

    /// The input that an occupied square sets in a view.
    #[inline(always)]
    pub(crate) fn at(&self, simd: impl Simd, square: Square, view: View) -> usize {
        let bits = usize::from(simd.bits_at(&self.0, square));
        let side = (bits >> 7) ^ view.colour_index();
        (6 * side + bits.trailing_zeros() as usize) * 64 + view.square(square)
    }

    #[inline(always)]
    fn occupied(&self) -> Bitboard {
        Bitboard(self.0[6] | self.0[7])
    }

    /// The inputs that go and those that come on the way to `later`, in pairs. [`PLACEMENTS`] fills a gap.
    #[inline(always)]
    pub(crate) fn changes(&self, simd: impl Simd, later: &Placement, view: View) -> ArrayVec<[u16; 2], 32> {
        let squares = differences(&self.0, &later.0);
        let (mut gone, mut come) = ((squares & self.occupied()).0, (squares & later.occupied()).0);
        let mut changes = ArrayVec::new();
        while gone | come != 0 {
            changes.push([self.take_first(simd, &mut gone, view), later.take_first(simd, &mut come, view)]);
        }
        changes
    }

    /// Removes the first of `squares` and gives its input, or [`PLACEMENTS`] if there is none.
    #[inline(always)]
    fn take_first(&self, simd: impl Simd, squares: &mut u64, view: View) -> u16 {
        let input = self.at(simd, Square::from_index(squares.trailing_zeros() as usize % 64), view);
        let input = std::hint::select_unpredictable(*squares == 0, PLACEMENTS, input);
        *squares &= squares.wrapping_sub(1);
        input as u16
    }
}

/// The board as one side sees it: turned so that it plays upwards, and mirrored so that its king is on the right.
#[derive(Clone, Copy)]
pub(super) struct View(usize);

impl View {
    pub(crate) const COUNT: usize = 4;

    #[inline(always)]
    pub(crate) fn of(board: &Board, colour: Colour) -> View {
        View((56 * colour.index()) | (7 * usize::from(board.king(colour).file() < 4)))
    }

    #[inline(always)]
    pub(crate) fn square(self, square: Square) -> usize {
        (square.index() ^ self.0) & 63
    }

    /// Below [`View::COUNT`].
    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        2 * self.colour_index() + (self.0 & 1)
    }

    #[inline(always)]
    pub(crate) fn colour_index(self) -> usize {
        self.0 >> 3 & 1
    }
}

/// Signs of tactics, which the sum of the mixer's channels cannot show. See [`COUNTS`].
#[inline(always)]
pub(super) fn counts(board: &Board) -> [i32; COUNTS] {
    let us = board.side_to_move();
    let by_pawns = attacks::pawns(!us, board.pieces(!us, Piece::Pawn));
    let knights = board.pieces(!us, Piece::Knight);
    let (one_file, two_files) = (knights.beside().0, (knights.east().east() | knights.west().west()).0);
    let by_knights = Bitboard(one_file << 16 | one_file >> 16 | two_files << 8 | two_files >> 8);
    let threatened = board.officers(us) & (by_pawns | (by_knights & board.orthogonal_sliders()));
    let in_contact = by_pawns & board.pieces(us, Piece::Pawn);
    [1, (board.pinned() | board.checkers()).count() as i32, threatened.count() as i32, in_contact.count() as i32]
}

/// One piece, as the network sees it.
#[derive(Clone, Copy, Debug)]
pub struct Occupant {
    /// In the mover's view.
    pub square: usize,
    pub code: usize,
    /// Its input to the board-wide layer, in the mover's view and in the other.
    pub placements: [usize; 2],
}

/// All inputs of one position.
#[derive(Clone, Debug)]
pub struct Inputs {
    pub occupants: ArrayVec<Occupant, 32>,
    pub counts: [i32; COUNTS],
}

impl Inputs {
    #[inline(always)]
    pub fn of(board: &Board) -> Inputs {
        let (codes, placement) = (Codes::of(board), Placement::of(board));
        let (ours, theirs) = (View::of(board, board.side_to_move()), View::of(board, !board.side_to_move()));
        let mut occupants = ArrayVec::new();
        for square in board.occupied() {
            occupants.push(Occupant {
                square: ours.square(square),
                code: codes.at(Scalar, square),
                placements: [placement.at(Scalar, square, ours), placement.at(Scalar, square, theirs)],
            });
        }
        Inputs { occupants, counts: counts(board) }
    }
}
