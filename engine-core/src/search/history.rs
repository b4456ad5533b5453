//! Statistics on which quiet moves have caused cutoffs: anywhere, and after each of the last two moves.

use crate::{Board, Move};

/// Each score stays within plus and minus this.
pub const HISTORY_LIMIT: i32 = 16_384;

const ARRIVALS: usize = 6 * 64;

/// A piece and the square that it moves to, from its own side.
#[derive(Clone, Copy, Default)]
pub struct Arrival(u16);

impl Arrival {
    #[inline]
    pub fn of(board: &Board, mv: Move) -> Arrival {
        Arrival((64 * board.mover(mv).index() + mv.to().relative_to(board.side_to_move()).index()) as u16)
    }
}

/// The moves one and two plies earlier, unless they were played before the root.
pub type Precursors = [Option<Arrival>; 2];

pub struct History {
    /// By colour, then origin and target.
    quiet: [[i16; 64 * 64]; 2],
    /// By how long ago the earlier move was, its arrival, and the later one's.
    continuations: [Vec<[i16; ARRIVALS]>; 2],
}

impl History {
    pub fn new() -> History {
        History { quiet: [[0; 64 * 64]; 2], continuations: [(); 2].map(|()| vec![[0; ARRIVALS]; ARRIVALS]) }
    }

    pub fn clear(&mut self) {
        self.quiet.as_flattened_mut().fill(0);
        self.continuations.iter_mut().for_each(|table| table.as_flattened_mut().fill(0));
    }

    /// Scores the quiet moves of a position. `weight` is that of each continuation, in sixteenths.
    #[inline]
    pub fn scorer<'a>(&'a self, board: &'a Board, precursors: Precursors, weight: i32) -> impl Fn(Move) -> i32 + 'a {
        let quiet = &self.quiet[board.side_to_move().index()];
        let row = |back: usize| {
            precursors[back].map_or(&[0; ARRIVALS], |earlier| &self.continuations[back][usize::from(earlier.0)])
        };
        let (last, before_last) = (row(0), row(1));
        move |mv| {
            let arrival = usize::from(Arrival::of(board, mv).0);
            i32::from(quiet[squares(mv)]) + (i32::from(last[arrival]) + i32::from(before_last[arrival])) * weight / 16
        }
    }

    #[inline]
    pub fn reward(&mut self, board: &Board, precursors: Precursors, mv: Move, bonus: i32) {
        nudge(&mut self.quiet[board.side_to_move().index()][squares(mv)], bonus);
        let arrival = usize::from(Arrival::of(board, mv).0);
        for (table, earlier) in self.continuations.iter_mut().zip(precursors) {
            if let Some(earlier) = earlier {
                nudge(&mut table[usize::from(earlier.0)][arrival], bonus);
            }
        }
    }
}

#[inline]
fn squares(mv: Move) -> usize {
    usize::from(mv.to_bits()) % (64 * 64)
}

/// Adds less the nearer the score already is to the limit, so that old results fade.
#[inline]
pub fn nudge(score: &mut i16, bonus: i32) {
    let old = i32::from(*score);
    *score = (old + bonus - old * bonus.abs() / HISTORY_LIMIT) as i16;
}
