//! Mating a bare king, which a shallow search manages only if the evaluation shows it the way.

use crate::{Bitboard, Board, Colour, Piece};

/// The side that can force mate on a bare king without promoting, if there is one.
#[inline(always)]
pub(crate) fn hunter(board: &Board) -> Option<Colour> {
    let us = [Colour::White, Colour::Black].into_iter().find(|&us| !board.by_colour(!us).several())?;
    let bishops = board.by_piece(Piece::Bishop);
    let shades = [Bitboard::DARK, !Bitboard::DARK].map(|shade| (bishops & shade).any());
    let can_mate = board.orthogonal_sliders().any()
        || shades == [true; 2]
        || (bishops.any() && board.by_piece(Piece::Knight).any());
    can_mate.then_some(us)
}

/// Grows as their king nears a corner, and as ours nears theirs.
#[inline(always)]
pub(crate) fn progress(board: &Board, us: Colour) -> u32 {
    let (ours, theirs) = (board.king(us), board.king(!us));
    let apart = ours.file().abs_diff(theirs.file()) + ours.rank().abs_diff(theirs.rank());
    let bishops = board.pieces(us, Piece::Bishop);
    let cornered = if bishops.count() == 1 && board.by_colour(us).count() == 3 {
        // Bishop and knight mate only in a corner of the bishop's colour.
        let file = if (bishops & Bitboard::DARK).any() { 7 - theirs.file() } else { theirs.file() };
        4 * file.abs_diff(theirs.rank())
    } else {
        ((2 * theirs.file()).abs_diff(7) + (2 * theirs.rank()).abs_diff(7)) / 2
    };
    u32::from(14 - apart + cornered)
}
