//! The table of a study's results.

use std::fmt;

use serde::Serialize;

use super::journal::{Key, Outcome};

/// With more seeds than this, the table leaves out their single results.
const MOST_SEEDS_LISTED: usize = 5;

#[derive(Debug, Serialize)]
pub struct Report {
    /// How real games were played; `None` if there were none.
    pub(super) conditions: Option<String>,
    pub(super) first_seed: u32,
    pub(super) rows: Vec<Row>,
}

/// One optimiser on one problem.
#[derive(Debug, Serialize)]
pub(super) struct Row {
    pub problem: String,
    pub optimiser: String,
    pub games: u64,
    /// The mean gain over the start.
    pub elo: f64,
    /// Half the 95% interval of the mean, from the scatter between seeds; never less than the rating's own error.
    pub elo_error: f64,
    pub elo_by_seed: Vec<f64>,
    /// Half the 95% interval of each seed's rating.
    pub rating_error_by_seed: Vec<f64>,
    /// The mean Elo that the optimiser expected from as many games again.
    pub forecast: Option<f64>,
}

impl Row {
    pub fn new<'a>(key: &Key, outcomes: impl Iterator<Item = &'a Outcome>) -> Self {
        let outcomes: Vec<&Outcome> = outcomes.collect();
        let seeds = outcomes.len() as f64;
        let sum = |figure: &dyn Fn(&Outcome) -> f64| outcomes.iter().map(|outcome| figure(outcome)).sum::<f64>();
        let elo = sum(&|outcome| outcome.elo) / seeds;
        let variance = sum(&|outcome| (outcome.elo - elo).powi(2)) / (seeds - 1.0).max(1.0);
        let rating_error = sum(&|outcome| outcome.elo_error.powi(2)).sqrt() / seeds;
        Self {
            problem: key.problem.clone(),
            optimiser: key.optimiser.clone(),
            games: key.games,
            elo,
            elo_error: rating_error.max(student_t(outcomes.len() - 1) * (variance / seeds).sqrt()),
            elo_by_seed: outcomes.iter().map(|outcome| outcome.elo).collect(),
            rating_error_by_seed: outcomes.iter().map(|outcome| outcome.elo_error).collect(),
            forecast: outcomes.iter().map(|outcome| Some(outcome.forecast? / seeds)).sum(),
        }
    }
}

/// The 97.5% quantile of Student's distribution, to within 1%.
fn student_t(degrees_of_freedom: usize) -> f64 {
    match degrees_of_freedom {
        0 | 1 => 12.71,
        2 => 4.30,
        3 => 3.18,
        more => 1.96 + 2.4 / (more as f64 - 1.05),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "Elo gained over the start: the mean of the seeds, with its 95% interval.")?;
        if let Some(conditions) = &self.conditions {
            writeln!(f, "Real games: {conditions}.")?;
        }
        let width = self.rows.iter().map(|row| row.optimiser.len()).max().unwrap_or(0);
        for rows in self.rows.chunk_by(|a, b| a.problem == b.problem) {
            write!(f, "\n{}", rows[0].problem)?;
            for Row { optimiser, games, elo, elo_error, elo_by_seed, .. } in rows {
                write!(f, "\n  {optimiser:width$} {games:>8} games {elo:>+8.1} ± {elo_error:>5.1}")?;
                if elo_by_seed.len() <= MOST_SEEDS_LISTED {
                    let each: Vec<String> = elo_by_seed.iter().map(|elo| format!("{elo:+.0}")).collect();
                    write!(f, "  ({})", each.join(", "))?;
                }
            }
        }
        Ok(())
    }
}
