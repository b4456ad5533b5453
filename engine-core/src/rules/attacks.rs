//! The squares that each piece attacks.
//!
//! Sliders use kindergarten bitboards: a multiplication gathers the six inner squares of a line into an index. The
//! tables are built at compile time, fit in the first-level cache, and need no special instructions.

use super::{Bitboard, Colour, Piece, Square};

const A_FILE: u64 = Bitboard::file(0).0;
const B_FILE: u64 = Bitboard::file(1).0;
/// Multiplying the a-file by this diagonal brings a2..a7 into the top six bits.
const C2_H7: u64 = 0x0080_4020_1008_0400;

/// A change of file and of rank.
type Step = (i32, i32);

const KING_STEPS: [Step; 8] = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];
const KNIGHT_STEPS: [Step; 8] = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)];

/// The squares reached by repeating `step`, up to and including the first blocker.
const fn ray(square: usize, step: Step, blockers: u64) -> u64 {
    let (mut file, mut rank) = (square as i32 % 8 + step.0, square as i32 / 8 + step.1);
    let mut reached = 0;
    while file >= 0 && file < 8 && rank >= 0 && rank < 8 && reached & blockers == 0 {
        reached |= 1 << (rank * 8 + file);
        file += step.0;
        rank += step.1;
    }
    reached
}

const fn both_ways(square: usize, step: Step, blockers: u64) -> u64 {
    ray(square, step, blockers) | ray(square, (-step.0, -step.1), blockers)
}

/// For each square, the union of the rays along `steps`.
const fn rays(steps: &[Step], blockers: u64) -> [u64; 64] {
    let mut table = [0; 64];
    let mut i = 0;
    while i < 64 * steps.len() {
        table[i % 64] |= ray(i % 64, steps[i / 64], blockers);
        i += 1;
    }
    table
}

static KING: [u64; 64] = rays(&KING_STEPS, u64::MAX);
static KNIGHT: [u64; 64] = rays(&KNIGHT_STEPS, u64::MAX);
static PAWN: [[u64; 64]; 2] = [rays(&[(-1, 1), (1, 1)], u64::MAX), rays(&[(-1, -1), (1, -1)], u64::MAX)];
static DIAGONAL: [u64; 64] = rays(&[(1, 1), (-1, -1)], 0);
static ANTIDIAGONAL: [u64; 64] = rays(&[(1, -1), (-1, 1)], 0);
static RANK: [u64; 64] = rays(&[(1, 0), (-1, 0)], 0);
static ORTHOGONAL: [u64; 64] = rays(&[(1, 0), (-1, 0), (0, 1), (0, -1)], 0);

/// By file and inner occupancy: the attacks along the first rank, copied to every rank.
static ACROSS: [[u64; 64]; 8] = {
    let mut table = [[0; 64]; 8];
    let mut i = 0;
    while i < 8 * 64 {
        let (file, inner) = (i / 64, i % 64);
        table[file][inner] = both_ways(file, (1, 0), (inner as u64) << 1) * A_FILE;
        i += 1;
    }
    table
};

/// By rank and inner occupancy: the attacks along the a-file.
static UPWARDS: [[u64; 64]; 8] = {
    let mut table = [[0; 64]; 8];
    let mut i = 0;
    while i < 8 * 64 {
        let (rank, inner) = (i / 64, i % 64);
        let mut blockers = 0;
        let mut bit = 0;
        while bit < 6 {
            blockers |= ((inner as u64 >> bit) & 1) << (8 * bit + 8);
            bit += 1;
        }
        table[rank][(blockers.wrapping_mul(C2_H7) >> 58) as usize] = both_ways(rank * 8, (0, 1), blockers);
        i += 1;
    }
    table
};

/// For each two squares in line, the ray from the first through the second: to the edge, or up to the second.
const fn pair_table(to_the_edge: bool) -> [[u64; 64]; 64] {
    let mut table = [[0; 64]; 64];
    let mut i = 0;
    while i < 64 * 8 {
        let (from, step) = (i / 8, KING_STEPS[i % 8]);
        let whole = ray(from, step, 0);
        let mut rest = whole;
        while rest != 0 {
            let to = rest.trailing_zeros() as usize;
            table[from][to] = if to_the_edge { whole } else { ray(from, step, 1 << to) ^ (1 << to) };
            rest &= rest - 1;
        }
        i += 1;
    }
    table
}

static BETWEEN: [[u64; 64]; 64] = pair_table(false);
static THROUGH: [[u64; 64]; 64] = pair_table(true);

#[inline]
fn along(line: u64, square: Square, occupied: Bitboard) -> u64 {
    let inner = (occupied.0 & line).wrapping_mul(B_FILE) >> 58;
    ACROSS[square.file() as usize][inner as usize] & line
}

#[inline]
pub fn pawn(colour: Colour, square: Square) -> Bitboard {
    Bitboard(PAWN[colour.index()][square.index()])
}

/// The squares that any of `pawns` attacks.
#[inline]
pub fn pawns(colour: Colour, pawns: Bitboard) -> Bitboard {
    pawns.forward(colour).beside()
}

#[inline]
pub fn knight(square: Square) -> Bitboard {
    Bitboard(KNIGHT[square.index()])
}

#[inline]
pub fn bishop(square: Square, occupied: Bitboard) -> Bitboard {
    Bitboard(along(DIAGONAL[square.index()], square, occupied) | along(ANTIDIAGONAL[square.index()], square, occupied))
}

#[inline]
pub fn rook(square: Square, occupied: Bitboard) -> Bitboard {
    let inner = ((occupied.0 >> square.file()) & A_FILE).wrapping_mul(C2_H7) >> 58;
    let vertical = UPWARDS[square.rank() as usize][inner as usize] << square.file();
    Bitboard(vertical | along(RANK[square.index()], square, occupied))
}

#[inline]
pub fn queen(square: Square, occupied: Bitboard) -> Bitboard {
    bishop(square, occupied) | rook(square, occupied)
}

#[inline]
pub fn king(square: Square) -> Bitboard {
    Bitboard(KING[square.index()])
}

/// The attacks of any piece.
#[inline(always)]
pub fn of(colour: Colour, piece: Piece, square: Square, occupied: Bitboard) -> Bitboard {
    match piece {
        Piece::Pawn => pawn(colour, square),
        Piece::Knight => knight(square),
        Piece::Bishop => bishop(square, occupied),
        Piece::Rook => rook(square, occupied),
        Piece::Queen => queen(square, occupied),
        Piece::King => king(square),
    }
}

/// The squares strictly between two squares; empty unless they are in line.
#[inline]
pub fn between(a: Square, b: Square) -> Bitboard {
    Bitboard(BETWEEN[a.index()][b.index()])
}

/// The ray that leaves `from`, passes through `via` and ends at the edge.
#[inline]
pub(crate) fn through(from: Square, via: Square) -> Bitboard {
    Bitboard(THROUGH[from.index()][via.index()])
}

/// A bishop's attacks on an empty board.
#[inline]
pub(crate) fn diagonals(square: Square) -> Bitboard {
    Bitboard(DIAGONAL[square.index()] | ANTIDIAGONAL[square.index()])
}

/// A rook's attacks on an empty board.
#[inline]
pub(crate) fn orthogonals(square: Square) -> Bitboard {
    Bitboard(ORTHOGONAL[square.index()])
}
