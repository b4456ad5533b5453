//! Statistics on which quiet moves have caused cutoffs.

use crate::{Board, Move};

/// Scores stay within plus and minus this.
pub const HISTORY_LIMIT: i32 = 16_384;

pub struct History {
    /// By colour, then origin and target.
    quiet: [[i16; 64 * 64]; 2],
}

impl History {
    pub fn new() -> History {
        History { quiet: [[0; 64 * 64]; 2] }
    }

    pub fn clear(&mut self) {
        self.quiet.as_flattened_mut().fill(0);
    }

    #[inline]
    pub fn quiet(&self, board: &Board, mv: Move) -> i32 {
        self.quiet[board.side_to_move().index()][squares(mv)].into()
    }

    #[inline]
    pub fn reward_quiet(&mut self, board: &Board, mv: Move, bonus: i32) {
        nudge(&mut self.quiet[board.side_to_move().index()][squares(mv)], bonus);
    }
}

#[inline]
fn squares(mv: Move) -> usize {
    usize::from(mv.to_bits()) % (64 * 64)
}

/// Adds less the nearer the score already is to the limit, so that old results fade.
#[inline]
pub fn nudge(score: &mut i16, bonus: i32) {
    let old = i32::from(*score);
    *score = (old + bonus - old * bonus.abs() / HISTORY_LIMIT) as i16;
}
