//! How the search uses tablebases.

use super::thread::Thread;
use crate::{Board, MoveList, Score, score::TABLEBASE_WIN, syzygy::Wdl};

/// A winning side may choose freely while it can reset the fifty-move counter before that reaches this.
const RELAXED_PLIES: u16 = 40;

impl Thread<'_> {
    /// Drops the root moves that spoil the result, if the tables cover the root.
    pub(crate) fn keep_tablebase_moves(&mut self, moves: &mut MoveList) {
        let board = self.request.game.board();
        let Some(mut rated) = self.tablebases.and_then(|tables| tables.rate_moves(board)) else { return };
        self.tablebase_hits += rated.len() as u64;
        rated.retain(|rated| moves.contains(&rated.mv));
        let Some(best) = rated.iter().map(|rated| rated.wdl).max() else { return };
        rated.retain(|rated| rated.wdl == best);
        if best == Wdl::Win {
            let shortest = rated.iter().map(|rated| rated.distance).min().unwrap_or(0);
            let keys = self.request.game.repeatable_keys();
            let has_repeated = (0..keys.len()).any(|i| keys[i] == board.key() || keys[..i].contains(&keys[i]));
            let slack = if has_repeated { 0 } else { RELAXED_PLIES.saturating_sub(board.halfmove_clock()) };
            rated.retain(|rated| rated.distance <= shortest.max(slack));
        }
        moves.retain(|mv| rated.iter().any(|rated| rated.mv == *mv));
        self.root_wdl = Some(best);
        // Every move left has the same result, so probes would only hide the way to mate.
        self.tablebases = None;
    }

    /// The position's score, if a capture or pawn move has just led into the tables.
    #[inline]
    pub(crate) fn probe_tablebases(&mut self, board: &Board, ply: usize) -> Option<i32> {
        let wdl = self.tablebases.filter(|_| board.halfmove_clock() == 0)?.probe(board)?;
        self.tablebase_hits += 1;
        Some(score_of(wdl, ply))
    }

    /// A root score as it is reported: the tables' verdict outranks anything but a mate.
    pub(crate) fn shown_score(&self, score: i32) -> Score {
        match self.root_wdl {
            Some(wdl) if wdl == Wdl::Draw || Score(score).mate_in().is_none() => Score(score_of(wdl, 0)),
            _ => Score(score),
        }
    }
}

fn score_of(wdl: Wdl, ply: usize) -> i32 {
    match wdl {
        Wdl::Loss => ply as i32 - TABLEBASE_WIN,
        Wdl::Draw => 0,
        Wdl::Win => TABLEBASE_WIN - ply as i32,
    }
}
