//! The bridge to `pyrrhic-rs`.

use std::sync::{Mutex, PoisonError};

use pyrrhic_rs::{DtzProbeValue, EngineAdapter, TableBases, WdlProbeResult};

use super::{RatedMove, Wdl};
use crate::{Bitboard, Board, Colour, Piece, Square, attacks};

pub(crate) struct Prober {
    tables: TableBases<Attacks>,
    /// Root probes are not thread-safe.
    root_lock: Mutex<()>,
}

impl Prober {
    /// `paths` are separated by colons. No other prober may exist.
    pub(crate) fn new(paths: &str) -> Option<Prober> {
        Some(Prober { tables: TableBases::new(paths).ok()?, root_lock: Mutex::new(()) })
    }

    pub(crate) fn wdl(&self, board: &Board) -> Option<Wdl> {
        let ([white, black], [p, n, b, r, q, k], en_passant, turn) = unpack(board);
        self.tables.probe_wdl(white, black, k, q, r, b, n, p, en_passant, turn).ok().map(outcome)
    }

    pub(crate) fn rate_moves(&self, board: &Board) -> Option<Vec<RatedMove>> {
        let _alone = self.root_lock.lock().unwrap_or_else(PoisonError::into_inner);
        let ([white, black], [p, n, b, r, q, k], en_passant, turn) = unpack(board);
        let clock = board.halfmove_clock().min(100).into();
        let root = self.tables.probe_root(white, black, k, q, r, b, n, p, clock, en_passant, turn).ok()?;
        let rate = |value: &DtzProbeValue| {
            let DtzProbeValue::DtzResult(result) = value else { return None };
            let promotion = Some(Piece::ALL[result.promotion as usize]).filter(|&piece| piece != Piece::Pawn);
            let mv = board.find_move(square(result.from_square.into()), square(result.to_square.into()), promotion)?;
            Some(RatedMove { mv, wdl: outcome(result.wdl), distance: result.dtz })
        };
        root.moves[..root.num_moves].iter().map(rate).collect()
    }
}

fn unpack(board: &Board) -> ([u64; 2], [u64; 6], u32, bool) {
    (
        Colour::ALL.map(|colour| board.by_colour(colour).0),
        Piece::ALL.map(|piece| board.by_piece(piece).0),
        board.en_passant().map_or(0, |square| square.index() as u32),
        board.side_to_move() == Colour::White,
    )
}

fn outcome(result: WdlProbeResult) -> Wdl {
    match result {
        WdlProbeResult::Loss => Wdl::Loss,
        WdlProbeResult::BlessedLoss | WdlProbeResult::Draw | WdlProbeResult::CursedWin => Wdl::Draw,
        WdlProbeResult::Win => Wdl::Win,
    }
}

fn square(index: u64) -> Square {
    Square::from_index(index as usize)
}

#[derive(Clone)]
struct Attacks;

impl EngineAdapter for Attacks {
    fn pawn_attacks(colour: pyrrhic_rs::Color, from: u64) -> u64 {
        attacks::pawn(if colour == pyrrhic_rs::Color::White { Colour::White } else { Colour::Black }, square(from)).0
    }

    fn knight_attacks(from: u64) -> u64 {
        attacks::knight(square(from)).0
    }

    fn bishop_attacks(from: u64, occupied: u64) -> u64 {
        attacks::bishop(square(from), Bitboard(occupied)).0
    }

    fn rook_attacks(from: u64, occupied: u64) -> u64 {
        attacks::rook(square(from), Bitboard(occupied)).0
    }

    fn queen_attacks(from: u64, occupied: u64) -> u64 {
        attacks::queen(square(from), Bitboard(occupied)).0
    }

    fn king_attacks(from: u64) -> u64 {
        attacks::king(square(from)).0
    }
}
