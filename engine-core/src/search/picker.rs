//! Hands out moves best first, generating each group only when the one before it has failed to cut off.

use arrayvec::ArrayVec;

use super::{history::Quiet, thread::Thread};
use crate::{Board, Move, MoveList, rules::MAX_MOVES};

/// The low bits of a sort key hold the move's place in the list.
const INDEX_BITS: u32 = 9;
/// The sort key of a move that has been handed out.
const TAKEN: i32 = i32::MIN;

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
    /// Whether quiet checks are handed out even after the other quiet moves have been given up.
    spares_checks: bool,
    /// Quiescence makes its own test of the exchange.
    postpones_losses: bool,
    moves: MoveList,
    /// A sort key for each of `moves`.
    keys: ArrayVec<i32, MAX_MOVES>,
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
            spares_checks: false,
            postpones_losses: wants_quiets,
            moves: MoveList::new(),
            keys: ArrayVec::new(),
            postponed: ArrayVec::new(),
        }
    }

    #[inline]
    pub(crate) fn sparing_checks(mut self, spares_checks: bool) -> Picker {
        self.spares_checks = spares_checks;
        self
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
            let score = |mv: Move| {
                8 * board.immediate_gain(mv, values) - board.mover(mv).index() as i32
                    + thread.history.noisy_score(board, mv) * weight / 1024
            };
            self.rank_by(score);
        }
        if self.stage == Stage::Noisy {
            while let Some(mv) = self.take_best() {
                let is_good = !self.postpones_losses || thread.seems_good(board, mv);
                if is_good || self.postponed.try_push(mv).is_err() {
                    return Some(mv);
                }
            }
            self.stage = Stage::Quiet;
            self.forget_moves();
            if self.wants_quiets || self.spares_checks {
                board.add_quiet_moves(&mut self.moves);
                let (params, history, frame) = (thread.params, thread.quiet_scorer(ply), &thread.frames[ply]);
                let safe_checks = board.checking_squares().map(|squares| squares & !frame.threats.all);
                let score = |mv: Move| {
                    history(Quiet::of(board, frame.threats.all, mv))
                        + params.threat_bonus() * frame.threats.relief(board, mv)
                        + params.killer_bonus() * i32::from(Some(mv) == frame.killer)
                        + params.check_bonus() * i32::from(safe_checks[board.mover(mv).index()].contains(mv.to()))
                };
                self.rank_by(score);
            }
        }
        if self.stage == Stage::Quiet {
            while let Some(mv) = self.upcoming.take().or_else(|| self.take_best()) {
                self.upcoming = self.take_best();
                if self.wants_quiets || board.is_direct_check(mv) {
                    thread.table.prefetch(board.likely_key_after(self.upcoming));
                    return Some(mv);
                }
            }
            self.stage = Stage::Postponed;
        }
        self.postponed.pop_at(0)
    }

    /// Hands out no more quiet moves, but for checks if it spares those.
    #[inline]
    pub(crate) fn skip_quiets(&mut self) {
        self.wants_quiets = false;
        if self.stage == Stage::Quiet && !self.spares_checks {
            self.upcoming = None;
            self.forget_moves();
        }
    }

    #[inline]
    fn forget_moves(&mut self) {
        self.moves.clear();
        self.keys.clear();
    }

    #[inline]
    fn rank_by(&mut self, score: impl Fn(Move) -> i32) {
        self.keys.extend(self.moves.iter().zip(0..).map(|(&mv, index)| score(mv) << INDEX_BITS | index));
    }

    #[inline]
    fn take_best(&mut self) -> Option<Move> {
        loop {
            // A plain maximum, always of as many keys, has no branches to mispredict.
            let key = self.keys.iter().fold(TAKEN, |best, &key| best.max(key));
            if key == TAKEN {
                return None;
            }
            let index = key as usize % (1 << INDEX_BITS);
            self.keys[index] = TAKEN;
            let mv = self.moves[index];
            if Some(mv) != self.table_move {
                return Some(mv);
            }
        }
    }
}

impl Thread<'_> {
    /// Whether a capture or a promotion comes before the quiet moves. The better its history, the more it may lose.
    #[inline]
    fn seems_good(&self, board: &Board, mv: Move) -> bool {
        let credit = self.history.noisy_score(board, mv) * self.params.exchange_good_history() / 1024;
        board.exchange_wins(mv, self.params.exchange_good() - credit, &self.piece_values)
    }
}
