//! Runs an engine's `bench`, and reads what it prints.

use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use opposition_model::Refusal;

use crate::tool::{self, Tool};

const TIMEOUT: Duration = Duration::from_secs(300);
/// A shell reports a signal by exit codes from this one up.
const FIRST_SIGNAL_CODE: i32 = 128;

/// Other ways to say `nps` and `nodes`, and a comma that parts two figures.
const PHRASES: [(&str, &str); 7] = [
    ("nodes per second", "nps"),
    ("nodes/second", "nps"),
    ("nodes/sec", "nps"),
    ("nodes/s", "nps"),
    ("nodes per", "per"),
    ("nodes searched", "nodes"),
    (", ", " | "),
];

pub(crate) struct Bench {
    pub output: String,
    time: Duration,
}

impl Bench {
    /// `engine` is the command that starts the engine, and `name` names it in messages.
    pub(crate) fn run(mut engine: Command, name: &str, stop: &AtomicBool) -> Result<Self, Refusal> {
        engine.arg("bench");
        let started = Instant::now();
        let task = format!("run `bench` of {name}");
        let exit = Tool::new(&task, TIMEOUT, stop).run(engine)?;
        let bench = Self { output: exit.log.clone(), time: started.elapsed() };
        // OpenBench overlooks the status, so some engines end a sound bench with 1. A crash is still a fault.
        let has_crashed = !exit.status.code().is_some_and(|code| (0..FIRST_SIGNAL_CODE).contains(&code));
        if has_crashed || bench.nodes().is_none() {
            exit.successful(&task)?;
        }
        Ok(bench)
    }

    pub(crate) fn nodes(&self) -> Option<u64> {
        self.output.lines().rev().find_map(node_count)
    }

    /// The speed that the engine printed, or else its nodes over the time that it ran.
    pub(crate) fn nps(&self) -> Option<f64> {
        let printed = self.output.lines().rev().find_map(speed).map(|nps| nps as f64);
        let timed = self.nodes().map(|nodes| nodes as f64 / self.time.as_secs_f64());
        printed.or(timed).filter(|&nps| nps > 0.0)
    }
}

pub(crate) fn no_node_count(name: &str, output: &str) -> Refusal {
    let said = tool::last_lines(output);
    let message =
        format!("`bench` of {name} gave no node count; end it with a line like `4812345 nodes`. It said: {said}");
    Refusal::of_run(message).with_log(output.to_owned())
}

/// Reads `4812345 nodes`, `Nodes searched : 4812345` or `Nodes: 4812345`.
fn node_count(line: &str) -> Option<u64> {
    number_of(&tokens(line), Token::Nodes)
}

/// Reads `1500000 nps`, `NPS: 1500000` or `Nodes/second : 1500000`.
fn speed(line: &str) -> Option<u64> {
    number_of(&tokens(line), Token::Speed)
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Number(u64),
    Nodes,
    Speed,
    /// A word such as `time`, whose number follows it.
    OtherLabel,
    Colon,
    /// Any other word or mark.
    Other,
}

/// A line about a single search gives none.
fn tokens(line: &str) -> Vec<Token> {
    let mut line = line.to_ascii_lowercase();
    for (phrase, word) in PHRASES {
        line = line.replace(phrase, word);
    }
    let line = line.replace([':', '='], " : ").replace(['(', ')', '[', ']', '|', ';'], " | ");
    let words: Vec<&str> = line.split_whitespace().map(|word| word.trim_end_matches('.')).collect();
    if words.first() == Some(&"info") && words.get(1) != Some(&"string") && words.contains(&"depth") {
        return Vec::new();
    }
    let mut tokens = Vec::new();
    for word in words {
        match word {
            // A time with its unit belongs to no label of ours.
            "ms" | "s" | "sec" | "seconds" => {
                tokens.pop_if(|token| matches!(token, Token::Number(_)));
                tokens.push(Token::Other);
            }
            "nodes" => tokens.push(Token::Nodes),
            "nps" => tokens.push(Token::Speed),
            "time" | "depth" | "hash" | "threads" => tokens.push(Token::OtherLabel),
            ":" => tokens.push(Token::Colon),
            _ => tokens.push(whole_number(word).map_or(Token::Other, Token::Number)),
        }
    }
    tokens
}

/// Commas may group its digits, and a speed may have decimals.
fn whole_number(word: &str) -> Option<u64> {
    let (whole, decimals) = word.split_once('.').unwrap_or((word, ""));
    whole.replace([',', '_'], "").parse().ok().filter(|_| decimals.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The number that belongs to the last `label`.
fn number_of(tokens: &[Token], label: Token) -> Option<u64> {
    let at = tokens.iter().rposition(|&token| token == label)?;
    let number = match (&tokens[..at], &tokens[at + 1..]) {
        (_, [Token::Colon, after, ..]) => after,
        ([.., before @ Token::Number(_)], [after @ Token::Number(_), ..]) => {
            if labels_come_first(&tokens[..at]) {
                after
            } else {
                before
            }
        }
        ([.., before @ Token::Number(_)], _) => before,
        (_, [after, ..]) => after,
        _ => return None,
    };
    if let Token::Number(number) = number { Some(*number) } else { None }
}

/// Whether the row of labels and numbers that `tokens` end with starts with a label, as `nodes 48 nps 15` does.
fn labels_come_first(tokens: &[Token]) -> bool {
    match tokens {
        [.., Token::Number(_), Token::Number(_)] => false,
        [earlier @ .., Token::Nodes | Token::Speed, Token::Number(_)] => {
            !matches!(earlier.last(), Some(Token::Number(_))) || labels_come_first(earlier)
        }
        [.., Token::OtherLabel, Token::Number(_)] => true,
        [.., Token::Nodes | Token::Speed | Token::OtherLabel, Token::Colon, Token::Number(_)] => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::{node_count, speed};

    #[test]
    fn each_label_gets_its_own_number() {
        for line in [
            "4812345 nodes 1500000 nps",
            "4812345 nodes 1500000 nps 3208 ms",
            "Bench: 4812345 nodes 1500000 nps 3208 ms",
            "OVERALL: 3208 ms 4812345 nodes, 1500000 nps",
            "Done (4,812,345 nodes, 1500000.5 nps)",
            "nodes 4812345 nps 1500000",
            "nodes 4812345 nps 1500000 time 3208 ms",
            "info nodes 4812345 nps 1500000",
            "info string depth 13 nodes 4812345 time 3208 nps 1500000",
            "info string 4812345 nodes 1500000 nps 3208 ms",
            "Time: 3020 Nodes: 4812345 NPS: 1500000",
            "Time 3020 ms 4812345 nodes 1500000 nps",
            "Depth 13 4812345 nodes 1500000 nps",
            "nodes=4812345 nodes/s=1500000",
        ] {
            assert_eq!((node_count(line), speed(line)), (Some(4_812_345), Some(1_500_000)), "{line}");
        }
    }

    #[test]
    fn a_line_may_have_one_figure_or_none() {
        for line in ["Nodes searched  : 4812345", "Nodes: 4812345", "[4812345 nodes]", "Searched 4812345 nodes."] {
            assert_eq!((node_count(line), speed(line)), (Some(4_812_345), None), "{line}");
        }
        for line in ["Nodes/second    : 1500000", "NPS: 1500000", "Nodes per second: 1500000"] {
            assert_eq!((node_count(line), speed(line)), (None, Some(1_500_000)), "{line}");
        }
        for line in ["info depth 9 nodes 1234 nps 99", "nodes", "nps", "12 nodes per position", "Cut nodes: 45%", ""] {
            assert_eq!((node_count(line), speed(line)), (None, None), "{line}");
        }
    }
}
