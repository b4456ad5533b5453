//! Time controls.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const LONGEST_SECONDS: f64 = 1e6;

/// A time control, written as `[moves/]seconds[+increment]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Clock {
    pub base_ms: u64,
    pub increment_ms: u64,
    /// The base time is added again after this many moves. `None` is sudden death.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves: Option<u32>,
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a time control; write [moves/]seconds[+increment], such as 8+0.08, 40/15 or 1:30+1")]
pub struct ClockError(String);

impl FromStr for Clock {
    type Err = ClockError;

    fn from_str(text: &str) -> Result<Self, ClockError> {
        parse_clock(text.trim()).ok_or_else(|| ClockError(text.to_owned()))
    }
}

fn parse_clock(text: &str) -> Option<Clock> {
    let (moves, rest) = match text.split_once('/') {
        Some((moves, rest)) => (Some(moves.trim().parse().ok().filter(|&moves| moves > 0)?), rest),
        None => (None, text),
    };
    let (base, increment) = rest.split_once('+').unwrap_or((rest, "0"));
    let (minutes, seconds) = base.split_once(':').unwrap_or(("0", base));
    let base_ms = 60 * milliseconds(minutes)? + milliseconds(seconds)?;
    let increment_ms = milliseconds(increment)?;
    (base_ms + increment_ms > 0).then_some(Clock { base_ms, increment_ms, moves })
}

fn milliseconds(seconds: &str) -> Option<u64> {
    let seconds: f64 = seconds.trim().parse().ok()?;
    (0.0..=LONGEST_SECONDS).contains(&seconds).then(|| (seconds * 1000.0).round() as u64)
}

impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(moves) = self.moves {
            write!(f, "{moves}/")?;
        }
        write!(f, "{}", self.base_ms as f64 / 1000.0)?;
        if self.increment_ms > 0 {
            write!(f, "+{}", self.increment_ms as f64 / 1000.0)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clocks_read_as_the_field_writes_them() {
        for (text, base_ms, increment_ms, moves) in [
            ("8+0.08", 8000, 80, None),
            ("40/15", 15_000, 0, Some(40)),
            ("1:30+1", 90_000, 1000, None),
            (" 2 ", 2000, 0, None),
        ] {
            let clock: Clock = text.parse().unwrap();
            assert_eq!(clock, Clock { base_ms, increment_ms, moves });
            assert_eq!(clock.to_string().parse::<Clock>().unwrap(), clock);
        }
    }

    #[test]
    fn nonsense_is_no_clock() {
        for text in ["", "0", "-1+1", "1+-1", "nan", "inf+1", "0/10", "1+2+3", "8,08", "1e30"] {
            assert!(text.parse::<Clock>().is_err(), "{text}");
        }
    }
}
