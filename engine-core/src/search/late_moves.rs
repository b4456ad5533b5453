//! Which moves of a node are skipped, and which are searched less deeply.

use super::{
    history::HISTORY_LIMIT,
    node::{Node, PLY},
    thread::Thread,
};
use crate::{Board, Move};

/// A move whose turn has come.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub mv: Move,
    /// 1 for the first move of its node.
    pub count: i32,
    pub history: i32,
    /// Whether the table's move is a capture or a promotion, which a quiet move seldom beats.
    pub follows_noisy: bool,
    /// Whether it checks a king that is walled in. Such a move is neither skipped nor reduced.
    pub may_mate: bool,
}

impl Thread<'_> {
    /// Late move pruning and futility pruning: whether the quiet moves from the `count`th on can be skipped.
    #[inline]
    pub(crate) fn are_quiets_hopeless(&self, &Node { alpha, depth, ply, .. }: &Node, count: i32) -> bool {
        let params = self.params;
        let Some(eval) = self.frames[ply].eval else { return false };
        let enough =
            (params.lmp_base() + params.lmp_scale() * depth * depth) << i32::from(self.frames[ply].is_improving);
        let depth = self.likely_depth(depth, count);
        let hope = eval + params.futility_base() + params.futility_margin() * depth;
        16 * count > enough || (depth <= params.futility_depth() && hope <= alpha)
    }

    /// History pruning: whether a quiet move's history is so bad that it, and all after it, can be skipped.
    #[inline]
    pub(crate) fn has_failed_too_often(&self, &Node { depth, .. }: &Node, turn: Turn) -> bool {
        let params = self.params;
        turn.mv.is_quiet()
            && depth <= params.history_pruning_depth()
            && turn.history < -params.history_pruning_margin() * depth
    }

    /// Futility pruning: whether a capture would leave the score far below alpha even if it won its victim for nothing.
    #[inline]
    pub(crate) fn gains_too_little(
        &self,
        &Node { board, alpha, depth, ply, .. }: &Node,
        Turn { mv, .. }: Turn,
    ) -> bool {
        let params = self.params;
        let Some(eval) = self.frames[ply].eval else { return false };
        !mv.is_quiet()
            && depth <= params.futility_noisy_depth()
            && eval + board.immediate_gain(mv, &self.piece_values) + params.futility_noisy_margin() * depth <= alpha
            && !board.play(mv).in_check()
    }

    /// SEE pruning: whether the static exchange on the move's square loses more than the depth can make up for.
    #[inline]
    pub(crate) fn loses_too_much(&self, &Node { board, depth, ply, .. }: &Node, turn: Turn) -> bool {
        let (params, mv) = (self.params, turn.mv);
        let (depth, allowed) = if !mv.is_quiet() {
            let credit = turn.history * params.exchange_noisy_history() / 1024;
            (depth, (params.exchange_noisy_margin() * depth + credit).max(0))
        } else if self.frames[ply].threats.all.contains(mv.to()) {
            let depth = self.likely_depth(depth, turn.count);
            (depth, params.exchange_quiet_margin() * depth * depth)
        } else {
            return false;
        };
        depth <= params.exchange_depth() && !board.exchange_wins(mv, -allowed, &self.piece_values)
    }

    /// Late move reduction: the plies by which a late move is first searched less deeply.
    #[inline]
    pub(crate) fn reduction(&self, node: &Node, turn: Turn, next: &Board) -> i32 {
        const FEW_CUTOFFS: i32 = 2;
        let (params, frame) = (self.params, &self.frames[node.ply]);
        if node.depth < params.lmr_depth() || turn.count <= 1 + i32::from(node.is_pv) || turn.may_mate {
            return 0;
        }
        let for_kind = match turn.mv.is_quiet() {
            true => params.lmr_after_noisy() * i32::from(turn.follows_noisy),
            false => -params.lmr_noisy(),
        };
        let parts = self.base_reduction(node.depth, turn.count) + for_kind
            - params.lmr_pv() * i32::from(node.is_pv)
            - params.lmr_was_pv() * i32::from(frame.was_pv)
            - params.lmr_unrest() * frame.complexity / 100
            + params.lmr_easy_replies() * i32::from(self.frames[node.ply + 1].cutoffs > FEW_CUTOFFS)
            - params.lmr_check() * i32::from(next.in_check())
            + params.lmr_cut_node() * i32::from(node.is_cut)
            + params.lmr_not_improving() * i32::from(!frame.is_improving)
            - params.lmr_history() * turn.history / (HISTORY_LIMIT / 2);
        parts.max(0) / PLY
    }

    /// Hindsight: the plies to add to a reduced search, once the evaluation shows what the move has done for its side.
    #[inline]
    pub(crate) fn hindsight(&self, &Node { depth, ply, .. }: &Node, eval: i32) -> i32 {
        let params = self.params;
        let Some(earlier) = ply.checked_sub(1).map(|earlier| &self.frames[earlier]) else { return 0 };
        let Some(before) = earlier.eval else { return 0 };
        let gain = -eval - before;
        let was_too_much = earlier.reduction >= params.hindsight_deeper_plies() && gain > 0;
        let was_too_little =
            earlier.reduction >= params.hindsight_shallower_plies() && -gain > params.hindsight_margin() && depth > 1;
        i32::from(was_too_much) - i32::from(was_too_little)
    }

    /// The plies to add to the re-search of a move whose reduced search has beaten the best so far by `lead`.
    #[inline]
    pub(crate) fn re_search_adjustment(&self, node: &Node, lead: i32) -> i32 {
        let is_deeper = lead > self.params.lmr_deeper_margin() && node.ply < 2 * self.root_depth;
        i32::from(is_deeper) - i32::from(lead < self.params.lmr_shallower_margin())
    }

    /// The depth by which a late quiet move's margins are set, since it would be reduced anyway.
    #[inline]
    fn likely_depth(&self, depth: i32, count: i32) -> i32 {
        (depth - self.base_reduction(depth, count) * self.params.lmr_in_margins() / (16 * PLY)).max(1)
    }

    #[inline]
    fn base_reduction(&self, depth: i32, count: i32) -> i32 {
        self.params.lmr_base() + self.params.lmr_scale() * log2(depth) * log2(count) / (16 * 16)
    }
}

/// The binary logarithm of a positive number in sixteenths, linear between powers of two.
#[inline]
fn log2(n: i32) -> i32 {
    let whole = n.max(1).ilog2();
    16 * whole as i32 + ((n << 4) >> whole) - 16
}
