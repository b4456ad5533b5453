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
    pub fn prune_node(&mut self, node: &Node, static_eval: i32, entry: Option<Entry>) -> Option<i32> {
        let (params, &Node { board, beta, depth, ply, .. }) = (self.params, node);
        if is_decisive(beta) {
            return None;
        }
        let eval = entry.map_or(static_eval, |entry| entry.improve(static_eval));
        let plies_of_risk = depth - i32::from(self.is_improving(ply));
        let risk = params.rfp_margin() * plies_of_risk + params.rfp_unrest() * self.frames[ply].unrest / 16;
        if depth <= params.rfp_depth() && eval - risk >= beta {
            return Some((eval + beta) / 2);
        }

        if depth <= params.razor_depth() && eval + params.razor_margin() * depth < node.alpha {
            let score = self.quiesce(board, node.alpha, beta, ply);
            if score <= node.alpha {
                return Some(score);
            }
        }

        // With only pawns, having to move is too often a burden for a null move to prove anything.
        let may_pass = self.frames[ply - 1].played.is_some() && board.officers(board.side_to_move()).any();
        let needed = beta + (params.null_margin() - params.null_margin_per_ply() * depth).max(0);
        if may_pass && depth >= params.null_depth() && eval >= needed {
            let surplus = (eval - beta).min(params.null_surplus_max());
            let reduction =
                params.null_base() + params.null_per_depth() * depth + params.null_per_pawn() * surplus / 100;
            let next = board.pass()?;
            if !self.descend(board, None, ply) {
                return Some(0);
            }
            let score = -self.search(node.scout(&next, beta - 1, depth - reduction / PLY, !node.is_cut));
            self.ascend();
            if score >= beta || self.stopped {
                return Some(if is_decisive(score) { beta } else { score });
            }
        }
        self.try_captures(node, static_eval, entry)
    }

    /// ProbCut: a capture that beats beta by a margin in a much shallower search would beat it in the full one too.
    #[inline]
    fn try_captures(&mut self, node: &Node, eval: i32, entry: Option<Entry>) -> Option<i32> {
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
                score = -self.search(node.scout(&next, bar - 1, depth - SHALLOWER, !node.is_cut));
            }
            self.ascend();
            if score >= bar || self.stopped {
                return Some(if is_decisive(score) { score } else { score - params.probcut_margin() });
            }
        }
        None
    }
}
