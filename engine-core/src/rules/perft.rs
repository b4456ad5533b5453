use super::Board;
use crate::cpu::with_best_instructions;

/// Counts the move sequences of length `depth`, on one thread and without a hash table.
///
/// ```
/// use opposition_core::{Board, perft};
///
/// assert_eq!(perft(&Board::start(), 3), 8_902);
/// ```
pub fn perft(board: &Board, depth: u8) -> u64 {
    match depth {
        0 => 1,
        1 => board.count_legal_moves().into(),
        2 => with_best_instructions(
            #[inline(always)]
            || last_two_plies(board),
        ),
        _ => board.legal_moves().iter().map(|&mv| perft(&board.play(mv), depth - 1)).sum(),
    }
}

#[inline(always)]
fn last_two_plies(board: &Board) -> u64 {
    let mut nodes = 0;
    for &mv in &board.legal_moves() {
        nodes += u64::from(board.play_inline(mv).count_inline());
    }
    nodes
}
