//! Openings made from a seed, for runs without a book.

use crate::{Board, Move, MoveList, Piece, random::SplitMix, rules::TEXTBOOK_VALUES};

const PLIES: u64 = 14;
/// The most by which the two sides' numbers of legal moves may differ.
const MOBILITY_GAP: u32 = 8;

/// A varied, roughly level position: 14 random plies that lose no material, and one more if `index` is odd.
///
/// White is to move at even indices and Black at odd ones, so the two sets never share a position.
pub fn generate(seed: u64, index: u64) -> Board {
    let mut random = SplitMix(SplitMix(SplitMix(seed).next() ^ index).next());
    let start = Board::start();
    loop {
        let end = (0..PLIES + (index & 1)).try_fold(start, |board, _| play_sound_move(&board, &mut random));
        if let Some(board) = end.filter(is_level) {
            return board;
        }
    }
}

fn play_sound_move(board: &Board, random: &mut SplitMix) -> Option<Board> {
    let mut moves = board.legal_moves();
    while !moves.is_empty() {
        let mv = moves.swap_remove(random.below(moves.len()));
        let next = board.play(mv);
        if !gives_up_castling(board, mv) && keeps_material_even(&next) {
            return Some(next);
        }
    }
    None
}

fn gives_up_castling(board: &Board, mv: Move) -> bool {
    board.mover(mv) == Piece::King && !mv.is_castling()
}

/// How much material the side to move is behind.
fn deficit(board: &Board) -> i32 {
    let us = board.side_to_move();
    let count = |colour, piece| board.pieces(colour, piece).count() as i32;
    Piece::ALL.into_iter().map(|piece| TEXTBOOK_VALUES[piece.index()] * (count(!us, piece) - count(us, piece))).sum()
}

/// Whether the best exchange for the side to move, or none, leaves material exactly even.
fn keeps_material_even(board: &Board) -> bool {
    let mut captures = MoveList::new();
    board.add_noisy_moves(&mut captures);
    let can_win = |gain| gain <= 0 || captures.iter().any(|&mv| board.exchange_wins(mv, gain, &TEXTBOOK_VALUES));
    let deficit = deficit(board);
    can_win(deficit) && !can_win(deficit + 1)
}

/// Even material, nothing hanging, similar freedom, and no mate in one.
fn is_level(board: &Board) -> bool {
    let Some(passed) = board.null_move() else { return false };
    let moves = board.legal_moves();
    let ends_the_game = |&mv: &Move| board.play(mv).count_legal_moves() == 0;
    deficit(board) == 0
        && keeps_material_even(&passed)
        && !moves.is_empty()
        && passed.count_legal_moves().abs_diff(moves.len() as u32) <= MOBILITY_GAP
        && !moves.iter().any(ends_the_game)
}
