//! The table of a study's results.

use std::fmt;

use serde::Serialize;

use super::journal::{Key, Measurement, Rating};
use crate::student::student_t;

/// With more seeds than this, the table leaves out their single results.
const MOST_SEEDS_LISTED: usize = 5;

#[derive(Debug, Serialize)]
pub struct Report {
    /// How real games were played; `None` if there were none.
    pub(super) conditions: Option<String>,
    pub(super) first_seed: u32,
    /// Of each match between two real answers. Without them, a lead is the difference of two ratings.
    pub(super) duel_games: Option<u64>,
    pub(super) rows: Vec<Row>,
}

/// One optimiser on one problem.
#[derive(Debug, Serialize)]
pub(super) struct Row {
    pub problem: String,
    pub optimiser: String,
    /// The cost, in games at the full limit.
    pub games: u64,
    /// The mean gain over the start.
    pub elo: f64,
    /// As in [`Mean`].
    pub elo_error: f64,
    pub elo_by_seed: Vec<f64>,
    /// Half the 95% interval of each seed's rating.
    pub rating_error_by_seed: Vec<f64>,
    /// The mean Elo that the optimiser expected from as many games again.
    pub forecast: Option<f64>,
    /// A ladder's mean games on each rung, the target's first.
    pub rung_games: Vec<f64>,
    pub further_ratings: Vec<FurtherRating>,
    /// The gain of `classic`'s best individual, on real games.
    pub best_individual: Option<Mean>,
    /// By how much the problem's first row is ahead of this one.
    pub lead_of_first: Option<Mean>,
}

/// A mean over the seeds.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Mean {
    pub elo: f64,
    /// Half its 95% interval, from the scatter between seeds; never less than the ratings' own error.
    pub elo_error: f64,
}

#[derive(Debug, Serialize)]
pub(super) struct FurtherRating {
    pub nodes: u64,
    #[serde(flatten)]
    pub gain: Mean,
}

impl Mean {
    /// Takes each seed's Elo, with half its 95% interval.
    pub(crate) fn of(ratings: impl Iterator<Item = (f64, f64)>) -> Self {
        let (elos, errors): (Vec<f64>, Vec<f64>) = ratings.unzip();
        let seeds = elos.len() as f64;
        let mean = elos.iter().sum::<f64>() / seeds;
        let variance = elos.iter().map(|elo| (elo - mean).powi(2)).sum::<f64>() / (seeds - 1.0).max(1.0);
        let rating_error = errors.iter().map(|error| error.powi(2)).sum::<f64>().sqrt() / seeds;
        Self { elo: mean, elo_error: rating_error.max(student_t(elos.len() - 1) * (variance / seeds).sqrt()) }
    }
}

impl Row {
    pub(crate) fn new<'a>(key: &Key, outcomes: impl Iterator<Item = &'a Measurement>) -> Self {
        let outcomes: Vec<&Measurement> = outcomes.collect();
        let seeds = outcomes.len() as f64;
        let gain = Mean::of(outcomes.iter().map(|outcome| (outcome.elo, outcome.elo_error)));
        let games_on = |rung: usize| outcomes.iter().filter_map(|outcome| outcome.rung_games.get(rung)).sum::<u64>();
        let further_rating = |(nth, rating): (usize, &Rating)| {
            let ratings = outcomes.iter().filter_map(|outcome| outcome.further_ratings.get(nth));
            FurtherRating { nodes: rating.nodes, gain: Mean::of(ratings.map(|rating| (rating.elo, rating.elo_error))) }
        };
        let best_individuals: Option<Vec<Rating>> = outcomes.iter().map(|outcome| outcome.best_individual).collect();
        Self {
            problem: key.problem.clone(),
            optimiser: key.optimiser.clone(),
            games: key.games,
            elo: gain.elo,
            elo_error: gain.elo_error,
            elo_by_seed: outcomes.iter().map(|outcome| outcome.elo).collect(),
            rating_error_by_seed: outcomes.iter().map(|outcome| outcome.elo_error).collect(),
            forecast: outcomes.iter().map(|outcome| Some(outcome.forecast? / seeds)).sum(),
            rung_games: (0..outcomes[0].rung_games.len()).map(|rung| games_on(rung) as f64 / seeds).collect(),
            further_ratings: outcomes[0].further_ratings.iter().enumerate().map(further_rating).collect(),
            best_individual: best_individuals
                .map(|ratings| Mean::of(ratings.iter().map(|rating| (rating.elo, rating.elo_error)))),
            lead_of_first: None,
        }
    }

    /// Compares seed by seed, since the seed also decides how much there is to gain.
    pub(super) fn lead_over(&self, other: &Self) -> Mean {
        let lead = |seed: usize| {
            let error = self.rating_error_by_seed[seed].hypot(other.rating_error_by_seed[seed]);
            (self.elo_by_seed[seed] - other.elo_by_seed[seed], error)
        };
        Mean::of((0..self.elo_by_seed.len()).map(lead))
    }
}

impl fmt::Display for Mean {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:+.1} ± {:.1}", self.elo, self.elo_error)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "Elo gained over the start: the mean of the seeds, with its 95% interval.")?;
        if let Some(conditions) = &self.conditions {
            writeln!(f, "Real games: {conditions}.")?;
            if let Some(games) = self.duel_games {
                writeln!(f, "A lead is from {games} games between the two answers of each seed.")?;
            }
        }
        let width = self.rows.iter().map(|row| row.optimiser.len()).max().unwrap_or(0);
        for rows in self.rows.chunk_by(|a, b| a.problem == b.problem) {
            write!(f, "\n{}", rows[0].problem)?;
            for row in rows {
                let Row { optimiser, games, elo, elo_error, elo_by_seed, .. } = row;
                write!(f, "\n  {optimiser:width$} {games:>8} games {elo:>+8.1} ± {elo_error:>5.1}")?;
                if elo_by_seed.len() <= MOST_SEEDS_LISTED {
                    let each: Vec<String> = elo_by_seed.iter().map(|elo| format!("{elo:+.0}")).collect();
                    write!(f, "  ({})", each.join(", "))?;
                }
                for FurtherRating { nodes, gain } in &row.further_ratings {
                    write!(f, "  at {nodes} nodes {gain}")?;
                }
                if let Some(gain) = row.best_individual {
                    write!(f, "  best individual {gain}")?;
                }
                if let Some(lead) = row.lead_of_first {
                    write!(f, "  first row's lead {lead}")?;
                }
                if !row.rung_games.is_empty() {
                    let each: Vec<String> = row.rung_games.iter().map(|games| format!("{games:.0}")).collect();
                    write!(f, "  played {} from the target down", each.join(" + "))?;
                }
            }
        }
        Ok(())
    }
}
