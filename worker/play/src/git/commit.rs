//! What a commit's message says about its engine.

use crate::error::one_line;

pub(super) fn subject(message: &str) -> String {
    one_line(message.lines().next().unwrap_or_default(), 200)
}

/// The last number that follows `bench` or `nodes`, in any case. This is how OpenBench reads it.
pub(super) fn promised_bench(message: &str) -> Option<u64> {
    let message = message.to_ascii_lowercase();
    let number_after = |(at, word): (usize, &str)| {
        let rest = message[at + word.len()..].strip_prefix([' ', ':', '='])?.trim_start_matches([' ', ':', '=']);
        let digits: String = rest.chars().take_while(|&c| c.is_ascii_digit() || c == ',').collect();
        Some((at, digits.replace(',', "").parse::<u64>().ok()?))
    };
    let mentions = message.match_indices("bench").chain(message.match_indices("nodes"));
    mentions.filter_map(number_after).max().map(|(_, bench)| bench)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_number_after_bench_or_nodes_counts() {
        for message in [
            "Tune\n\nBench: 6,035,984",
            "bench 6035984",
            "Fix the bench 12 command\n\nBENCH : 6035984\nSigned-off-by: A",
            "Bench: 1\n\nNodes=6035984, as before. No bench change.",
        ] {
            assert_eq!(promised_bench(message), Some(6_035_984), "{message}");
        }
        for message in ["", "No functional change", "Speed up bench", "bench2 fails", "Bench: none", "bench\n5"] {
            assert_eq!(promised_bench(message), None, "{message}");
        }
    }
}
