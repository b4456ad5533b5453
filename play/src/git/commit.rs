//! What a commit's message says about its engine.

use crate::error::one_line;

/// Without a colon before it, a smaller number is more likely a depth than a count of nodes.
const FEWEST_BARE_NODES: u64 = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub id: String,
    /// The first line of its message.
    pub subject: String,
    /// The node count that its message promises.
    pub bench: Option<u64>,
}

impl Commit {
    pub(super) fn from_message(id: &str, message: &str) -> Self {
        let subject = one_line(message.lines().next().unwrap_or_default(), 200);
        Self { id: id.to_owned(), subject, bench: promised_bench(message) }
    }
}

/// The last line that holds only a bench, or else the last that ends with one. Prose promises nothing.
fn promised_bench(message: &str) -> Option<u64> {
    let message = message.to_ascii_lowercase();
    let last_first = || message.lines().rev();
    last_first().find_map(bench_alone).or_else(|| last_first().find_map(bench_at_the_end))
}

/// As in `Bench: 4812345`, `bench 4812345 nodes 1500000 nps` or `Nodes searched: 4812345`.
fn bench_alone(line: &str) -> Option<u64> {
    let line = line.trim_start_matches([' ', '\t', '*', '-']);
    let after_label = ["bench", "nodes searched", "nodes"].into_iter().find_map(|label| line.strip_prefix(label))?;
    let (nodes, rest) = number_after_label(after_label)?;
    if rest.trim_start().starts_with("nodes") { Some(nodes) } else { is_the_end(rest).then_some(nodes) }
}

/// As in `Reduce less in check. Bench: 4812345` or `Prune more (bench 4812345)`.
fn bench_at_the_end(line: &str) -> Option<u64> {
    let (before, after_label) = line.rsplit_once("bench")?;
    let (nodes, rest) = number_after_label(after_label)?;
    let is_labelled = after_label.trim_start().starts_with([':', '=']) || nodes >= FEWEST_BARE_NODES;
    let is_own_word = !before.ends_with(char::is_alphanumeric);
    (is_own_word && is_labelled && is_the_end(rest.trim_start().trim_start_matches("nodes"))).then_some(nodes)
}

/// The number, which may have commas or underscores, and what follows it.
fn number_after_label(text: &str) -> Option<(u64, &str)> {
    let text = text.strip_prefix([' ', ':', '='])?.trim_start_matches([' ', '\t', ':', '=']);
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',' || c == '_');
    Some((text[..text.len() - rest.len()].replace([',', '_'], "").parse().ok()?, rest))
}

/// Only punctuation is left, or a remark in brackets such as the number of a pull request.
fn is_the_end(rest: &str) -> bool {
    let rest = rest.trim_start_matches([' ', '\t', '\r', '.', ')', ']']);
    rest.is_empty() || (rest.starts_with('(') && rest.trim_end().ends_with(')'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_holds_only_the_bench_wins() {
        for message in [
            "Tune\n\nBench: 6,035,984",
            "bench 6035984",
            "Fix the bench 12 command\n\nBENCH : 6035984\r\nSigned-off-by: A",
            "Bench: 6035984\n\nPlayed at soft nodes 8000.",
            "Bench: 6035984\n\nThe old bench: 17",
            "* One\n\nBench: 5\n\n* Two\n\nBench: 6_035_984",
            "Bench: 6035984 nodes 1500000 nps 4023 ms",
            "Nodes searched  : 6035984",
            "Reduce less in check. Bench: 6035984",
            "Prune more (bench 6035984) (#12)",
        ] {
            assert_eq!(promised_bench(message), Some(6_035_984), "{message}");
        }
    }

    #[test]
    fn prose_promises_nothing() {
        for message in [
            "",
            "No functional change",
            "Speed up bench",
            "bench2 fails",
            "Bench: none",
            "bench\n5",
            "Timed with bench 64 1 12, thirty times over.",
            "bench 64 1 12",
            "Skip cut nodes 2 plies early",
            "Played at soft nodes 8000.",
            "Search the positions of bench 13",
            "Passed on OpenBench: 4711",
            "Bench: 1.5% faster",
        ] {
            assert_eq!(promised_bench(message), None, "{message}");
        }
    }
}
