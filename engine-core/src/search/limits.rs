//! When a search ends.

use std::{
    sync::atomic::{AtomicBool, AtomicU64},
    time::Duration,
};

use crate::Params;

/// The most moves that time is set aside for.
const HORIZON: u32 = 50;

/// The search ends at the first limit that it reaches. Without any it runs to its greatest depth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// Never exceeded. A node is one move made, null moves included.
    pub nodes: Option<u64>,
    pub depth: Option<u8>,
    pub move_time: Option<Duration>,
    pub clock: Option<Clock>,
}

/// The clock of the side to move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    pub remaining: Duration,
    pub increment: Duration,
    /// Moves until more time is added; `None` if this time is for the rest of the game.
    pub moves_to_go: Option<u32>,
}

/// What the threads of a search, and whoever started it, tell each other while it runs.
#[derive(Default)]
pub(crate) struct Signals {
    pub stop: AtomicBool,
    /// While this is set, no time limit ends the search.
    pub pondering: AtomicBool,
    /// Set when the main thread is done, to call back its helpers.
    pub(super) finished: AtomicBool,
    pub(super) helper_nodes: AtomicU64,
}

/// The time for one move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct TimeBudget {
    /// No new iteration starts after this, and pondering counts towards it.
    pub soft: Option<Duration>,
    /// The search is cut off here.
    pub hard: Option<Duration>,
}

impl TimeBudget {
    /// `overhead` is what each move loses outside the search.
    pub(crate) fn new(limits: &Limits, overhead: Duration, params: &Params) -> TimeBudget {
        let fixed = limits.move_time.map(|time| time.saturating_sub(overhead).max(time / 2));
        let Some(clock) = limits.clock else { return TimeBudget { soft: None, hard: fixed } };

        let usable = clock.remaining.saturating_sub(overhead);
        // Where the increment does not cover the overhead, the moves still to come drain the clock too.
        let drain =
            overhead.saturating_sub(clock.increment).saturating_mul(clock.moves_to_go.unwrap_or(HORIZON).min(HORIZON));
        let spare = usable.saturating_sub(drain).max(usable / 8);
        let share = match clock.moves_to_go {
            Some(moves) => spare / moves.clamp(1, HORIZON) / 3 * 2,
            None => thousandths(spare, params.time_share()),
        };
        // The last iteration overruns the aim. Without this cap that would drain the clock, until any delay lost the game.
        let gain = thousandths(clock.increment.saturating_sub(overhead), params.time_increment_share()).min(usable / 5);
        let aim = share.saturating_add(gain);
        let most = if clock.moves_to_go.is_some() { usable / 4 * 3 } else { usable / 2 };
        let hard = thousandths(aim, params.time_hard_factor()).min(most);
        TimeBudget { soft: Some(aim.min(hard)), hard: Some(fixed.map_or(hard, |fixed| fixed.min(hard))) }
    }
}

pub(super) fn thousandths(time: Duration, count: i32) -> Duration {
    (time / 1000).saturating_mul(count.max(0) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_lasts_even_if_every_move_runs_to_its_hard_limit() {
        let millis = Duration::from_millis;
        // Time, increment, moves in a period, and moves in the game. Each move loses half the stated overhead.
        for (time, increment, period, moves) in
            [(2_000, 20, None, 500), (10_000, 0, Some(40), 200), (60_000, 0, None, 80), (50, 1_000, None, 50)]
        {
            let mut clock = Clock { remaining: millis(time), increment: millis(increment), moves_to_go: None };
            for played in 0..moves {
                clock.moves_to_go = period.map(|period| period - played % period);
                let limits = Limits { clock: Some(clock), ..Limits::default() };
                let TimeBudget { soft, hard } = TimeBudget::new(&limits, millis(10), &Params::default());
                assert!(soft <= hard && soft > Some(Duration::ZERO), "{clock:?}");
                let left = clock.remaining.checked_sub(hard.unwrap() + millis(5)).expect("lost on time");
                clock.remaining = left + clock.increment + millis(if clock.moves_to_go == Some(1) { time } else { 0 });
            }
        }
    }

    #[test]
    fn a_long_game_keeps_a_reserve_against_delays() {
        let millis = Duration::from_millis;
        for (time, increment) in [(500, 10), (2_000, 20), (8_000, 80)] {
            let mut clock = Clock { remaining: millis(time), increment: millis(increment), moves_to_go: None };
            for _ in 0..300 {
                let limits = Limits { clock: Some(clock), ..Limits::default() };
                let TimeBudget { soft, hard } = TimeBudget::new(&limits, millis(10), &Params::default());
                // A move takes about 1.6 times its aim.
                clock.remaining -= (soft.unwrap() * 8 / 5).min(hard.unwrap()) + millis(1);
                assert!(clock.remaining > millis(80), "{clock:?}");
                clock.remaining += clock.increment;
            }
        }
    }
}
