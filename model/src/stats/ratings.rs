//! One rating for each player of a tournament, from all its matches together.
//!
//! The ratings are those at which every player is expected to score just what it did, as in Ordo. Their errors come from
//! the spread of the pairs, so they allow for draws and for lopsided openings.

use std::f64::consts::LN_10;

use serde::Serialize;

use super::pentanomial::{Pentanomial, Z_95, mean_and_deviation};

/// The fit works in the natural logarithm of the odds.
const ELO_PER_UNIT: f64 = 400.0 / LN_10;
const MOST_STEPS: usize = 200;
/// Far from the answer, a whole step of Newton's method may overshoot.
const LONGEST_STEP: f64 = 1.0;
const PRECISION: f64 = 1e-10;
/// Keeps the equations solvable where a match is expected to be a sweep.
const LEAST_SLOPE: f64 = 1e-9;

/// Always finite. A player that has won or lost every game has an enormous error.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rating {
    pub name: String,
    /// Logistic, over the average of all players.
    pub elo: f64,
    /// Half the width of the 95% interval.
    pub elo_error: f64,
    pub games: u64,
}

/// A match between two players, by their places.
struct Encounter {
    first: usize,
    second: usize,
    pairs: f64,
    /// The first player's share of the points, and its standard deviation over the pairs.
    score: f64,
    deviation: f64,
}

impl Encounter {
    fn expected_score(&self, strengths: &[f64]) -> f64 {
        1.0 / (1.0 + libm::exp(strengths[self.second] - strengths[self.first]))
    }
}

impl Rating {
    /// The strongest first. Each match has its players' names and the first one's results, and all must be connected.
    ///
    /// ```
    /// use opposition_model::stats::{Pentanomial, Rating};
    ///
    /// let ratings = Rating::list(&[(["old", "new"], Pentanomial([80, 580, 1000, 480, 60]))]);
    /// assert_eq!(format!("{} {:.1} ± {:.1}", ratings[0].name, ratings[0].elo, ratings[0].elo_error), "new 5.5 ± 3.1");
    /// ```
    pub fn list(matches: &[([&str; 2], Pentanomial)]) -> Vec<Self> {
        let mut ratings: Vec<Self> = Vec::new();
        let mut encounters = Vec::new();
        for (names, results) in matches {
            let [first, second] = names.map(|name| {
                let place = ratings.iter().position(|rating| rating.name == name).unwrap_or_else(|| {
                    ratings.push(Self { name: name.to_owned(), elo: 0.0, elo_error: 0.0, games: 0 });
                    ratings.len() - 1
                });
                ratings[place].games += 2 * results.pairs();
                place
            });
            let (pairs, shares) = results.distribution();
            let (score, deviation) = mean_and_deviation(&shares);
            encounters.push(Encounter { first, second, pairs, score, deviation });
        }
        let strengths = fit(ratings.len(), &encounters);
        let response = response_to_points(&strengths, &encounters);
        for ((rating, strength), row) in ratings.iter_mut().zip(strengths).zip(response) {
            // A point that chance gives to one player of a match, it takes from the other.
            let spread = |each: &Encounter| (row[each.first] - row[each.second]) * each.deviation;
            let variance: f64 = encounters.iter().map(|each| each.pairs * spread(each).powi(2)).sum();
            rating.elo = ELO_PER_UNIT * strength;
            rating.elo_error = ELO_PER_UNIT * Z_95 * variance.sqrt();
        }
        ratings.sort_by(|one, other| other.elo.total_cmp(&one.elo));
        ratings
    }
}

/// Newton's method. The strengths keep an average of zero.
fn fit(players: usize, encounters: &[Encounter]) -> Vec<f64> {
    let mut strengths = vec![0.0; players];
    for _ in 0..MOST_STEPS {
        let mut surplus = vec![0.0; players];
        for each in encounters {
            let points = each.pairs * (each.score - each.expected_score(&strengths));
            surplus[each.first] += points;
            surplus[each.second] -= points;
        }
        let move_of = |row: &Vec<f64>| row.iter().zip(&surplus).map(|(response, points)| response * points).sum();
        let step: Vec<f64> = response_to_points(&strengths, encounters).iter().map(move_of).collect();
        let length = step.iter().fold(0.0, |longest: f64, part| longest.max(part.abs()));
        if length < PRECISION {
            break;
        }
        for (strength, part) in strengths.iter_mut().zip(step) {
            *strength += part * (LONGEST_STEP / length).min(1.0);
        }
    }
    strengths
}

/// How far each player's strength (the row) moves with a further point of each player (the column).
fn response_to_points(strengths: &[f64], encounters: &[Encounter]) -> Vec<Vec<f64>> {
    // Games show only differences. The ones pin the average, which makes the matrix invertible.
    let mut slopes = vec![vec![1.0; strengths.len()]; strengths.len()];
    for each in encounters {
        let expected = each.expected_score(strengths);
        let slope = (each.pairs * expected * (1.0 - expected)).max(LEAST_SLOPE);
        for (own, other) in [(each.first, each.second), (each.second, each.first)] {
            slopes[own][own] += slope;
            slopes[own][other] -= slope;
        }
    }
    inverse(slopes)
}

/// Gauss-Jordan elimination in place. A positive definite matrix needs no pivoting.
fn inverse(mut matrix: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for place in 0..matrix.len() {
        let pivot = std::mem::replace(&mut matrix[place][place], 1.0);
        let pivot_row: Vec<f64> = matrix[place].iter().map(|entry| entry / pivot).collect();
        for row in &mut matrix {
            let factor = std::mem::take(&mut row[place]);
            row.iter_mut().zip(&pivot_row).for_each(|(entry, of_pivot)| *entry -= factor * of_pivot);
        }
        matrix[place] = pivot_row;
    }
    matrix
}
