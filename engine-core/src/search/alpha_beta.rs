//! Principal variation search.

use std::ops::ControlFlow;

use arrayvec::ArrayVec;

use super::{
    history::HISTORY_LIMIT,
    picker::Picker,
    table::{Bound, Entry},
    thread::Thread,
};
use crate::{
    Board, Move,
    score::{INFINITE, MATE, MAX_EVAL, MAX_PLY, is_decisive},
};

/// Reductions are reckoned in this many parts of a ply.
const PLY: i32 = 256;

/// A position to search, with its window.
#[derive(Clone, Copy)]
struct Node<'a> {
    board: &'a Board,
    alpha: i32,
    beta: i32,
    depth: i32,
    ply: usize,
    /// Whether an exact score and a variation are wanted.
    is_pv: bool,
    /// Whether a cutoff is expected.
    is_cut: bool,
}

/// What the move loop does with one particular move.
#[derive(Clone, Copy)]
enum Special {
    /// Tries it first, and searches it this many plies deeper.
    First(Option<Move>, i32),
    /// Leaves it out, to see how the others fare.
    Excluded(Move),
}

impl Node<'_> {
    /// The child that only tests whether a move scores more than `bar`.
    #[inline]
    fn scout<'b>(&self, board: &'b Board, bar: i32, depth: i32, is_cut: bool) -> Node<'b> {
        Node { board, alpha: -bar - 1, beta: -bar, depth, ply: self.ply + 1, is_pv: false, is_cut }
    }
}

impl Thread<'_> {
    pub fn search_root(&mut self, board: &Board, alpha: i32, beta: i32, depth: i32) -> i32 {
        self.search(Node { board, alpha, beta, depth, ply: 0, is_pv: true, is_cut: false })
    }

    fn search(&mut self, mut node: Node) -> i32 {
        let Node { board, ply, .. } = node;
        self.variations[ply].clear();
        self.deepest_ply = self.deepest_ply.max(ply);
        if ply > 0 {
            if self.is_draw(board) {
                return 0;
            }
            // No line from here can beat a mate that is already nearer.
            node.alpha = node.alpha.max(-MATE + ply as i32);
            node.beta = node.beta.min(MATE - ply as i32 - 1);
            if node.alpha >= node.beta {
                return node.alpha;
            }
        }
        if board.in_check() {
            node.depth = node.depth.max(1);
        }
        if node.depth <= 0 || ply >= MAX_PLY {
            return self.quiesce(board, node.alpha, node.beta, ply);
        }

        if node.depth >= self.params.null_depth() {
            self.table.prefetch(board.likely_key_after(None));
        }
        let entry = self.table.probe(board.key(), ply);
        if let Some(entry) = entry
            && !node.is_pv
            && entry.depth >= node.depth
            && entry.settles(node.alpha, node.beta)
            && board.halfmove_clock() < 90
        {
            return entry.score;
        }

        if ply > 0
            && let Some(score) = self.probe_tablebases(board, ply)
        {
            return score;
        }

        let raw_eval = (!board.in_check()).then(|| entry.map_or_else(|| self.raw_eval(board), |entry| entry.eval));
        self.frames[ply].eval = raw_eval.map(|raw| self.adjust_eval(board, raw));
        if let Some(eval) = self.frames[ply].eval
            && !node.is_pv
        {
            // A stored bound on the right side of the evaluation is the better guess.
            let guess = entry.filter(|entry| entry.settles(eval, eval) && !is_decisive(entry.score));
            if let Some(score) = self.prune_node(&node, guess.map_or(eval, |entry| entry.score)) {
                return score;
            }
        }

        let extension = match entry.map_or(ControlFlow::Continue(0), |entry| self.test_singularity(&node, entry)) {
            ControlFlow::Continue(extension) => extension,
            ControlFlow::Break(score) => return score,
        };
        let first = if ply == 0 { self.root_moves.first().copied() } else { entry.and_then(|entry| entry.best) };
        let mut result = self.search_moves(node, Special::First(first, extension));
        if self.stopped {
            return 0;
        }
        result.eval = raw_eval.unwrap_or(0);
        // A capture's gain is no fault of the evaluation, and a bound on the wrong side of it says nothing.
        if let Some(eval) = self.frames[ply].eval
            && result.best.is_none_or(Move::is_quiet)
            && result.settles(eval, eval)
        {
            self.corrections.learn(board, result.score - eval, node.depth, self.params);
        }
        // With some of its moves left out, the root's score is not the position's.
        if ply > 0 || self.root_moves.len() == board.count_legal_moves() as usize {
            self.table.store(board.key(), ply, result);
        }
        result.score
    }

    /// Whether the side to move stands better than at its previous turn.
    #[inline]
    fn is_improving(&self, ply: usize) -> bool {
        self.frames[ply].eval > ply.checked_sub(2).and_then(|earlier| self.frames[earlier].eval)
    }

    /// A score, if the position is so clear that its moves need no full search.
    #[inline]
    fn prune_node(&mut self, node: &Node, eval: i32) -> Option<i32> {
        let (params, &Node { board, beta, depth, ply, .. }) = (self.params, node);
        if is_decisive(beta) {
            return None;
        }
        let plies_of_risk = depth - i32::from(self.is_improving(ply));
        if depth <= params.rfp_depth() && eval - params.rfp_margin() * plies_of_risk >= beta {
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
        if may_pass && depth >= params.null_depth() && eval >= beta {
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
        None
    }

    /// The plies to add to the table's move if no other comes near it; or a score, if another refutes the node too.
    #[inline]
    fn test_singularity(&mut self, node: &Node, entry: Entry) -> ControlFlow<i32, i32> {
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
            ControlFlow::Continue(1 + i32::from(!is_pv && score < bar - params.singular_double_margin()))
        } else if bar >= beta && !is_pv {
            ControlFlow::Break(bar)
        } else {
            ControlFlow::Continue(-i32::from(entry.score >= beta))
        }
    }

    /// The move loop. The entry that it returns lacks only the static evaluation.
    fn search_moves(&mut self, mut node: Node, special: Special) -> Entry {
        let Node { board, depth, ply, .. } = node;
        let mut result = Entry { best: None, score: -INFINITE, eval: 0, depth, bound: Bound::Upper };
        let (first, extension, excluded) = match special {
            Special::First(first, extension) => (first, extension, None),
            Special::Excluded(mv) => (None, 0, Some(mv)),
        };
        let mut picker = Picker::new(first, true);
        let mut failed_quiets = ArrayVec::<Move, 32>::new();
        let mut count = 0;

        loop {
            // Nothing is skipped until some move is known to escape mate.
            let may_prune = ply > 0 && result.score >= -MAX_EVAL && board.officers(board.side_to_move()).any();
            if may_prune && self.are_quiets_hopeless(&node, count + 1) {
                picker.skip_quiets();
            }
            let Some(mv) = picker.next(board, self, ply) else { break };
            if Some(mv) == excluded || (ply == 0 && !self.root_moves.contains(&mv)) {
                continue;
            }
            count += 1;
            if may_prune && self.loses_too_much(&node, mv) {
                continue;
            }
            self.table.prefetch(board.likely_key_after(Some(mv)));
            if !self.descend(board, Some(mv), ply) {
                return result;
            }
            let score = self.search_move(&node, mv, count, depth - 1 + if count == 1 { extension } else { 0 });
            self.ascend();
            if self.stopped {
                return result;
            }

            result.score = result.score.max(score);
            if score > node.alpha {
                node.alpha = score;
                result.best = Some(mv);
                result.bound = Bound::Exact;
                if node.is_pv {
                    self.extend_variation(ply, mv);
                }
                if ply == 0 {
                    self.root_score = score;
                }
                if score >= node.beta {
                    result.bound = Bound::Lower;
                    self.learn_from_cutoff(&node, mv, &failed_quiets);
                    break;
                }
            }
            if mv.is_quiet() && !failed_quiets.is_full() {
                failed_quiets.push(mv);
            }
        }
        if count == 0 && excluded.is_some() {
            result.score = node.alpha;
        } else if count == 0 {
            result.score = if board.in_check() { -MATE + ply as i32 } else { 0 };
            result.bound = Bound::Exact;
        }
        result
    }

    /// Whether quiet moves from the `count`th on are too unpromising to search.
    #[inline]
    fn are_quiets_hopeless(&self, &Node { alpha, depth, ply, .. }: &Node, count: i32) -> bool {
        let (params, Some(eval)) = (self.params, self.frames[ply].eval) else { return false };
        let enough = (params.lmp_base() + params.lmp_scale() * depth * depth) << i32::from(self.is_improving(ply));
        let hope = eval + params.futility_base() + params.futility_margin() * depth;
        16 * count > enough || (depth <= params.futility_depth() && hope <= alpha)
    }

    #[inline]
    fn loses_too_much(&self, &Node { board, depth, .. }: &Node, mv: Move) -> bool {
        let params = self.params;
        let margin =
            if mv.is_quiet() { params.exchange_quiet_margin() * depth } else { params.exchange_noisy_margin() };
        depth <= params.exchange_depth() && !board.exchange_wins(mv, -margin * depth, &self.piece_values)
    }

    /// Scores the `count`th move: cheaply at first, and in full only if it looks better than the best so far.
    #[inline]
    fn search_move(&mut self, node: &Node, mv: Move, count: i32, depth: i32) -> i32 {
        let next = &node.board.play(mv);

        if count > 1 || !node.is_pv {
            let reduced = (depth - self.reduction(node, mv, next, count)).max(1);
            if reduced < depth {
                let score = -self.search(node.scout(next, node.alpha, reduced, true));
                if score <= node.alpha || self.stopped {
                    return score;
                }
            }
            let score = -self.search(node.scout(next, node.alpha, depth, !node.is_cut));
            if score <= node.alpha || !node.is_pv || self.stopped {
                return score;
            }
        }
        let (alpha, beta) = (-node.beta, -node.alpha);
        -self.search(Node { board: next, alpha, beta, depth, ply: node.ply + 1, is_pv: true, is_cut: false })
    }

    /// The plies by which a late move is first searched less deeply.
    #[inline]
    fn reduction(&self, node: &Node, mv: Move, next: &Board, count: i32) -> i32 {
        let params = self.params;
        if node.depth < params.lmr_depth() || count <= 1 + i32::from(node.is_pv) || !mv.is_quiet() {
            return 0;
        }
        let parts = params.lmr_base() + params.lmr_scale() * log2(node.depth) * log2(count) / (16 * 16)
            - params.lmr_pv() * i32::from(node.is_pv)
            - params.lmr_check() * i32::from(next.in_check())
            + params.lmr_cut_node() * i32::from(node.is_cut)
            + params.lmr_not_improving() * i32::from(!self.is_improving(node.ply))
            - params.lmr_history() * self.quiet_scorer(node.board, node.ply)(mv) / (HISTORY_LIMIT / 2);
        parts.max(0) / PLY
    }

    fn learn_from_cutoff(&mut self, node: &Node, best: Move, failed_quiets: &[Move]) {
        if !best.is_quiet() {
            return;
        }
        let (params, precursors) = (self.params, self.precursors(node.ply));
        let bonus = params.history_bonus_slope() * node.depth - params.history_bonus_offset();
        let penalty = params.history_penalty_slope() * node.depth - params.history_penalty_offset();
        self.history.reward(node.board, precursors, best, bonus.clamp(0, params.history_bonus_max()));
        for &mv in failed_quiets {
            self.history.reward(node.board, precursors, mv, -penalty.clamp(0, params.history_penalty_max()));
        }
    }
}

/// The binary logarithm of a positive number in sixteenths, linear between powers of two.
#[inline]
fn log2(n: i32) -> i32 {
    let whole = n.max(1).ilog2();
    16 * whole as i32 + ((n << 4) >> whole) - 16
}
