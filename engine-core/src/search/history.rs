//! Statistics on which moves have caused cutoffs.
//!
//! A quiet move is known by its squares and the threats on them, and by each of the last two moves. A capture is known
//! by its arrival and its victim.

use crate::{Bitboard, Board, Move, Piece};

/// Each score stays within plus and minus this.
pub(crate) const HISTORY_LIMIT: i32 = 16_384;

const ARRIVALS: usize = 6 * 64;
/// By colour, the threats on origin and target, and those squares.
const QUIET_SLOTS: usize = 2 * 4 * 64 * 64;

/// A piece and the square that it moves to, from its own side.
#[derive(Clone, Copy, Default)]
pub(crate) struct Arrival(u16);

impl Arrival {
    #[inline]
    pub(crate) fn of(board: &Board, mv: Move) -> Arrival {
        Arrival((64 * board.mover(mv).index() + mv.to().relative_to(board.side_to_move()).index()) as u16)
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

/// The moves one and two plies earlier, unless they were played before the root.
pub(crate) type Precursors = [Option<Arrival>; 2];

/// Where the scores of one quiet move are kept.
#[derive(Clone, Copy)]
pub(crate) struct Quiet {
    slot: u16,
    arrival: Arrival,
}

impl Quiet {
    /// `threats` are the squares that the other side attacks.
    #[inline]
    pub(crate) fn of(board: &Board, threats: Bitboard, mv: Move) -> Quiet {
        let danger = 2 * u16::from(threats.contains(mv.from())) + u16::from(threats.contains(mv.to()));
        let table = 4 * board.side_to_move().index() as u16 + danger;
        Quiet { slot: table * 64 * 64 + mv.to_bits() % (64 * 64), arrival: Arrival::of(board, mv) }
    }

    #[inline]
    fn slot(self) -> usize {
        usize::from(self.slot) % QUIET_SLOTS
    }
}

pub(crate) struct History {
    quiet: [i16; QUIET_SLOTS],
    /// By how long ago the earlier move was, its arrival, and the later one's.
    continuations: [Vec<[i16; ARRIVALS]>; 2],
    /// By victim, then by arrival.
    noisy: [[i16; ARRIVALS]; 6],
}

impl History {
    pub(crate) fn new() -> History {
        History {
            quiet: [0; QUIET_SLOTS],
            continuations: [(); 2].map(|()| vec![[0; ARRIVALS]; ARRIVALS]),
            noisy: [[0; ARRIVALS]; 6],
        }
    }

    pub(crate) fn clear(&mut self) {
        self.quiet.fill(0);
        self.continuations.iter_mut().for_each(|table| table.as_flattened_mut().fill(0));
        self.noisy.as_flattened_mut().fill(0);
    }

    /// Scores the quiet moves of a position. `weight` is that of each continuation, in sixteenths.
    #[inline]
    pub(crate) fn scorer(&self, precursors: Precursors, weight: i32) -> impl Fn(Quiet) -> i32 {
        let row =
            |back: usize| precursors[back].map_or(&[0; ARRIVALS], |earlier| &self.continuations[back][earlier.index()]);
        let (last, before_last) = (row(0), row(1));
        move |mv| {
            let continuations = i32::from(last[mv.arrival.index()]) + i32::from(before_last[mv.arrival.index()]);
            i32::from(self.quiet[mv.slot()]) + continuations * weight / 16
        }
    }

    #[inline]
    pub(crate) fn reward(&mut self, mv: Quiet, precursors: Precursors, bonus: i32) {
        nudge(&mut self.quiet[mv.slot()], bonus);
        self.reward_continuations(mv, precursors, bonus);
    }

    #[inline]
    pub(crate) fn reward_continuations(&mut self, mv: Quiet, precursors: Precursors, bonus: i32) {
        for (table, earlier) in self.continuations.iter_mut().zip(precursors) {
            if let Some(earlier) = earlier {
                nudge(&mut table[earlier.index()][mv.arrival.index()], bonus);
            }
        }
    }

    #[inline]
    pub(crate) fn noisy_score(&self, board: &Board, mv: Move) -> i32 {
        self.noisy[victim_index(board, mv)][Arrival::of(board, mv).index()].into()
    }

    #[inline]
    pub(crate) fn reward_noisy(&mut self, board: &Board, mv: Move, bonus: i32) {
        nudge(&mut self.noisy[victim_index(board, mv)][Arrival::of(board, mv).index()], bonus);
    }
}

/// No king is ever taken, so its place is free for promotions that take nothing.
#[inline]
fn victim_index(board: &Board, mv: Move) -> usize {
    board.victim(mv).unwrap_or(Piece::King).index()
}

/// Adds less the nearer the score already is to the limit, so that old results fade.
#[inline]
pub(crate) fn nudge(score: &mut i16, bonus: i32) {
    let old = i32::from(*score);
    *score = (old + bonus - old * bonus.abs() / HISTORY_LIMIT) as i16;
}
