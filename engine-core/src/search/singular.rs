//! Singular extensions: how much deeper the table's move is searched, by how far it stands out from the others.

use std::ops::ControlFlow;

use super::{
    alpha_beta::Special,
    node::Node,
    table::{Bound, Entry},
    thread::Thread,
};
use crate::score::is_decisive;

impl Thread<'_> {
    /// The plies to add to the table's move if no other comes near it; or a score, if another refutes the node too.
    #[inline]
    pub(crate) fn test_singularity(&mut self, node: &Node, entry: Entry) -> ControlFlow<i32, i32> {
        let (params, &Node { board, beta, depth, ply, is_pv, .. }) = (self.params, node);
        let is_candidate = depth >= params.singular_depth()
            && entry.depth >= depth - params.singular_entry_depth()
            && matches!(entry.bound, Bound::Lower | Bound::Exact)
            && !is_decisive(entry.score)
            // Extensions could otherwise follow each other for ever.
            && (1..2 * self.root_depth).contains(&ply);
        let Some(mv) = entry.best.filter(|&mv| is_candidate && board.is_legal(mv)) else {
            return ControlFlow::Continue(0);
        };

        let bar = entry.score - params.singular_margin() * depth / 16;
        let others = Node { alpha: bar - 1, beta: bar, depth: (depth - 1) / 2, is_pv: false, ..*node };
        let score = self.search_moves(others, Special::Excluded(mv)).score;
        if self.stopped {
            ControlFlow::Break(0)
        } else if score < bar {
            // Singular extension, or a double or a triple one.
            let is_double = !is_pv && score < bar - params.singular_double_margin();
            let is_triple = is_double && mv.is_quiet() && score < bar - params.singular_triple_margin();
            ControlFlow::Continue(1 + i32::from(is_double) + i32::from(is_triple))
        } else if bar >= beta && !is_pv {
            // Multi-cut: another move beats beta too.
            ControlFlow::Break(bar)
        } else if entry.score >= beta {
            // Negative extensions, here and below.
            ControlFlow::Continue(-params.singular_rival_plies())
        } else {
            ControlFlow::Continue(-params.singular_cut_plies() * i32::from(node.is_cut))
        }
    }
}
