//! `bench optimisers --calibrate`: holds the figures that `guided` prints against what further games find.
//!
//! A long tune stands for the best values. Matches against it give each parameter's importance, and every short tune
//! is carried on for as many games again to see what its forecast was worth. With very many parameters, only the
//! forecast is checked.

use std::fmt;

use anyhow::Result;
use opposition_optimiser::{Answer, Config, Method, Parameter, Tuner};
use serde::Serialize;

use super::arena::Arena;
use super::referee::Subject;
use super::report::Mean;
use super::{Problem, Study, pool};

/// The long tune has this many times the games of the others.
const LONG_FACTOR: u64 = 16;
/// With more parameters, their matches would take too long, and `guided` shows no importance.
const MOST_MATCHED_PARAMETERS: usize = 100;
/// Below this many Elo, a parameter counts as idle.
const IDLE_STAKE: f64 = 20.0;

#[derive(Debug, Serialize)]
pub struct Calibration {
    pub(super) problems: Vec<Checks>,
}

/// Counts are of parameters, summed over the tunes.
#[derive(Debug, Serialize)]
pub(super) struct Checks {
    problem: String,
    conditions: String,
    games: u64,
    tunes: usize,
    /// For each parameter, the Elo that matches find between the best value and the worse end.
    importance_by_matches: Vec<(String, f64)>,
    /// Of those with Elo at stake. An importance is right if the matches find one within its error.
    pub important: Verdicts,
    /// The same of the others.
    pub idle: Verdicts,
    /// Of those with Elo at stake. An uncertainty is right if the best value lies within two of it.
    pub uncertainty: Verdicts,
    /// The mean Elo that was expected from as many games again; `None` if the tunes were too short for one.
    pub forecast: Option<f64>,
    pub gain_that_followed: Mean,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct Verdicts {
    pub right: u64,
    pub wrong: u64,
    pub unknown: u64,
}

impl Verdicts {
    fn add(&mut self, is_right: Option<bool>) {
        match is_right {
            Some(true) => self.right += 1,
            Some(false) => self.wrong += 1,
            None => self.unknown += 1,
        }
    }
}

/// What a short tune said, and what it then gained.
struct Claims {
    answers: Vec<Answer>,
    forecast: Option<f64>,
    gain_that_followed: f64,
}

impl Study {
    /// Each problem is made once, from the first seed. The entrants, the journal and the plot have no part in it.
    pub fn calibrate(&self, announce: impl Fn(&str)) -> Result<Calibration> {
        let check =
            |problem: &Problem| self.check(problem).inspect(|checks| announce(&format!("{} is done", checks.problem)));
        Ok(Calibration { problems: self.problems().iter().map(check).collect::<Result<_>>()? })
    }

    fn check(&self, problem: &Problem) -> Result<Checks> {
        let arena = Arena(&self.real_games);
        let conditions = arena.conditions(problem)?;
        let first_seed = u64::from(self.first_seed);
        let subject = Subject::new(problem, &arena, first_seed)?;
        let parameters = subject.coordinates();
        let pairs = self.games.unwrap_or(problem.games).div_ceil(2).next_multiple_of(Method::Guided.step());
        let rating_pairs = self.real_games.rating_games.div_ceil(2);
        let tuner = |pairs: u64, seed: u64| {
            let (method, parameters) = (Method::Guided, parameters.clone());
            Tuner::new(Config { method, parameters, pairs, window: method.default_window(pairs), seed })
        };

        let (mut best, mut matched) = (Vec::new(), Vec::new());
        if parameters.len() <= MOST_MATCHED_PARAMETERS {
            best = subject.referee(first_seed)?.tune(&mut tuner(LONG_FACTOR * pairs, first_seed))?;
            matched.extend(parameters.iter().enumerate());
        }
        let importance = |&(index, parameter): &(usize, &Parameter)| {
            let mut referee = subject.referee(!first_seed)?;
            let mut loss_at = |end: f64| {
                let mut values = best.clone();
                values[index] = end;
                referee.rate(&best, &values, rating_pairs)
            };
            Ok(loss_at(parameter.min)?.max(loss_at(parameter.max)?).max(0.0))
        };
        let importances = pool::map(&matched, self.threads, importance)?;

        let claims_of = |&seed: &u64| {
            let (mut referee, mut tuner) = (subject.referee(seed)?, tuner(pairs, seed));
            let before = referee.tune(&mut tuner)?;
            let (answers, forecast) = (tuner.answer(), tuner.forecast(pairs));
            tuner.extend(2 * pairs);
            let after = referee.tune(&mut tuner)?;
            Ok(Claims { answers, forecast, gain_that_followed: referee.rate(&after, &before, rating_pairs)? })
        };
        let seeds: Vec<u64> = (1..=self.seeds.unwrap_or(8)).map(|nth| first_seed + nth).collect();
        let claims = pool::map(&seeds, self.threads, claims_of)?;

        let mut checks = Checks {
            problem: problem.name.to_owned(),
            conditions,
            games: 2 * pairs,
            tunes: claims.len(),
            importance_by_matches: parameters.iter().map(|p| p.name.clone()).zip(importances.clone()).collect(),
            important: Verdicts::default(),
            idle: Verdicts::default(),
            uncertainty: Verdicts::default(),
            forecast: claims.iter().map(|claim| Some(claim.forecast? / seeds.len() as f64)).sum(),
            gain_that_followed: Mean::of(claims.iter().map(|claim| (claim.gain_that_followed, 0.0))),
        };
        for claim in &claims {
            for ((answer, &best), &importance) in claim.answers.iter().zip(&best).zip(&importances) {
                checks.judge(answer, best, importance);
            }
        }
        Ok(checks)
    }
}

impl Checks {
    fn judge(&mut self, answer: &Answer, best: f64, importance: f64) {
        let shown = answer.importance.zip(answer.importance_error);
        let is_right = shown.map(|(shown, error)| (shown - importance).abs() <= error);
        if importance < IDLE_STAKE {
            self.idle.add(is_right);
        } else {
            self.important.add(is_right);
            self.uncertainty.add(answer.uncertainty.map(|sigma| (answer.value - best).abs() <= 2.0 * sigma));
        }
    }
}

impl fmt::Display for Verdicts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} right, {} wrong, {} unknown", self.right, self.wrong, self.unknown)
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for checks in &self.problems {
            let Checks { problem, conditions, games, tunes, gain_that_followed, .. } = checks;
            writeln!(f, "{problem}: {tunes} tunes of {games} games; {conditions}")?;
            if !checks.importance_by_matches.is_empty() {
                writeln!(f, "  importance, with over {IDLE_STAKE} Elo at stake: {}", checks.important)?;
                writeln!(f, "  importance, with less: {}", checks.idle)?;
                writeln!(f, "  the best value within two uncertainties: {}", checks.uncertainty)?;
            }
            let forecast = checks.forecast.map_or_else(|| "none".to_owned(), |elo| format!("{elo:+.1} Elo"));
            writeln!(f, "  forecast {forecast}, and as many games again gained {gain_that_followed}")?;
        }
        Ok(())
    }
}
