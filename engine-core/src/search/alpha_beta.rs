//! Principal variation search.

use std::ops::ControlFlow;

use super::{
    history::Quiet,
    late_moves::Turn,
    learning::Failures,
    node::Node,
    picker::Picker,
    table::{Bound, Entry},
    thread::Thread,
};
use crate::{
    Board, Move,
    score::{INFINITE, MATE, MAX_EVAL, MAX_PLY},
};

/// What the move loop does with one particular move.
#[derive(Clone, Copy)]
pub(crate) enum Special {
    /// Tries it first, and searches it this many plies deeper.
    First(Option<Move>, i32),
    /// Leaves it out, to see how the others fare.
    Excluded(Move),
}

impl Thread<'_> {
    pub(crate) fn search_root(&mut self, board: &Board, alpha: i32, beta: i32, depth: i32) -> i32 {
        self.search(Node { board, alpha, beta, depth, ply: 0, is_pv: true, is_cut: false })
    }

    pub(crate) fn search(&mut self, mut node: Node) -> i32 {
        let Node { board, ply, .. } = node;
        self.variations[ply].clear();
        self.deepest_ply = self.deepest_ply.max(ply);
        if ply > 0 {
            if self.is_draw(board) {
                return 0;
            }
            // Mate distance pruning: no line from here can beat a mate that is already nearer.
            node.alpha = node.alpha.max(-MATE + ply as i32);
            node.beta = node.beta.min(MATE - ply as i32 - 1);
            if node.alpha >= node.beta {
                return node.alpha;
            }
        }
        // Check extension: a position in check is never left to quiescence.
        if board.in_check() {
            node.depth = node.depth.max(1);
        }
        if node.depth <= 0 || ply >= MAX_PLY {
            return self.quiesce(board, node.alpha, node.beta, ply);
        }

        if node.depth >= self.params.null_depth() {
            self.table.prefetch(board.likely_key_after(None));
        }
        // Transposition table cutoff.
        let entry = self.table.probe(board.key(), ply);
        if let Some(entry) = entry
            && !node.is_pv
            && entry.depth >= node.depth
            && entry.settles(node.alpha, node.beta)
            && board.halfmove_clock() < 90
        {
            return entry.score;
        }

        // Tablebase probe.
        if ply > 0
            && let Some(score) = self.probe_tablebases(board, ply)
        {
            return score;
        }

        // Static evaluation, and the pruning that rests on it.
        let known = entry.and_then(|entry| entry.eval);
        let judged = (!board.in_check()).then(|| self.judge(board, ply, known));
        self.frames[ply].eval = judged.map(|judged| judged.score);
        self.frames[ply].complexity = judged.map_or(0, |judged| judged.correction.abs());
        self.frames[ply].was_pv = node.is_pv || entry.is_some_and(|entry| entry.was_pv);
        self.frames[ply].is_improving = self.frames[ply].eval > ply.checked_sub(2).and_then(|at| self.frames[at].eval);
        self.frames[ply + 1].killer = None;
        self.frames[ply + 2].cutoffs = 0;
        if let Some(judged) = judged {
            if entry.is_none() {
                self.table.store(board.key(), ply, Entry::of_evaluation(judged.raw));
            }
            self.learn_from_evaluation(ply, judged.score);
            node.depth += self.hindsight(&node, judged.score);
            if !node.is_pv
                && let Some(score) = self.prune_node(&node, judged.score, entry)
            {
                return score;
            }
            self.frames[ply].is_improving |= judged.score >= node.beta;
        }
        let first = if ply == 0 { self.root_moves.first().copied() } else { entry.and_then(|entry| entry.best) };
        // Internal iterative reduction: without a move to try first the search is slow, and a shallower one finds such a
        // move for the next iteration.
        if first.is_none() && (node.is_pv || node.is_cut) && node.depth >= self.params.unguided_depth() {
            node.depth -= 1;
        }
        self.frames[ply].threats = board.threats();

        // Singular extension and multi-cut.
        let extension = match entry.map_or(ControlFlow::Continue(0), |entry| self.test_singularity(&node, entry)) {
            ControlFlow::Continue(extension) => extension,
            ControlFlow::Break(score) => return score,
        };
        let mut result = self.search_moves(node, Special::First(first, extension));
        if self.stopped {
            return 0;
        }
        if let Some(judged) = judged {
            result.eval = Some(judged.raw);
        }
        if result.bound == Bound::Upper {
            self.learn_from_failure(&node);
        }
        // Correction history. A capture's gain is no fault of the evaluation, and a bound on the wrong side of it says
        // nothing.
        if let Some(eval) = self.frames[ply].eval
            && result.best.is_none_or(Move::is_quiet)
            && result.settles(eval, eval)
        {
            self.corrections.learn(board, self.precursors(ply), result.score - eval, node.depth, self.params);
        }
        // Transposition table store. With some of its moves left out, the root's score is not the position's.
        if ply > 0 || self.root_moves.len() == board.count_legal_moves() as usize {
            self.table.store(board.key(), ply, result);
        }
        result.score
    }

    /// The move loop. The entry that it returns lacks only the static evaluation.
    pub(crate) fn search_moves(&mut self, mut node: Node, special: Special) -> Entry {
        let Node { board, depth, ply, .. } = node;
        let mut result = Entry::upper_bound(-INFINITE, depth, self.frames[ply].was_pv);
        let (first, extension, excluded) = match special {
            Special::First(first, extension) => (first, extension, None),
            Special::Excluded(mv) => (None, 0, Some(mv)),
        };
        // Against a king that cannot move any check may mate, whatever it gives away.
        let spares_checks = board.is_other_king_walled_in();
        let follows_noisy = first.is_some_and(|first| !first.is_quiet());
        let mut picker = Picker::new(first, true).sparing_checks(spares_checks);
        let mut failed = Failures::default();
        let mut count = 0;

        loop {
            // Nothing is skipped until some move is known to escape mate.
            let may_prune = ply > 0 && result.score >= -MAX_EVAL && board.officers(board.side_to_move()).any();
            // Late move pruning and futility pruning.
            if may_prune && self.are_quiets_hopeless(&node, count + 1) {
                picker.skip_quiets();
            }
            let Some(mv) = picker.next(board, self, ply) else { break };
            if Some(mv) == excluded || (ply == 0 && !self.root_moves.contains(&mv)) {
                continue;
            }
            count += 1;
            let quiet = mv.is_quiet().then(|| Quiet::of(board, self.frames[ply].threats.all, mv));
            let history = quiet.map_or_else(|| self.history.noisy_score(board, mv), self.quiet_scorer(ply));
            let may_mate = spares_checks && board.is_direct_check(mv);
            let turn = Turn { mv, count, history, follows_noisy, may_mate };
            let may_prune = may_prune && !may_mate;
            // History pruning.
            if may_prune && self.has_failed_too_often(&node, turn) {
                picker.skip_quiets();
                continue;
            }
            // Futility pruning of captures, and SEE pruning.
            if may_prune && (self.gains_too_little(&node, turn) || self.loses_too_much(&node, turn)) {
                continue;
            }
            self.table.prefetch(board.likely_key_after(Some(mv)));
            if !self.descend(board, Some(mv), ply) {
                return result;
            }
            self.frames[ply].quiet = quiet;
            let nodes_before = self.nodes;
            let new_depth = if count == 1 { depth - 1 + extension } else { depth - 1 };
            let score = self.search_move(&node, turn, new_depth, result.score);
            self.ascend();
            if ply == 0 && count == 1 {
                self.best_move_nodes += self.nodes - nodes_before;
            }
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
                    self.frames[ply].cutoffs += 1;
                    self.learn_from_cutoff(&node, mv, score, &failed);
                    break;
                }
            }
            failed.note(mv);
        }
        if count == 0 && excluded.is_some() {
            result.score = node.alpha;
        } else if count == 0 {
            result.score = if board.in_check() { -MATE + ply as i32 } else { 0 };
            result.bound = Bound::Exact;
        }
        result
    }

    /// Scores a move: cheaply at first, and in full only if it looks better than `best_score`, the best so far.
    #[inline]
    fn search_move(&mut self, node: &Node, turn: Turn, mut depth: i32, best_score: i32) -> i32 {
        let next = &node.board.play(turn.mv);

        if turn.count > 1 || !node.is_pv {
            // Late move reduction.
            let reduced = (depth - self.reduction(node, turn, next)).max(1);
            if reduced < depth {
                self.frames[node.ply].reduction = depth - reduced;
                let score = -self.search(node.null_window(next, node.alpha, reduced, true));
                self.frames[node.ply].reduction = 0;
                if score <= node.alpha || self.stopped {
                    return score;
                }
                self.learn_from_re_search(node.ply);
                depth += self.re_search_adjustment(node, score - best_score);
            }
            // Null-window search at full depth.
            let score = -self.search(node.null_window(next, node.alpha, depth, !node.is_cut));
            if score <= node.alpha || !node.is_pv || self.stopped {
                return score;
            }
        }
        // Full-window search.
        let (alpha, beta) = (-node.beta, -node.alpha);
        -self.search(Node { board: next, alpha, beta, depth, ply: node.ply + 1, is_pv: true, is_cut: false })
    }
}
