//! Iterative deepening: the loop at the root.

use super::{
    SearchResult,
    picker::Picker,
    thread::{Thread, Variation},
};
use crate::{
    Board, Move, MoveList, Score,
    score::{INFINITE, MATE, MAX_PLY},
};

const MAX_DEPTH: u8 = MAX_PLY as u8 - 8;

/// One of the best lines so far.
pub(crate) struct Progress<'a> {
    pub depth: u8,
    pub deepest_ply: usize,
    /// 1 for the best line.
    pub rank: usize,
    pub score: Score,
    pub nodes: u64,
    pub permille_full: usize,
    /// The main thread's.
    pub tablebase_hits: u64,
    pub moves: &'a [Move],
}

#[derive(Clone)]
struct Line {
    score: i32,
    moves: Variation,
}

impl Thread<'_> {
    /// Searches one ply deeper at a time until a limit is reached. Returns the result and the expected reply.
    pub(crate) fn deepen(&mut self, mut report: Option<&mut dyn FnMut(&Progress)>) -> (SearchResult, Option<Move>) {
        let board = self.request.game.board();
        let mut candidates = self.candidates(board);
        if candidates.is_empty() {
            let score = Score(if board.in_check() { -MATE } else { 0 });
            return (SearchResult { best: None, score, depth: 0, nodes: 0 }, None);
        }
        // What to play if not even one move can be searched.
        let mut best = Line { score: self.evaluate(board).score, moves: Variation::from_iter([candidates[0]]) };
        // Further lines exist only in analysis, so a game never allocates here.
        let lines = if self.is_main { self.request.lines.clamp(1, candidates.len()) } else { 1 };
        let mut others: Vec<Line> = Vec::with_capacity(lines - 1);
        let mut completed = 0;

        for depth in 1..=self.request.limits.depth.unwrap_or(MAX_DEPTH).clamp(1, MAX_DEPTH) {
            (self.root_depth, self.deepest_ply) = (depth.into(), 0);
            let (earlier_move, earlier_score) = (best.moves[0], best.score);
            // A move that was searched to the end counts even if its iteration was cut short.
            if let Some(line) = self.best_line(board, &mut candidates, depth, Some(best.score)) {
                let displaced = std::mem::replace(&mut best, line);
                // If this iteration is cut short, the last report still has every line, and none twice.
                if let Some(slot) = others.iter().position(|other| other.moves[0] == best.moves[0]) {
                    others[slot] = displaced;
                    others[..=slot].rotate_right(1);
                }
            }
            let mut found = Vec::with_capacity(lines - 1);
            for rank in 1..lines {
                let expected = others.get(rank - 1).map(|line| line.score);
                found.extend(self.best_line(board, &mut candidates[rank..], depth, expected));
            }
            if self.stopped {
                break;
            }
            completed = depth;
            others = found;
            // A later line may, through the table, score higher than an earlier one.
            for line in others.iter_mut() {
                if line.score > best.score {
                    std::mem::swap(line, &mut best);
                }
            }
            others.sort_by_key(|line| -line.score);
            for (slot, line) in candidates.iter_mut().zip([&best].into_iter().chain(&others)) {
                *slot = line.moves[0];
            }
            self.report(&mut report, completed, &best, &others);
            if best.moves[0] != earlier_move {
                self.best_move_nodes = 0;
            }
            self.patience = self.patience_after(earlier_score - best.score);
            if self.is_main && self.has_searched_enough(&best, depth, candidates.len()) {
                break;
            }
        }
        if self.stopped {
            self.report(&mut report, completed.max(1), &best, &others);
        }
        let (score, nodes) = (self.shown_score(best.score), self.total_nodes());
        (SearchResult { best: Some(best.moves[0]), score, depth: completed, nodes }, best.moves.get(1).copied())
    }

    /// The root moves that may be played, the most promising first.
    fn candidates(&mut self, board: &Board) -> MoveList {
        let mut moves = board.legal_moves();
        if !self.request.only.is_empty() {
            moves.retain(|mv| self.request.only.contains(mv));
        }
        self.keep_tablebase_moves(&mut moves);
        let mut picker = Picker::new(self.table.probe(board.key(), 0).and_then(|entry| entry.best), true);
        if let Some(first) = picker.next(board, self, 0) {
            move_to_front(&mut moves, first);
        }
        moves
    }

    /// Finds the best of `moves` and puts it first. `None` if the search stopped before it had a result.
    fn best_line(&mut self, board: &Board, moves: &mut [Move], depth: u8, expected: Option<i32>) -> Option<Line> {
        // Aspiration windows: a narrow window around the expected score is faster. It widens while the score is outside.
        let mut width = self.params.aspiration_window();
        let (mut alpha, mut beta) = match expected {
            Some(score) if i32::from(depth) >= self.params.aspiration_depth() => (score - width, score + width),
            _ => (-INFINITE, INFINITE),
        };
        let (mut line, mut fail_highs) = (None, 0);
        loop {
            self.root_moves.clear();
            self.root_moves.extend(moves.iter().copied());
            // A move that is better than expected needs less proof.
            let depth = (i32::from(depth) - self.params.aspiration_shortening().min(fail_highs)).max(1);
            let score = self.search_root(board, alpha.max(-INFINITE), beta.min(INFINITE), depth);
            if let Some(&best) = self.variations[0].first() {
                move_to_front(moves, best);
                line = Some(Line { score: self.root_score, moves: self.variations[0].clone() });
            }
            if self.stopped || (alpha < score && score < beta) {
                return line;
            }
            width += 1 + width * self.params.aspiration_growth() / 16;
            if score <= alpha {
                (alpha, beta, fail_highs) = (score - width, alpha.midpoint(beta), 0);
            } else {
                (beta, fail_highs) = (score + width, fail_highs + 1);
            }
        }
    }

    /// A move gets more time while other moves are hard to refute, and when the score has just `fallen`.
    fn patience_after(&self, fallen: i32) -> i32 {
        let params = self.params;
        let share = (1000 * self.best_move_nodes / self.nodes.max(1)) as i32;
        let for_doubt = params.time_when_sure() + params.time_for_doubt() * (1000 - share) / 1000;
        for_doubt * (1000 + params.time_for_fall() * fallen.clamp(0, 100)) / 1000
    }

    fn has_searched_enough(&self, best: &Line, depth: u8, choices: usize) -> bool {
        let mate = Score(best.score).mate_in();
        if self.request.mate.zip(mate).is_some_and(|(wanted, found)| (1..=wanted).contains(&found)) {
            return true;
        }
        if self.clock_started.is_none() || self.budget.soft.is_none() {
            return false;
        }
        let mate_is_certain = mate.is_some_and(|moves| i32::from(depth) > 4 * moves.abs() + 4);
        (choices == 1 && depth >= 4) || mate_is_certain || self.is_past_soft_limit()
    }

    fn report(&self, report: &mut Option<&mut dyn FnMut(&Progress)>, depth: u8, best: &Line, others: &[Line]) {
        let Some(report) = report else { return };
        for (line, rank) in [best].into_iter().chain(others).zip(1..) {
            report(&Progress {
                depth,
                deepest_ply: self.deepest_ply.max(line.moves.len()),
                rank,
                score: self.shown_score(line.score),
                nodes: self.total_nodes(),
                permille_full: self.table.permille_full(),
                tablebase_hits: self.tablebase_hits,
                moves: &line.moves,
            });
        }
    }
}

fn move_to_front(moves: &mut [Move], mv: Move) {
    if let Some(place) = moves.iter().position(|&other| other == mv) {
        moves[..=place].rotate_right(1);
    }
}
