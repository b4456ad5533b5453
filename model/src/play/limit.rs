//! Limits: how people write them, how results name them, and what one costs beside another.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Clock;

const MAX_DEPTH: u32 = 100;
/// A search takes about twice as long for every 4/3 plies.
const PLIES_TO_DOUBLE: f64 = 4.0 / 3.0;
/// Each side's moves in a usual game, with adjudication.
const MOVES_IN_A_GAME: f64 = 65.0;
/// Engines keep some of their base time in hand.
const SHARE_OF_BASE_USED: f64 = 0.9;

/// How long a player may think. Every part that is set applies. The default has none, and cannot be played.
///
/// It is written as a clock (`8+0.08`), or as `N=20000`, `D=8` or `MT=100`.
///
/// ```
/// let limit: opposition_model::Limit = "40+0.4".parse()?;
/// assert_eq!(limit.scaled(0.25).label(), "10+0.1");
/// # Ok::<(), opposition_model::LimitError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub move_time_ms: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<Clock>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LimitError {
    #[error(
        "`{0:.60}` is not a time control or a limit; write a clock such as 8+0.08, 40/15 or 1:30+1, \
         or N=20000 (nodes), D=8 (depth) or MT=100 (ms a move)"
    )]
    Unreadable(String),
    #[error("the limits {0} and {1} contradict each other; remove one")]
    Contradiction(String, String),
    #[error("a limit of 0 leaves no room for a search; give at least 1")]
    Zero,
    #[error("the depth must be between 1 and {MAX_DEPTH}")]
    Depth,
}

impl Limit {
    pub fn of_nodes(nodes: u64) -> Self {
        Self { nodes: Some(nodes), ..Self::default() }
    }

    /// Whether any part is set.
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// Whether the moves depend on the machine's speed.
    pub fn is_timed(&self) -> bool {
        self.clock.is_some() || self.move_time_ms.is_some()
    }

    /// A limit is replaced whole: `--depth` does not leave a spec's `nodes` in force.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        if self.is_given() { self } else { other }
    }

    /// Both limits at once. Of two of one kind, `other`'s holds.
    #[must_use]
    pub fn with(self, other: Self) -> Self {
        Self {
            nodes: other.nodes.or(self.nodes),
            depth: other.depth.or(self.depth),
            move_time_ms: other.move_time_ms.or(self.move_time_ms),
            clock: other.clock.or(self.clock),
        }
    }

    /// Both limits at once, unless they give two amounts of one kind.
    pub fn and(self, other: Self) -> Result<Self, LimitError> {
        let both = self.with(other);
        if both == other.with(self) {
            return Ok(both);
        }
        self.checked()?;
        other.checked()?;
        Err(LimitError::Contradiction(self.label(), other.label()))
    }

    /// The limit if a search can keep to it, or `None` if no part is set.
    pub fn checked(self) -> Result<Option<Self>, LimitError> {
        if self.nodes == Some(0) || self.move_time_ms == Some(0) {
            return Err(LimitError::Zero);
        }
        if self.depth.is_some_and(|depth| !(1..=MAX_DEPTH).contains(&depth)) {
            return Err(LimitError::Depth);
        }
        Ok(self.is_given().then_some(self))
    }

    /// How results name it, which is also how it can be written.
    pub fn label(&self) -> String {
        listed([
            self.clock.map(|clock| clock.to_string()),
            self.nodes.map(|nodes| format!("N={nodes}")),
            self.depth.map(|depth| format!("D={depth}")),
            self.move_time_ms.map(|time| format!("MT={time}")),
        ])
    }

    /// The limit of the same kind whose games cost about `factor` times as much.
    #[must_use]
    pub fn scaled(&self, factor: f64) -> Self {
        let times = |amount: u64| if amount == 0 { 0 } else { ((amount as f64 * factor).round() as u64).max(1) };
        let plies = (PLIES_TO_DOUBLE * libm::log2(factor)).round() as i32;
        Self {
            nodes: self.nodes.map(times),
            depth: self.depth.map(|depth| depth.saturating_add_signed(plies).clamp(1, MAX_DEPTH)),
            move_time_ms: self.move_time_ms.map(|time| times(time.into()).try_into().unwrap_or(u32::MAX)),
            clock: self.clock.map(|clock| Clock {
                base_ms: times(clock.base_ms),
                increment_ms: times(clock.increment_ms),
                moves: clock.moves,
            }),
        }
    }

    /// How many games at `other` cost as much as one at this limit. `None` where that depends on the engine's speed.
    pub fn relative_cost(&self, other: &Self) -> Option<f64> {
        if let Some((seconds, other_seconds)) = self.seconds_for_a_game().zip(other.seconds_for_a_game()) {
            return Some(seconds / other_seconds);
        }
        if let Some((nodes, other_nodes)) = self.nodes.zip(other.nodes) {
            return Some(nodes as f64 / other_nodes as f64);
        }
        let further_plies = f64::from(self.depth?) - f64::from(other.depth?);
        Some(libm::exp2(further_plies / PLIES_TO_DOUBLE))
    }

    /// The usual time for one move. `None` for nodes or a depth.
    pub fn seconds_for_a_move(&self) -> Option<f64> {
        let by_clock = self.clock.map(|clock| {
            let periods = clock.moves.map_or(1.0, |moves| (MOVES_IN_A_GAME / f64::from(moves)).max(1.0));
            SHARE_OF_BASE_USED * periods * clock.base_ms as f64 / MOVES_IN_A_GAME + clock.increment_ms as f64
        });
        let by_move = self.move_time_ms.map(f64::from);
        let milliseconds = by_clock.into_iter().chain(by_move).reduce(f64::min)?;
        Some(milliseconds / 1000.0)
    }

    pub fn seconds_for_a_game(&self) -> Option<f64> {
        self.seconds_for_a_move().map(|seconds| 2.0 * MOVES_IN_A_GAME * seconds)
    }
}

/// Names the limit of both players once, or the two if they differ.
pub fn label_of_players([first, second]: &[Limit; 2]) -> String {
    if first == second { first.label() } else { format!("{} against {}", first.label(), second.label()) }
}

/// In words, such as `5000 nodes a move`.
impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&listed([
            self.nodes.map(|nodes| format!("{nodes} nodes a move")),
            self.depth.map(|depth| format!("depth {depth}")),
            self.move_time_ms.map(|time| format!("{time} ms a move")),
            self.clock.map(|clock| clock.to_string()),
        ]))
    }
}

fn listed(parts: [Option<String>; 4]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

impl FromStr for Limit {
    type Err = LimitError;

    fn from_str(text: &str) -> Result<Self, LimitError> {
        let parts: Option<Vec<Self>> = text.split(", ").map(parse_part).collect();
        let parts = parts.ok_or_else(|| LimitError::Unreadable(text.to_owned()))?;
        let limit = parts.into_iter().try_fold(Self::default(), Self::and)?;
        limit.checked()?;
        Ok(limit)
    }
}

/// Takes OpenBench's spellings and fastchess's.
fn parse_part(text: &str) -> Option<Limit> {
    let (kind, amount) = text.split_once('=').unwrap_or(("tc", text));
    let amount = amount.trim();
    let mut limit = Limit::default();
    match kind.trim().to_ascii_lowercase().as_str() {
        "tc" => limit.clock = Some(amount.parse().ok()?),
        "n" | "nodes" => limit.nodes = Some(amount.parse().ok()?),
        "d" | "depth" | "plies" => limit.depth = Some(amount.parse().ok()?),
        "mt" | "movetime" => limit.move_time_ms = Some(amount.parse().ok()?),
        "st" => {
            let time = Duration::try_from_secs_f64(amount.parse().ok()?).ok()?;
            limit.move_time_ms = Some((time.as_secs_f64() * 1000.0).round() as u32);
        }
        _ => return None,
    }
    Some(limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(text: &str) -> Limit {
        text.parse().unwrap()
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
            assert_eq!(limit(text).label(), expected);
            assert_eq!(limit(expected), limit(text));
        }
        for text in ["", "N=", "N=0", "N=-5", "N=1.5", "D=101", "X=5", "st=nan", "st=-1", "fast", "0+0"] {
            assert!(text.parse::<Limit>().is_err(), "{text}");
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
            let scaled = limit(text).scaled(factor);
            assert_eq!(scaled.label(), expected);
            assert!((scaled.relative_cost(&limit(text)).unwrap() / factor - 1.0).abs() < 1e-9, "{text}");
        }
        assert_eq!(limit("N=5000").relative_cost(&limit("8+0.08")), None);
    }
}
