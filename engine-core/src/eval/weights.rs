//! The classical evaluator's parameters, arranged for fast use.

use std::array;

use super::tapered::Tapered;
use crate::{Params, Piece, Square, params::Id};

/// The mobility at which a knight, bishop, rook or queen is worth just its material value.
const USUAL_MOBILITY: [u32; 4] = [4, 6, 6, 12];

pub(crate) struct Weights {
    /// Material and placement, by piece and by square as its owner sees it.
    pub placement: [[Tapered; 64]; 6],
    /// These three are for knight, bishop, rook and queen.
    pub mobility: [Tapered; 4],
    pub attack_danger: [i32; 4],
    pub check_danger: [i32; 4],
    pub doubled: Tapered,
    pub isolated: Tapered,
    pub backward: Tapered,
    pub supported: Tapered,
    pub phalanx: Tapered,
    /// By rank.
    pub passed: [Tapered; 8],
    pub passed_blocked: Tapered,
    pub passed_own_king: Tapered,
    pub passed_enemy_king: Tapered,
    pub bishop_pair: Tapered,
    pub rook_open_file: Tapered,
    pub rook_half_open_file: Tapered,
    pub knight_outpost: Tapered,
    pub threat_by_pawn: Tapered,
    pub threat_by_minor: Tapered,
    pub threat_by_rook: Tapered,
    pub threat_undefended: Tapered,
    pub shield_near: Tapered,
    pub shield_far: Tapered,
    pub king_open_file: Tapered,
    pub castled: Tapered,
    pub castling_right: Tapered,
    pub mop_up: Tapered,
    pub tempo: i32,
}

impl Weights {
    pub(crate) fn new(params: &Params) -> Weights {
        let pair = |first| nth_pair(params, first, 0);
        let mobility = array::from_fn(|officer| nth_pair(params, Id::knight_mobility_mg, officer));
        Weights {
            placement: Piece::ALL.map(|piece| placement(params, piece, &mobility)),
            mobility,
            attack_danger: array::from_fn(|officer| params.rows_from(Id::knight_danger)[officer]),
            check_danger: array::from_fn(|officer| params.rows_from(Id::knight_check_danger)[officer]),
            doubled: pair(Id::doubled_pawn_mg),
            isolated: pair(Id::isolated_pawn_mg),
            backward: pair(Id::backward_pawn_mg),
            supported: pair(Id::supported_pawn_mg),
            phalanx: pair(Id::phalanx_pawn_mg),
            passed: by_pawn_rank(params, Id::passed_rank2_mg),
            passed_blocked: pair(Id::passed_blocked_mg),
            passed_own_king: Tapered::new(0, params.passed_own_king()),
            passed_enemy_king: Tapered::new(0, params.passed_enemy_king()),
            bishop_pair: pair(Id::bishop_pair_mg),
            rook_open_file: pair(Id::rook_open_file_mg),
            rook_half_open_file: pair(Id::rook_half_open_file_mg),
            knight_outpost: pair(Id::knight_outpost_mg),
            threat_by_pawn: pair(Id::threat_by_pawn_mg),
            threat_by_minor: pair(Id::threat_by_minor_mg),
            threat_by_rook: pair(Id::threat_by_rook_mg),
            threat_undefended: pair(Id::threat_undefended_mg),
            shield_near: Tapered::new(params.shield_near(), 0),
            shield_far: Tapered::new(params.shield_far(), 0),
            king_open_file: Tapered::new(params.king_open_file(), 0),
            castled: Tapered::new(params.castled(), 0),
            castling_right: Tapered::new(params.castling_right(), 0),
            mop_up: Tapered::new(params.mop_up(), params.mop_up()),
            tempo: params.tempo(),
        }
    }
}

/// Entry `n` of a table whose rows alternate between middlegame and endgame.
fn nth_pair(params: &Params, first: Id, n: usize) -> Tapered {
    let rows = params.rows_from(first);
    Tapered::new(rows[2 * n], rows[2 * n + 1])
}

/// A table by rank that has rows only for the six ranks on which a pawn can stand.
fn by_pawn_rank(params: &Params, first: Id) -> [Tapered; 8] {
    array::from_fn(|rank| if (1..7).contains(&rank) { nth_pair(params, first, rank - 1) } else { Tapered::ZERO })
}

fn placement(params: &Params, piece: Piece, mobility: &[Tapered; 4]) -> [Tapered; 64] {
    let by_rank = |first| array::from_fn(|rank| nth_pair(params, first, rank));
    let (ranks, files) = match piece {
        Piece::Pawn => (by_pawn_rank(params, Id::pawn_rank2_mg), Id::pawn_file_ah_mg),
        Piece::Knight => (by_rank(Id::knight_rank1_mg), Id::knight_file_ah_mg),
        Piece::Bishop => (by_rank(Id::bishop_rank1_mg), Id::bishop_file_ah_mg),
        Piece::Rook => (by_rank(Id::rook_rank1_mg), Id::rook_file_ah_mg),
        Piece::Queen => (by_rank(Id::queen_rank1_mg), Id::queen_file_ah_mg),
        Piece::King => (by_rank(Id::king_rank1_mg), Id::king_file_ah_mg),
    };
    let value = params.piece_values()[piece.index()];
    let mut base = Tapered::new(value, value);
    if !matches!(piece, Piece::Pawn | Piece::King) {
        base = base - mobility[piece.index() - 1] * USUAL_MOBILITY[piece.index() - 1];
    }
    array::from_fn(|index| {
        let square = Square::from_index(index);
        let from_edge = square.file().min(7 - square.file());
        base + ranks[square.rank() as usize] + nth_pair(params, files, from_edge.into())
    })
}
