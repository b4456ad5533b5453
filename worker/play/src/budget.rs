//! A player's limit during a game.

use std::time::Duration;

use opposition_proto::Limit;

use crate::revision::Revision;

/// Engines use all of a fixed move time, so they always overrun it a little.
const LEAST_MOVE_TIME_GRACE: Duration = Duration::from_millis(250);
/// Keeps absurd limits from overflowing an `Instant`.
const LONGEST: Duration = Duration::from_secs(1 << 30);

/// What a player may spend on its next move. Each limit that is not zero or `None` applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Budget {
    pub nodes: u64,
    pub depth: u32,
    pub move_time: Option<Duration>,
    pub clock: Option<Clock>,
    margin: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Clock {
    pub remaining: Duration,
    pub increment: Duration,
    /// 0 in sudden death.
    pub moves_to_go: u32,
    base: Duration,
    period: u32,
}

impl Budget {
    /// The budget at the start of a game, with its times multiplied by `scale`.
    pub fn new(limit: &Limit, margin_ms: u32, scale: f64, revision: Revision) -> Self {
        let scaled = |milliseconds: u64| scaled(milliseconds, scale);
        let first_increments = u32::from(revision.starts_with_increment);
        Self {
            nodes: limit.nodes,
            depth: limit.depth,
            move_time: (limit.move_time_ms > 0).then(|| scaled(limit.move_time_ms.into())),
            clock: limit.clock.map(|clock| Clock {
                remaining: scaled(clock.base_ms) + first_increments * scaled(clock.increment_ms),
                increment: scaled(clock.increment_ms),
                moves_to_go: clock.moves,
                base: scaled(clock.base_ms),
                period: clock.moves,
            }),
            margin: Duration::from_millis(margin_ms.into()),
        }
    }

    /// The budget for a search outside a run.
    pub fn unscaled(limit: &Limit) -> Self {
        Self::new(limit, 0, 1.0, Revision::LATEST)
    }

    /// A move that takes longer than this loses on time.
    pub fn allowance(&self) -> Option<Duration> {
        let by_move = self.move_time.map(|time| time + time.max(LEAST_MOVE_TIME_GRACE));
        let by_clock = self.clock.map(|clock| clock.remaining);
        by_move.into_iter().chain(by_clock).min().map(|time| time + self.margin)
    }

    /// Charges a move that was made within the allowance.
    pub fn spend(&mut self, time: Duration) {
        let Some(clock) = &mut self.clock else { return };
        clock.remaining = clock.remaining.saturating_sub(time) + clock.increment;
        match clock.moves_to_go {
            0 => {}
            1 => {
                clock.remaining += clock.base;
                clock.moves_to_go = clock.period;
            }
            _ => clock.moves_to_go -= 1,
        }
    }
}

fn scaled(milliseconds: u64, scale: f64) -> Duration {
    Duration::from_millis(milliseconds).min(LONGEST).mul_f64(scale)
}

/// The limit that a [`Budget`] with this scale plays by, to the nearest millisecond.
pub(crate) fn scaled_limit(limit: &Limit, scale: f64) -> Limit {
    let rounded = |milliseconds: u64| (scaled(milliseconds, scale).as_secs_f64() * 1000.0).round() as u64;
    // Zero would mean that there is no such limit.
    let shortest_move_time = limit.move_time_ms.min(1);
    Limit {
        move_time_ms: rounded(limit.move_time_ms.into()).try_into().unwrap_or(u32::MAX).max(shortest_move_time),
        clock: limit.clock.map(|clock| opposition_proto::Clock {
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
        let limit = Limit { nodes: 7, clock: Some(clock.parse().unwrap()), ..Limit::default() };
        Budget::new(&limit, margin_ms, scale, Revision::FIRST)
    }

    fn allowances_ms<const N: usize>(mut budget: Budget, spent_ms: [u64; N]) -> [u128; N] {
        spent_ms.map(|spent| {
            budget.spend(Duration::from_millis(spent));
            budget.allowance().unwrap().as_millis()
        })
    }

    #[test]
    fn the_increment_comes_after_the_move_and_an_overrun_is_not_carried() {
        assert_eq!(budget("1+0.1", 50, 1.0).allowance(), Some(Duration::from_millis(1050)));
        assert_eq!(allowances_ms(budget("1+0.1", 50, 1.0), [300, 840]), [850, 150]);
    }

    #[test]
    fn each_period_adds_the_base_time() {
        assert_eq!(allowances_ms(budget("2/1", 0, 1.0), [300, 300, 300, 300]), [700, 1400, 1100, 1800]);
    }

    #[test]
    fn scaling_stretches_times_only() {
        let budget = budget("1+0.1", 50, 2.0);
        assert_eq!((budget.nodes, allowances_ms(budget, [0])), (7, [2250]));
    }
}
