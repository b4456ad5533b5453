//! The static evaluation as the search uses it: corrected, and no more exact than the window needs.

use std::ops::Range;

use super::{table::RawEval, thread::Thread};
use crate::{Board, eval::Evaluation, score::MAX_EVAL};

#[derive(Clone, Copy)]
pub(crate) struct Judgement {
    /// What the search goes by.
    pub score: i32,
    /// What the table keeps.
    pub raw: RawEval,
    /// What searches have found the evaluator to miss in such positions. It is part of `score`.
    pub correction: i32,
}

impl Judgement {
    /// The raw score fades as the fifty-move rule draws near.
    #[inline]
    fn new(board: &Board, raw: RawEval, correction: i32) -> Judgement {
        let faded = raw.score * (256 - i32::from(board.halfmove_clock().min(100))) / 256;
        Judgement { score: (faded + correction).clamp(-MAX_EVAL, MAX_EVAL), raw, correction }
    }
}

impl Thread<'_> {
    /// Judges a position that is not in check. `known` is its raw evaluation, if that has been made before.
    #[inline]
    pub(crate) fn judge(&mut self, board: &Board, ply: usize, known: Option<RawEval>) -> Judgement {
        let correction = self.corrections.get(board, self.precursors(ply), self.params);
        let raw = known.filter(|raw| !raw.is_glance).unwrap_or_else(|| self.evaluate(board));
        Judgement::new(board, raw, correction)
    }

    /// Lazy evaluation: far from the window, the network's glance is enough.
    ///
    /// This is for quiescence alone, since the main search compares the evaluations of different plies, and learns from them.
    #[inline]
    pub(crate) fn judge_lazily(
        &mut self,
        board: &Board,
        ply: usize,
        window: Range<i32>,
        known: Option<RawEval>,
    ) -> Judgement {
        let (params, correction) = (self.params, self.corrections.get(board, self.precursors(ply), self.params));
        let raw = known.or_else(|| self.evaluation.glance(board).map(|score| RawEval { score, is_glance: true }));
        let is_enough = |&Judgement { score, raw, .. }: &Judgement| {
            let doubt = params.glance_margin() + params.glance_share() * score.abs() / 256;
            !raw.is_glance || score + doubt <= window.start || score - doubt >= window.end
        };
        let first = raw.map(|raw| Judgement::new(board, raw, correction)).filter(is_enough);
        first.unwrap_or_else(|| Judgement::new(board, self.evaluate(board), correction))
    }

    #[inline]
    pub(crate) fn evaluate(&mut self, board: &Board) -> RawEval {
        RawEval { score: self.evaluation.evaluate(board), is_glance: false }
    }

    /// A judgement outside check, if making it is about as quick as reading the table.
    #[inline]
    pub(crate) fn judge_if_cheap(&mut self, board: &Board, ply: usize) -> Option<Judgement> {
        let is_cheap = matches!(self.evaluation, Evaluation::Classical(..)) && !board.in_check();
        is_cheap.then(|| self.judge(board, ply, None))
    }
}
