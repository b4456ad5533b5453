//! Quiescence: the search of captures and promotions that lets a position settle before it is judged.

use super::{
    picker::Picker,
    table::{Bound, Entry},
    thread::Thread,
};
use crate::{
    Board, Move, Piece,
    rules::Threats,
    score::{MATE, MAX_EVAL, MAX_PLY},
};

impl Thread<'_> {
    pub(crate) fn quiesce(&mut self, board: &Board, mut alpha: i32, beta: i32, ply: usize) -> i32 {
        if ply >= MAX_PLY {
            return self.evaluate(board).score;
        }
        let in_check = board.in_check();
        // A cheap evaluation is done sooner than the table's entry arrives from memory, and often makes it needless.
        let early = self.judge_if_cheap(board, ply);
        if let Some(judged) = early
            && judged.score >= beta
        {
            return judged.score;
        }
        // Transposition table cutoff.
        let entry = self.table.probe(board.key(), ply);
        if let Some(entry) = entry
            && entry.settles(alpha, beta)
        {
            return entry.score;
        }

        let mut result = Entry::upper_bound(-MATE + ply as i32, 0, entry.is_some_and(|entry| entry.was_pv));
        if in_check {
            self.frames[ply].threats = Threats::default();
        } else {
            // Stand pat: the side to move may decline every capture.
            let judged =
                early.unwrap_or_else(|| self.judge_lazily(board, ply, alpha..beta, entry.and_then(|entry| entry.eval)));
            (result.score, result.eval) = (judged.score, Some(judged.raw));
            if let Some(entry) = entry {
                result.score = entry.improve(result.score);
            }
            if result.score >= beta {
                if entry.is_none() {
                    self.table.store(board.key(), ply, Entry::of_evaluation(judged.raw));
                }
                return result.score;
            }
            alpha = alpha.max(result.score);
        }

        let stand_pat = result.score;
        let mut picker = Picker::new(entry.and_then(|entry| entry.best), in_check);
        let mut moves_left = self.params.quiescence_moves();
        while let Some(mv) = picker.next(board, self, ply) {
            let escapes_mate = result.score >= -MAX_EVAL;
            if escapes_mate && (mv.is_quiet() || moves_left <= 0) {
                break;
            }
            if escapes_mate && !self.is_worth_trying(board, mv, stand_pat, alpha) {
                continue;
            }
            if !self.descend(board, Some(mv), ply) {
                return 0;
            }
            moves_left -= 1;
            let next = board.play(mv);
            self.table.prefetch(next.key());
            self.deepest_ply = self.deepest_ply.max(ply + 1);
            let score = if self.is_draw(&next) { 0 } else { -self.quiesce(&next, -beta, -alpha, ply + 1) };
            self.ascend();
            if self.stopped {
                return 0;
            }
            result.score = result.score.max(score);
            if score > alpha {
                alpha = score;
                result.best = Some(mv);
                if score >= beta {
                    result.bound = Bound::Lower;
                    break;
                }
            }
        }
        self.table.store(board.key(), ply, result);
        result.score
    }

    /// Delta pruning and SEE pruning: whether a capture or promotion could lift the score from `stand_pat` above `alpha`.
    #[inline]
    fn is_worth_trying(&self, board: &Board, mv: Move, stand_pat: i32, alpha: i32) -> bool {
        let shortfall = if board.in_check() { i32::MIN } else { alpha - stand_pat - self.params.quiescence_futility() };
        mv.promotion().is_none_or(|piece| piece == Piece::Queen)
            && board.exchange_wins(mv, shortfall.max(self.params.quiescence_exchange()), &self.piece_values)
    }
}
