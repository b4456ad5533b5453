//! A run's results by worker and by processor, in which a machine that plays differently stands out.

use std::collections::BTreeMap;
use std::ops::Range;

use opposition_model::status::WorkerResult;

use super::{count, table};

const LISTED_WORKERS: usize = 10;
const SCORE_COLUMNS: Range<usize> = 3..6;

/// Empty for a run of one worker, which has nothing to be compared with.
///
/// Among several matchups, a worker may have played only those in which the first player is stronger. Its score then
/// says nothing of the machine, and is left out.
pub(super) fn workers(results: &[WorkerResult], has_many_matchups: bool) -> String {
    if results.len() < 2 {
        return String::new();
    }
    let mut by_cpu: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for result in results {
        by_cpu.entry(result.cpu.as_deref().unwrap_or_default()).or_default().push(result);
    }
    let of_one = |result: &WorkerResult| row(&result.worker, result.cpu.as_deref().unwrap_or_default(), &[result]);
    let mut rows: Vec<_> = results.iter().take(LISTED_WORKERS).map(of_one).collect();
    if by_cpu.len() > 1 || results.len() > LISTED_WORKERS {
        let totals = by_cpu.iter().filter(|(_, group)| group.len() > 1 || results.len() > LISTED_WORKERS);
        rows.extend(totals.map(|(cpu, group)| row(&format!("({})", count(group.len() as u64, "worker")), cpu, group)));
    }
    let mut titles = vec!["worker", "cpu", "pairs", "won", "level", "lost", "faults"];
    if has_many_matchups {
        titles.drain(SCORE_COLUMNS);
        for row in &mut rows {
            row.drain(SCORE_COLUMNS);
        }
    }
    format!("\n{}", table(&titles, &rows))
}

fn row(name: &str, cpu: &str, results: &[&WorkerResult]) -> Vec<String> {
    let sum = |figure: fn(&WorkerResult) -> u64| results.iter().map(|result| figure(result)).sum::<u64>().to_string();
    vec![
        name.to_owned(),
        cpu.to_owned(),
        sum(|result| result.pairs),
        sum(|result| result.won),
        sum(|result| result.level),
        sum(|result| result.lost),
        sum(|result| result.faults),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workers_with_one_processor_are_added_up() {
        let result = |worker: &str, cpu: &str, won| {
            let (worker, cpu) = (worker.to_owned(), Some(cpu.to_owned()));
            WorkerResult { worker, cpu, pairs: won + 3, won, level: 2, lost: 1, faults: 0 }
        };
        let results = [result("a", "Zen", 7), result("b", "Xeon", 5), result("c", "Zen", 1)];
        let text = workers(&results, false);
        let last: Vec<_> = text.lines().last().unwrap().split_whitespace().collect();
        assert_eq!((text.trim().lines().count(), last.join(" ").as_str()), (5, "(2 workers) Zen 14 8 4 2 0"));
        assert_eq!(workers(&results[..1], false), "");
        let without_scores = workers(&results, true);
        assert_eq!(
            without_scores.split_whitespace().collect::<Vec<_>>()[..8].join(" "),
            "worker cpu pairs faults a Zen 10 0"
        );
    }
}
