//! What the result of a node teaches about its moves, and about the move that led to it.

use arrayvec::ArrayVec;

use super::{history::Quiet, node::Node, thread::Thread};
use crate::Move;

/// The first moves of each kind that a node has searched without a cutoff.
#[derive(Default)]
pub(crate) struct Failures {
    quiet: ArrayVec<Move, 32>,
    noisy: ArrayVec<Move, 32>,
}

impl Failures {
    #[inline]
    pub(crate) fn note(&mut self, mv: Move) {
        let moves = if mv.is_quiet() { &mut self.quiet } else { &mut self.noisy };
        if !moves.is_full() {
            moves.push(mv);
        }
    }
}

impl Thread<'_> {
    pub(crate) fn learn_from_cutoff(&mut self, node: &Node, best: Move, score: i32, failed: &Failures) {
        let &Node { board, beta, depth, ply, .. } = node;
        let (params, precursors, threats) = (self.params, self.precursors(ply), self.frames[ply].threats.all);
        // A cutoff that the evaluation did not foresee, or a wide one, teaches as much as a deeper one.
        let is_surprise = self.frames[ply].eval.is_some_and(|eval| eval < beta);
        let is_wide = score - beta > params.history_wide_cutoff();
        let depth = depth + params.history_surprise() * (i32::from(is_surprise) + i32::from(is_wide));
        let bonus = self.bonus(depth);
        let penalty = params.history_penalty_slope() * depth - params.history_penalty_offset();
        let penalty = penalty.clamp(0, params.history_penalty_max());
        if best.is_quiet() {
            self.frames[ply].killer = Some(best);
            self.history.reward(Quiet::of(board, threats, best), precursors, bonus);
            for &mv in &failed.quiet {
                self.history.reward(Quiet::of(board, threats, mv), precursors, -penalty);
            }
        } else {
            self.history.reward_noisy(board, best, bonus);
        }
        for &mv in &failed.noisy {
            self.history.reward_noisy(board, mv, -penalty);
        }
    }

    /// The quiet move that is being searched from `ply` has beaten alpha although it was reduced.
    #[inline]
    pub(crate) fn learn_from_re_search(&mut self, ply: usize) {
        if let Some(mv) = self.frames[ply].quiet {
            self.history.reward_continuations(mv, self.precursors(ply), self.params.history_re_search());
        }
    }

    /// No move was good enough here, so the quiet move that led here is a good one.
    #[inline]
    pub(crate) fn learn_from_failure(&mut self, &Node { depth, ply, .. }: &Node) {
        if let Some(earlier) = ply.checked_sub(1)
            && let Some(mv) = self.frames[earlier].quiet
        {
            let bonus = self.bonus(depth) * self.params.history_refutation() / 16;
            self.history.reward(mv, self.precursors(earlier), bonus);
        }
    }

    /// A quiet move that raises the static evaluation is worth trying early.
    #[inline]
    pub(crate) fn learn_from_evaluation(&mut self, ply: usize, eval: i32) {
        if let Some(earlier) = ply.checked_sub(1).map(|earlier| self.frames[earlier])
            && let Some((mv, before)) = earlier.quiet.zip(earlier.eval)
        {
            const LARGEST_GAIN: i32 = 100;
            let gain = (self.params.history_tempo() - eval - before).clamp(-LARGEST_GAIN, LARGEST_GAIN);
            self.history.reward(mv, [None; 2], gain * self.params.history_evaluation());
        }
    }

    #[inline]
    fn bonus(&self, depth: i32) -> i32 {
        let params = self.params;
        (params.history_bonus_slope() * depth - params.history_bonus_offset()).clamp(0, params.history_bonus_max())
    }
}
