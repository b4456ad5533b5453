//! What an engine says during a search.

use opposition_model::Score;

/// The outcome of one `go`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SearchReport {
    /// As the engine wrote it, so possibly `(none)`, `0000` or nonsense.
    pub best_move: String,
    /// The last exact score of the best line, or the last bound if none was exact.
    pub score: Option<Score>,
    /// The depth that came with the score.
    pub depth: u32,
    /// The last node count, or 0.
    pub nodes: u64,
    has_exact_score: bool,
}

impl SearchReport {
    /// Takes in a line of output, and says whether it ended the search.
    pub(super) fn read_line(&mut self, line: &str) -> bool {
        let mut words = line.split_ascii_whitespace();
        match words.next() {
            Some("info") => self.read_info(words),
            Some("bestmove") => {
                self.best_move = words.next().unwrap_or_default().to_owned();
                return true;
            }
            _ => {}
        }
        false
    }

    fn read_info<'a>(&mut self, mut words: impl Iterator<Item = &'a str>) {
        let mut score = None;
        let mut depth = None;
        let mut is_exact = true;
        let mut is_best_line = true;
        let mut has_nodes = false;
        while let Some(word) = words.next() {
            match word {
                "string" => break,
                // The variation is most of the text, and nothing that we need follows it.
                "pv" if score.is_some() && depth.is_some() && has_nodes => break,
                "depth" => depth = number(words.next()),
                "nodes" => {
                    self.nodes = number(words.next()).unwrap_or(self.nodes);
                    has_nodes = true;
                }
                "multipv" => is_best_line = words.next() == Some("1"),
                "cp" => score = number(words.next()).map(Score::Centipawns),
                "mate" => score = number(words.next()).map(Score::MateIn),
                "lowerbound" | "upperbound" => is_exact = false,
                _ => {}
            }
        }
        if score.is_some() && is_best_line && (is_exact || !self.has_exact_score) {
            self.score = score;
            self.depth = depth.unwrap_or(self.depth);
            self.has_exact_score = is_exact;
        }
    }
}

fn number<T: std::str::FromStr>(word: Option<&str>) -> Option<T> {
    word?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(lines: &str) -> SearchReport {
        let mut report = SearchReport::default();
        assert!(lines.lines().any(|line| report.read_line(line)));
        report
    }

    #[test]
    fn the_last_exact_score_of_the_best_line_counts() {
        let report = report(
            "info depth 1 score cp 5 nodes 20 pv e2e4
             info depth 2 multipv 1 score cp +31 nodes 90 pv e2e4 e7e5
             info depth 2 multipv 2 score cp -8 nodes 95 pv a2a3
             info depth 3 score cp 80 lowerbound nodes 300
             info string score mate 1 nodes 7 bestmove a1a1
             bestmove e2e4 ponder e7e5",
        );
        assert_eq!(report.best_move, "e2e4");
        assert_eq!((report.score, report.depth, report.nodes), (Some(Score::Centipawns(31)), 2, 300));
    }

    #[test]
    fn a_bound_is_better_than_no_score() {
        assert_eq!(report("info depth 4 score mate -2 upperbound\nbestmove 0000").score, Some(Score::MateIn(-2)));
        assert_eq!(report("info depth x score cp 99999999999 nodes\nbestmove"), SearchReport::default());
    }
}
