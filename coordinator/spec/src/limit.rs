//! Limits: how people write them, how results name them, and what one costs beside another.

use std::str::FromStr;

use opposition_proto::{Clock, Limit};

use crate::error::{SpecError, excerpt};

const MAX_DEPTH: u32 = 100;
/// A search takes about twice as long for every 4/3 plies.
const PLIES_TO_DOUBLE: f64 = 4.0 / 3.0;
/// Each side's moves in a usual game, with adjudication.
const MOVES_IN_A_GAME: f64 = 65.0;
/// Engines keep some of their base time in hand.
const SHARE_OF_BASE_USED: f64 = 0.9;

/// A limit with anything left out. It is written as a clock (`8+0.08`), or as `N=20000`, `D=8` or `MT=100`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DraftLimit {
    pub nodes: Option<u64>,
    pub depth: Option<u32>,
    pub move_time_ms: Option<u32>,
    pub clock: Option<Clock>,
}

impl DraftLimit {
    /// A limit is replaced whole: `--depth` does not leave a spec's `nodes` in force.
    pub fn or(self, other: Self) -> Self {
        if self.is_given() { self } else { other }
    }

    /// Both limits at once. Of two of one kind, `other`'s holds.
    pub(crate) fn with(self, other: Self) -> Self {
        Self {
            nodes: other.nodes.or(self.nodes),
            depth: other.depth.or(self.depth),
            move_time_ms: other.move_time_ms.or(self.move_time_ms),
            clock: other.clock.or(self.clock),
        }
    }

    /// Both limits at once, unless they give two amounts of one kind.
    pub(crate) fn and(self, other: Self) -> Result<Self, SpecError> {
        let both = self.with(other);
        if both == other.with(self) {
            return Ok(both);
        }
        let [one, other] = [self.resolve()?, other.resolve()?].map(|limit| label(&limit.unwrap_or_default()));
        Err(SpecError::new(format!("the limits {one} and {other} contradict each other; remove one")))
    }

    pub(crate) fn is_given(self) -> bool {
        self != Self::default()
    }

    /// `None` if nothing is set.
    pub(crate) fn resolve(self) -> Result<Option<Limit>, SpecError> {
        if self.nodes == Some(0) || self.move_time_ms == Some(0) {
            return Err(SpecError::new("a limit of 0 leaves no room for a search; give at least 1"));
        }
        if self.depth.is_some_and(|depth| !(1..=MAX_DEPTH).contains(&depth)) {
            return Err(SpecError::new(format!("the depth must be between 1 and {MAX_DEPTH}")));
        }
        Ok(self.is_given().then(|| Limit {
            nodes: self.nodes.unwrap_or(0),
            depth: self.depth.unwrap_or(0),
            move_time_ms: self.move_time_ms.unwrap_or(0),
            clock: self.clock,
        }))
    }
}

impl FromStr for DraftLimit {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let parts: Option<Vec<Self>> = text.split(", ").map(parse).collect();
        let parts = parts.ok_or_else(|| {
            SpecError::new(format!(
                "`{}` is not a time control or a limit; write a clock such as 8+0.08, 40/15 or 1:30+1, \
                 or N=20000 (nodes), D=8 (depth) or MT=100 (ms a move)",
                excerpt(text)
            ))
        })?;
        let limit = parts.into_iter().try_fold(Self::default(), Self::and)?;
        limit.resolve().map(|_| limit)
    }
}

/// Takes OpenBench's spellings and fastchess's.
fn parse(text: &str) -> Option<DraftLimit> {
    let (kind, amount) = text.split_once('=').unwrap_or(("tc", text));
    let amount = amount.trim();
    let mut limit = DraftLimit::default();
    match kind.trim().to_ascii_lowercase().as_str() {
        "tc" => limit.clock = Some(amount.parse().ok()?),
        "n" | "nodes" => limit.nodes = Some(amount.parse().ok()?),
        "d" | "depth" | "plies" => limit.depth = Some(amount.parse().ok()?),
        "mt" | "movetime" => limit.move_time_ms = Some(amount.parse().ok()?),
        "st" => {
            let time = std::time::Duration::try_from_secs_f64(amount.parse().ok()?).ok()?;
            limit.move_time_ms = Some((time.as_secs_f64() * 1000.0).round() as u32);
        }
        _ => return None,
    }
    Some(limit)
}

/// How results name a limit, which is also how it can be written.
pub(crate) fn label(limit: &Limit) -> String {
    let parts = [
        limit.clock.map(|clock| clock.to_string()),
        (limit.nodes > 0).then(|| format!("N={}", limit.nodes)),
        (limit.depth > 0).then(|| format!("D={}", limit.depth)),
        (limit.move_time_ms > 0).then(|| format!("MT={}", limit.move_time_ms)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// The limit of the same kind whose games cost about `factor` times as much.
pub(crate) fn scaled(limit: &Limit, factor: f64) -> Limit {
    let times = |amount: u64| if amount == 0 { 0 } else { ((amount as f64 * factor).round() as u64).max(1) };
    let plies = (PLIES_TO_DOUBLE * libm::log2(factor)).round() as i32;
    Limit {
        nodes: times(limit.nodes),
        depth: if limit.depth == 0 { 0 } else { limit.depth.saturating_add_signed(plies).clamp(1, MAX_DEPTH) },
        move_time_ms: times(limit.move_time_ms.into()).try_into().unwrap_or(u32::MAX),
        clock: limit.clock.map(|clock| Clock {
            base_ms: times(clock.base_ms),
            increment_ms: times(clock.increment_ms),
            moves: clock.moves,
        }),
    }
}

/// How many games at `other` cost as much as one at `limit`. `None` where that depends on the engine's speed.
pub(crate) fn relative_cost(limit: &Limit, other: &Limit) -> Option<f64> {
    if let (Some(seconds), Some(other_seconds)) = (seconds_for_a_game(limit), seconds_for_a_game(other)) {
        Some(seconds / other_seconds)
    } else if limit.nodes > 0 && other.nodes > 0 {
        Some(limit.nodes as f64 / other.nodes as f64)
    } else if limit.depth > 0 && other.depth > 0 {
        Some(libm::exp2((f64::from(limit.depth) - f64::from(other.depth)) / PLIES_TO_DOUBLE))
    } else {
        None
    }
}

/// The usual time for one move. `None` for nodes or a depth.
pub(crate) fn seconds_for_a_move(limit: &Limit) -> Option<f64> {
    let by_clock = limit.clock.map(|clock| {
        let periods = if clock.moves == 0 { 1.0 } else { (MOVES_IN_A_GAME / f64::from(clock.moves)).max(1.0) };
        SHARE_OF_BASE_USED * periods * clock.base_ms as f64 / MOVES_IN_A_GAME + clock.increment_ms as f64
    });
    let by_move = (limit.move_time_ms > 0).then_some(f64::from(limit.move_time_ms));
    by_clock.into_iter().chain(by_move).reduce(f64::min).map(|milliseconds| milliseconds / 1000.0)
}

pub(crate) fn seconds_for_a_game(limit: &Limit) -> Option<f64> {
    seconds_for_a_move(limit).map(|seconds| 2.0 * MOVES_IN_A_GAME * seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(text: &str) -> Limit {
        text.parse::<DraftLimit>().unwrap().resolve().unwrap().unwrap()
    }

    #[test]
    fn the_peers_spellings_are_read_and_labels_read_back() {
        for (text, expected) in [
            ("N=20000", "N=20000"),
            (" nodes = 20000 ", "N=20000"),
            ("d=8", "D=8"),
            ("MT=100", "MT=100"),
            ("st=0.1", "MT=100"),
            ("8.0+0.08", "8+0.08"),
            ("tc=40/1:30+1", "40/90+1"),
            ("0+1", "0+1"),
            ("D=8, N=500", "N=500, D=8"),
        ] {
            assert_eq!(label(&limit(text)), expected);
            assert_eq!(limit(expected), limit(text));
        }
        for text in ["", "N=", "N=0", "N=-5", "N=1.5", "D=101", "X=5", "st=nan", "st=-1", "fast", "0+0"] {
            assert!(text.parse::<DraftLimit>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_scaled_limit_keeps_its_kind_and_costs_that_much() {
        for (text, factor, expected) in [
            ("N=5000", 8.0, "N=40000"),
            ("D=6", 8.0, "D=10"),
            ("40+0.4", 0.25, "10+0.1"),
            ("40/16", 0.25, "40/4"),
            ("MT=100", 0.25, "MT=25"),
        ] {
            let scaled = scaled(&limit(text), factor);
            assert_eq!(label(&scaled), expected);
            assert!((relative_cost(&scaled, &limit(text)).unwrap() / factor - 1.0).abs() < 1e-9, "{text}");
        }
        assert_eq!(relative_cost(&limit("N=5000"), &limit("8+0.08")), None);
    }
}
