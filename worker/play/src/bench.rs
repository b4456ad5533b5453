//! Runs an engine's `bench`, and reads what it prints.

use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use crate::{SetupError, tool};

const TIMEOUT: Duration = Duration::from_secs(300);

pub(crate) struct Bench {
    pub output: String,
    time: Duration,
}

impl Bench {
    /// `engine` is the command that starts the engine, and `name` names it in messages.
    pub fn run(mut engine: Command, name: &str, stop: &AtomicBool) -> Result<Self, SetupError> {
        engine.arg("bench");
        let started = Instant::now();
        let output = tool::run(engine, &format!("run `bench` of {name}"), TIMEOUT, stop)?;
        Ok(Self { output, time: started.elapsed() })
    }

    pub fn nodes(&self) -> Option<u64> {
        self.output.lines().rev().find_map(node_count)
    }

    /// The speed that the engine printed, or else its nodes over the time that it ran.
    pub fn nps(&self) -> Option<f64> {
        let printed = self.output.lines().rev().find_map(speed).map(|nps| nps as f64);
        let timed = self.nodes().map(|nodes| nodes as f64 / self.time.as_secs_f64());
        printed.or(timed).filter(|&nps| nps > 0.0)
    }
}

pub(crate) fn no_node_count(name: &str, output: &str) -> SetupError {
    let said = tool::last_lines(output);
    let message =
        format!("`bench` of {name} gave no node count; end it with a line like `4812345 nodes`. It said: {said}");
    SetupError::of_run(message).with_log(output.to_owned())
}

/// The words of a line in lower case, without punctuation. Lines about single searches give none.
fn words(line: &str) -> Vec<String> {
    let line = line.to_ascii_lowercase().replace([':', '='], " ");
    let words: Vec<_> = line.split_whitespace().map(|word| word.trim_matches([',', '.', '|']).to_owned()).collect();
    let is_search_info = matches!(&words[..], [first, second, ..] if first == "info" && second != "string");
    if is_search_info { Vec::new() } else { words }
}

/// Reads `4812345 nodes`, `Nodes searched : 4812345` or `Nodes: 4812345`.
fn node_count(line: &str) -> Option<u64> {
    let words = words(line);
    let at = words.iter().rposition(|word| word == "nodes")?;
    let before = words[..at].last();
    let after = words[at + 1..].iter().find(|&word| word != "searched");
    before.and_then(|word| word.parse().ok()).or_else(|| after?.parse().ok())
}

/// Reads `1500000 nps`, `NPS: 1500000` or `Nodes/second : 1500000`.
fn speed(line: &str) -> Option<u64> {
    let words = words(line);
    let at = words.iter().rposition(|word| word == "nps" || word == "nodes/second")?;
    let before = words[..at].last().and_then(|word| word.parse().ok());
    let after = words.get(at + 1).and_then(|word| word.parse().ok());
    // A line such as `nodes 4812345 nps 1500000` has numbers on both sides, and its first word shows which is meant.
    let labels_come_first = words[0].parse::<u64>().is_err();
    if labels_come_first { after.or(before) } else { before.or(after) }
}

#[cfg(test)]
mod tests {
    use super::{node_count, speed};

    #[test]
    fn node_counts_read_as_engines_write_them() {
        for line in [
            "4812345 nodes 1500000 nps",
            "Nodes searched  : 4812345",
            "OVERALL: 4812345 nodes, 9 nps",
            "Nodes: 4812345",
        ] {
            assert_eq!(node_count(line), Some(4_812_345), "{line}");
        }
        for line in ["Nodes/second    : 1500000", "info depth 9 nodes 1234", "nodes", "Nodes per second: 9", ""] {
            assert_eq!(node_count(line), None, "{line}");
        }
    }

    #[test]
    fn speeds_read_as_engines_write_them() {
        for line in [
            "4812345 nodes 1500000 nps",
            "4812345 nodes 1500000 nps 3208 ms",
            "Nodes/second    : 1500000",
            "OVERALL: 3208 ms 4812345 nodes, 1500000 nps",
            "nodes 4812345 nps 1500000",
            "NPS: 1500000",
        ] {
            assert_eq!(speed(line), Some(1_500_000), "{line}");
        }
        for line in ["Nodes searched  : 4812345", "info depth 9 nps 1234", "nps", ""] {
            assert_eq!(speed(line), None, "{line}");
        }
    }
}
