//! Hands out moves best first, generating each group only when the one before it has failed to cut off.

use arrayvec::ArrayVec;

use super::{history::Quiet, thread::Thread};
use crate::{Board, Move, MoveList, rules::MAX_MOVES};

/// The low bits of a sort key hold the move's place in the list.
const INDEX_BITS: u32 = 9;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    TableMove,
    GenerateNoisy,
    Noisy,
    Quiet,
    Postponed,
}

pub(crate) struct Picker {
    stage: Stage,
    table_move: Option<Move>,
    /// The next quiet move. It is picked a turn early, so that its entry in the table has time to come from memory.
    upcoming: Option<Move>,
    wants_quiets: bool,
    /// Quiescence makes its own test of the exchange.
    postpones_losses: bool,
    moves: MoveList,
    scores: ArrayVec<i32, MAX_MOVES>,
    /// Captures that seem to lose material, in the order in which they came up.
    postponed: ArrayVec<Move, 32>,
}

impl Picker {
    /// `table_move` need not be legal.
    #[inline]
    pub(crate) fn new(table_move: Option<Move>, wants_quiets: bool) -> Picker {
        Picker {
            stage: Stage::TableMove,
            table_move,
            upcoming: None,
            wants_quiets,
            postpones_losses: wants_quiets,
            moves: MoveList::new(),
            scores: ArrayVec::new(),
            postponed: ArrayVec::new(),
        }
    }

    #[inline]
    pub(crate) fn next(&mut self, board: &Board, thread: &Thread, ply: usize) -> Option<Move> {
        if self.stage == Stage::TableMove {
            self.stage = Stage::GenerateNoisy;
            if let Some(mv) = self.table_move
                && (self.wants_quiets || !mv.is_quiet())
                && board.is_legal(mv)
            {
                return Some(mv);
            }
        }
        if self.stage == Stage::GenerateNoisy {
            self.stage = Stage::Noisy;
            board.add_noisy_moves(&mut self.moves);
            self.moves.iter().for_each(|&mv| thread.table.prefetch(board.likely_key_after(Some(mv))));
            // MVV-LVA: most valuable victim first, then least valuable attacker, unless their histories say otherwise.
            let (values, weight) = (&thread.piece_values, thread.params.history_noisy());
            let score = |&mv: &Move| {
                8 * board.immediate_gain(mv, values) - board.mover(mv).index() as i32
                    + thread.history.noisy_score(board, mv) * weight / 1024
            };
            self.scores.extend(self.moves.iter().map(score));
        }
        if self.stage == Stage::Noisy {
            while let Some(mv) = self.take_best() {
                let is_good = !self.postpones_losses
                    || board.exchange_wins(mv, thread.params.exchange_good(), &thread.piece_values);
                if is_good || self.postponed.try_push(mv).is_err() {
                    return Some(mv);
                }
            }
            self.stage = Stage::Quiet;
            if self.wants_quiets {
                board.add_quiet_moves(&mut self.moves);
                let (params, history, frame) = (thread.params, thread.quiet_scorer(ply), &thread.frames[ply]);
                let safe_checks = board.checking_squares().map(|squares| squares & !frame.threats);
                let score = |&mv: &Move| {
                    history(Quiet::of(board, frame.threats, mv))
                        + params.killer_bonus() * i32::from(Some(mv) == frame.killer)
                        + params.check_bonus() * i32::from(safe_checks[board.mover(mv).index()].contains(mv.to()))
                };
                self.scores.extend(self.moves.iter().map(score));
            }
        }
        if self.stage == Stage::Quiet {
            if let Some(mv) = self.upcoming.take().or_else(|| self.take_best()) {
                self.upcoming = self.take_best();
                thread.table.prefetch(board.likely_key_after(self.upcoming));
                return Some(mv);
            }
            self.stage = Stage::Postponed;
        }
        self.postponed.pop_at(0)
    }

    /// Hands out no more quiet moves.
    #[inline]
    pub(crate) fn skip_quiets(&mut self) {
        self.wants_quiets = false;
        if self.stage == Stage::Quiet {
            self.upcoming = None;
            self.moves.clear();
            self.scores.clear();
        }
    }

    #[inline]
    fn take_best(&mut self) -> Option<Move> {
        loop {
            // A plain maximum has no branches to mispredict.
            let key = self.scores.iter().zip(0..).map(|(score, index)| score << INDEX_BITS | index).max()?;
            let index = key as usize % (1 << INDEX_BITS);
            self.scores.swap_remove(index);
            let mv = self.moves.swap_remove(index);
            if Some(mv) != self.table_move {
                return Some(mv);
            }
        }
    }
}
