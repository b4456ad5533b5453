//! A player's limit during a game.

use std::time::Duration;

use opposition_model::Limit;

/// Engines use all of a fixed move time, so they always overrun it a little.
const LEAST_MOVE_TIME_GRACE: Duration = Duration::from_millis(250);
/// Keeps absurd limits from overflowing an `Instant`.
const LONGEST: Duration = Duration::from_secs(1 << 30);

/// What a player may spend on its next move. Each limit that is set applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Budget {
    pub nodes: Option<u64>,
    pub depth: Option<u32>,
    pub move_time: Option<Duration>,
    pub clock: Option<Clock>,
    margin: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Clock {
    pub remaining: Duration,
    pub increment: Duration,
    /// `None` in sudden death.
    pub moves_to_go: Option<u32>,
    base: Duration,
    period: Option<u32>,
}

impl Budget {
    /// The budget at the start of a game, with its times multiplied by `scale`. A clock starts with one increment.
    pub(crate) fn new(limit: &Limit, margin_ms: u32, scale: f64) -> Self {
        let scaled = |milliseconds: u64| scaled(milliseconds, scale);
        Self {
            nodes: limit.nodes,
            depth: limit.depth,
            move_time: limit.move_time_ms.map(|time_ms| scaled(time_ms.into())),
            clock: limit.clock.map(|clock| Clock {
                remaining: scaled(clock.base_ms) + scaled(clock.increment_ms),
                increment: scaled(clock.increment_ms),
                moves_to_go: clock.moves,
                base: scaled(clock.base_ms),
                period: clock.moves,
            }),
            margin: Duration::from_millis(margin_ms.into()),
        }
    }

    /// The budget for a search outside a run.
    pub(crate) fn unscaled(limit: &Limit) -> Self {
        Self::new(limit, 0, 1.0)
    }

    /// A move that takes longer than this loses on time.
    pub(crate) fn allowance(&self) -> Option<Duration> {
        let by_move = self.move_time.map(|time| time + time.max(LEAST_MOVE_TIME_GRACE));
        let by_clock = self.clock.map(|clock| clock.remaining);
        by_move.into_iter().chain(by_clock).min().map(|time| time + self.margin)
    }

    /// Charges a move that was made within the allowance.
    pub(crate) fn spend(&mut self, time: Duration) {
        let Some(clock) = &mut self.clock else { return };
        clock.remaining = clock.remaining.saturating_sub(time) + clock.increment;
        match clock.moves_to_go {
            None => {}
            Some(0 | 1) => {
                clock.remaining += clock.base;
                clock.moves_to_go = clock.period;
            }
            Some(moves) => clock.moves_to_go = Some(moves - 1),
        }
    }
}

fn scaled(milliseconds: u64, scale: f64) -> Duration {
    Duration::from_millis(milliseconds).min(LONGEST).mul_f64(scale)
}

/// The limit that a [`Budget`] with this scale plays by, to the nearest millisecond.
pub(crate) fn scaled_limit(limit: &Limit, scale: f64) -> Limit {
    let rounded = |milliseconds: u64| (scaled(milliseconds, scale).as_secs_f64() * 1000.0).round() as u64;
    Limit {
        move_time_ms: limit.move_time_ms.map(|time_ms| rounded(time_ms.into()).clamp(1, u32::MAX.into()) as u32),
        clock: limit.clock.map(|clock| opposition_model::Clock {
            base_ms: rounded(clock.base_ms),
            increment_ms: rounded(clock.increment_ms),
            ..clock
        }),
        ..*limit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn budget(clock: &str, margin_ms: u32, scale: f64) -> Budget {
        let limit = Limit { nodes: Some(7), clock: Some(clock.parse().unwrap()), ..Limit::default() };
        Budget::new(&limit, margin_ms, scale)
    }

    fn allowances_ms<const N: usize>(mut budget: Budget, spent_ms: [u64; N]) -> [u128; N] {
        spent_ms.map(|spent| {
            budget.spend(Duration::from_millis(spent));
            budget.allowance().unwrap().as_millis()
        })
    }

    #[test]
    fn a_clock_starts_with_an_increment_gains_one_after_each_move_and_an_overrun_is_not_carried() {
        assert_eq!(budget("1+0.1", 50, 1.0).allowance(), Some(Duration::from_millis(1150)));
        assert_eq!(allowances_ms(budget("1+0.1", 50, 1.0), [300, 940]), [950, 150]);
    }

    #[test]
    fn each_period_adds_the_base_time() {
        assert_eq!(allowances_ms(budget("2/1", 0, 1.0), [300, 300, 300, 300]), [700, 1400, 1100, 1800]);
    }

    #[test]
    fn scaling_stretches_times_only() {
        let budget = budget("1+0.1", 50, 2.0);
        assert_eq!((budget.nodes, allowances_ms(budget, [0])), (Some(7), [2450]));
    }
}
