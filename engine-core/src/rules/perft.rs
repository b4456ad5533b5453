use super::Board;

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
        2 => board.legal_moves().iter().map(|&mv| u64::from(board.play(mv).count_legal_moves())).sum(),
        _ => board.legal_moves().iter().map(|&mv| perft(&board.play(mv), depth - 1)).sum(),
    }
}
