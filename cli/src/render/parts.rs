//! The parts of a range as text for people.

use opposition_model::stats::Strength;
use opposition_model::status::{Caveat, FEWEST_PAIRS, Outcome, PartResult, Status};

use super::elo_within;

const MOST_CHARS_OF_A_SUBJECT: usize = 60;

/// In the order of the range, since an order by Elo would mostly be chance. Empty for other kinds of run.
pub(super) fn table(status: &Status) -> String {
    let rows: Vec<Vec<String>> = status.parts().iter().flat_map(rows).collect();
    if rows.is_empty() {
        return String::new();
    }
    // The conclusion gives the other caveats.
    let is_of_the_figures = |caveat: &Caveat| matches!(caveat, Caveat::Sweep | Caveat::AllLevel);
    let caveat = status.claims.iter().find_map(|claim| claim.caveat.filter(is_of_the_figures));
    super::table(&["commit", "subject", "Elo (95%)", ""], &rows)
        + &caveat.map(|caveat| format!("{caveat}\n")).unwrap_or_default()
}

/// One for each commit. The first has the figures.
fn rows(PartResult { part, claim, outcome }: &PartResult) -> Vec<Vec<String>> {
    let elo = claim.filter(|claim| claim.pairs() >= FEWEST_PAIRS).map(|claim| {
        let Strength { elo, low, high, .. } = claim.strength;
        elo_within(elo, low, high, 1)
    });
    let finding = match outcome {
        _ if part.is_idle => "changes nothing",
        Outcome::Gain => "gains",
        Outcome::Loss => "loses",
        Outcome::Unclear | Outcome::Unknown => "",
    };
    let mut figures = Some([elo.unwrap_or_default(), finding.to_owned()]);
    let row = |(commit, subject): (&String, &String)| {
        let [elo, finding] = figures.take().unwrap_or_else(|| ["with the above".to_owned(), String::new()]);
        vec![format!("{commit:.10}"), format!("{subject:.MOST_CHARS_OF_A_SUBJECT$}"), elo, finding]
    };
    part.commits.iter().zip(&part.subjects).map(row).collect()
}
