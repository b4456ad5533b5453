//! The static evaluation as the search uses it: corrected, and no more exact than the window needs.

use std::ops::Range;

use super::thread::Thread;
use crate::{Board, eval::Evaluation, score::MAX_EVAL};

pub struct Judgement {
    /// What the search goes by.
    pub score: i32,
    /// What the table keeps: the evaluator's score, unless a glance was enough.
    pub raw: Option<i32>,
}

impl Thread<'_> {
    /// Judges a position that is not in check. `known` is its raw evaluation, if that has been made before.
    #[inline]
    pub fn judge(
        &mut self,
        board: &Board,
        ply: usize,
        window: Range<i32>,
        depth: i32,
        known: Option<i32>,
    ) -> Judgement {
        if known.is_none()
            && let Some(glance) = self.evaluation.glance(board)
        {
            let (params, score) = (self.params, self.adjust_eval(board, ply, glance));
            let doubt =
                params.glance_margin() + params.glance_per_ply() * depth + params.glance_share() * score.abs() / 256;
            if score + doubt <= window.start || score - doubt >= window.end {
                return Judgement { score, raw: None };
            }
        }
        let raw = known.unwrap_or_else(|| self.raw_eval(board));
        Judgement { score: self.adjust_eval(board, ply, raw), raw: Some(raw) }
    }

    /// The evaluator's score, which is what the table keeps.
    #[inline]
    pub fn raw_eval(&mut self, board: &Board) -> i32 {
        self.evaluation.evaluate(board)
    }

    /// The raw evaluation outside check, if computing it is about as quick as reading it from the table.
    #[inline]
    pub fn cheap_eval(&mut self, board: &Board) -> Option<i32> {
        (matches!(self.evaluation, Evaluation::Classical(..)) && !board.in_check()).then(|| self.raw_eval(board))
    }

    /// A raw evaluation, faded as the fifty-move rule draws near and corrected by what searches have found.
    #[inline]
    pub fn adjust_eval(&self, board: &Board, ply: usize, raw: i32) -> i32 {
        let faded = raw * (256 - i32::from(board.halfmove_clock().min(100))) / 256;
        (faded + self.corrections.get(board, self.precursors(ply), self.params)).clamp(-MAX_EVAL, MAX_EVAL)
    }
}
