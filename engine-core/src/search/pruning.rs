//! The ways to leave a node before its moves are searched.

use super::{
    node::{Node, PLY},
    picker::Picker,
    table::Entry,
    thread::Thread,
};
use crate::score::is_decisive;

impl Thread<'_> {
    /// A score, if the position is so clear that its moves need no full search.
    #[inline]
    pub(crate) fn prune_node(&mut self, node: &Node, static_eval: i32, entry: Option<Entry>) -> Option<i32> {
        let (params, &Node { board, beta, depth, ply, .. }) = (self.params, node);
        if is_decisive(beta) {
            return None;
        }
        let eval = entry.map_or(static_eval, |entry| entry.improve(static_eval));

        // Reverse futility pruning: the position is so good that no reply is likely to bring it down to beta.
        let frame = &self.frames[ply];
        let risk =
            params.rfp_margin() * (depth - i32::from(frame.is_improving)) + params.rfp_unrest() * frame.complexity / 16;
        let spare = eval - risk - beta;
        if depth <= params.rfp_depth()
            && eval >= beta
            && spare >= -params.rfp_unthreatened()
            && (spare >= params.rfp_threatened() || !board.threats().are_serious(board))
        {
            return Some((eval + beta) / 2);
        }

        // Razoring: the position is so bad that only a capture could lift it to alpha.
        if depth <= params.razor_depth()
            && eval + params.razor_margin() * depth < node.alpha
            && !board.is_other_king_walled_in()
        {
            let score = self.quiesce(board, node.alpha, beta, ply);
            if score <= node.alpha {
                return Some(score);
            }
        }

        // Null move pruning: the position beats beta even if the other side moves twice. With only pawns, zugzwang is
        // too common for that to prove anything.
        let may_try_null = self.frames[ply - 1].played.is_some() && board.officers(board.side_to_move()).any();
        let needed = beta + (params.null_margin() - params.null_margin_per_ply() * depth).max(0);
        if may_try_null && depth >= params.null_depth() && eval >= needed {
            let surplus = (eval - beta).min(params.null_surplus_max());
            let reduction =
                params.null_base() + params.null_per_depth() * depth + params.null_per_pawn() * surplus / 100;
            let next = board.null_move()?;
            if !self.descend(board, None, ply) {
                return Some(0);
            }
            let score = -self.search(node.null_window(&next, beta - 1, depth - reduction / PLY, !node.is_cut));
            self.ascend();
            if score >= beta || self.stopped {
                return Some(if is_decisive(score) { beta } else { score });
            }
        }
        self.probcut(node, static_eval, entry)
    }

    /// ProbCut: a capture that beats beta by a margin in a much shallower search would beat it in the full one too.
    #[inline]
    fn probcut(&mut self, node: &Node, eval: i32, entry: Option<Entry>) -> Option<i32> {
        const SHALLOWER: i32 = 4;
        let (params, &Node { board, beta, depth, ply, .. }) = (self.params, node);
        let bar = beta + params.probcut_margin();
        let is_refuted = |entry: Entry| entry.depth > depth - SHALLOWER && entry.score < bar;
        if depth < params.probcut_depth() || is_decisive(bar) || entry.is_some_and(is_refuted) {
            return None;
        }
        let mut picker = Picker::new(entry.and_then(|entry| entry.best), false);
        while let Some(mv) = picker.next(board, self, ply) {
            if !board.exchange_wins(mv, bar - eval, &self.piece_values) {
                continue;
            }
            if !self.descend(board, Some(mv), ply) {
                return Some(0);
            }
            let next = board.play(mv);
            let mut score = -self.quiesce(&next, -bar, 1 - bar, ply + 1);
            if score >= bar && !self.stopped {
                score = -self.search(node.null_window(&next, bar - 1, depth - SHALLOWER, !node.is_cut));
            }
            self.ascend();
            if score >= bar || self.stopped {
                return Some(if is_decisive(score) { score } else { score - params.probcut_margin() });
            }
        }
        None
    }
}
