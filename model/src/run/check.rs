//! What must hold of every run, whichever program made it.

use std::cmp::Ordering;
use std::fmt::Display;

use opposition_optimiser::{Config, Method, Scale};

use super::{Kind, MAX_PARTS, Parts, Run, Tunable, Tune};
use crate::{Artefact, Source, check_name, without_credentials};

pub const MAX_PARAMETERS: usize = 10_000;
pub const MAX_GAMES: u64 = 1_000_000_000;

/// The window times the parameters: the values of every pair in flight are held in memory.
const MAX_VALUES_IN_FLIGHT: u64 = 50_000_000;
const MAX_WINDOW: u64 = 1_000_000;
const MAX_MATCHUPS: usize = 16;
const MAX_RUNG_RATIO: u32 = 1024;

/// What is wrong with a run, and how to mend it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct RunError(String);

impl RunError {
    pub(super) fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }
}

impl Run {
    /// Checks all that the scheduler takes for granted, and takes any credentials off the git URLs.
    pub fn checked(mut self) -> Result<Self, RunError> {
        for uci in self.players.iter_mut().filter_map(|player| player.uci_mut()) {
            if let Source::Git(git) = &mut uci.source {
                git.url = without_credentials(&git.url);
            }
        }
        check_format(self.format)?;
        self.check_names()?;
        self.check_matchups()?;
        ensure(self.artefacts().all(Artefact::is_well_formed), "a file's hash is malformed")?;
        ensure((1..=MAX_GAMES).contains(&self.games), format!("games must be between 1 and {MAX_GAMES}"))?;
        ensure(self.games == self.round_games(self.games), "games must fill whole generations")?;
        match &self.kind {
            Kind::Tune(tune) => self.check_tune(tune)?,
            Kind::SelfPlay(_) => ensure(self.keep_all_games, "self-play keeps all its games")?,
            Kind::Parts(parts) => self.check_parts(parts)?,
            Kind::Match(_) => {}
        }
        self.check_book()?;
        Ok(self)
    }

    fn check_names(&self) -> Result<(), RunError> {
        let mut names = vec![&self.name];
        for player in &self.players {
            names.push(&player.name);
            names.extend(player.options.iter().map(|option| &option.name));
        }
        for tunable in self.parameters() {
            names.push(&tunable.name);
            names.extend(tunable.words.iter().flatten());
        }
        names.into_iter().try_for_each(|name| check_name(name)).map_err(RunError::new)
    }

    fn check_matchups(&self) -> Result<(), RunError> {
        let has_few_limits = self.tune().is_none() || self.matchup_ids().len() <= MAX_MATCHUPS;
        ensure(has_few_limits, format!("a run plays at {MAX_MATCHUPS} limits at most"))?;
        for id in self.matchup_ids() {
            for limit in self.limits(id) {
                ensure(limit.checked().map_err(RunError::new)?.is_some(), "a limit is empty")?;
            }
            ensure(self.cost(id).is_finite() && self.cost(id) > 0.0, "a limit has no cost")?;
        }
        Ok(())
    }

    fn check_parts(&self, Parts { changes }: &Parts) -> Result<(), RunError> {
        ensure((1..=MAX_PARTS).contains(&changes.len()), format!("a run measures between 1 and {MAX_PARTS} parts"))?;
        let [first, second] = &self.players;
        ensure(first.git().is_some() && first.engine == second.engine, "parts are merged onto one commit")?;
        let names =
            changes.iter().flat_map(|change| change.options.iter().map(|option| &option.name).chain([&change.name]));
        names.into_iter().try_for_each(|name| check_name(name)).map_err(RunError::new)
    }

    fn check_tune(&self, tune: &Tune) -> Result<(), RunError> {
        let has_own_limits = self.players.iter().any(|player| player.own_limit.is_some());
        ensure(!has_own_limits, "both sides of a tune play at the same limit")?;

        // The space takes valid parameters for granted, so they are checked before its coordinates are.
        let parameters = tune.parameters.iter().map(|tunable| tunable.parameter.clone()).collect();
        let plain = Config { method: tune.method, parameters, pairs: 0, window: tune.window, seed: 0 };
        plain.validate().map_err(RunError::new)?;
        tune.parameters.iter().try_for_each(check_scale)?;
        tune.memory.check().map_err(RunError::new)?;
        let config = Config { parameters: tune.parameters.space().coordinates(), ..plain };
        config.validate().map_err(RunError::new)?;

        let count = config.parameters.len();
        ensure(count <= MAX_PARAMETERS, format!("{count} parameters are more than the limit of {MAX_PARAMETERS}"))?;
        let most = MAX_WINDOW.min(MAX_VALUES_IN_FLIGHT / count as u64);
        ensure(tune.window <= most, format!("with {count} parameters, the window can be at most {most} pairs"))?;
        ensure(tune.progress_pairs <= most, "the progress matches are too large")?;
        ensure(
            self.fresh_matches().iter().all(|fresh| fresh.most_pairs <= MAX_GAMES / 2),
            format!("verify can be at most {MAX_GAMES} games"),
        )?;
        let mut defaults = tune.further_verifications.iter().filter_map(|further| further.defaults.as_ref());
        ensure(defaults.all(|values| values.len() == tune.parameters.len()), "each parameter has one default")?;

        let Some(ratios) = tune.ratios() else { return Ok(()) };
        ensure(tune.method == Method::Guided, "only `guided` plays on several rungs")?;
        let is_rising = ratios.is_sorted_by(|dearer, cheaper| dearer < cheaper);
        ensure(
            is_rising && ratios.iter().all(|&ratio| ratio <= MAX_RUNG_RATIO),
            format!("the rungs must be ever cheaper, by at most {MAX_RUNG_RATIO} times"),
        )
    }

    fn check_book(&self) -> Result<(), RunError> {
        let Some(book) = self.book() else { return Ok(()) };
        let verifies = self.fresh_matches().iter().any(|fresh| fresh.most_pairs > 0);
        let needs_fresh_openings = self.tune().is_none_or(|tune| tune.progress_pairs > 0 || verifies);
        let least_reserved = u64::from(needs_fresh_openings);
        let most_reserved = book.positions.saturating_sub(u64::from(self.tune().is_some()));
        ensure(
            book.positions > 0 && (least_reserved..=most_reserved).contains(&book.reserved),
            "the book is too small to keep any opening for verification; use a larger one, or --verify 0",
        )
    }
}

pub(super) fn check_format(format: u32) -> Result<(), RunError> {
    let remedy = match format.cmp(&Run::FORMAT) {
        Ordering::Equal => return Ok(()),
        Ordering::Greater => "upgrade opposition",
        Ordering::Less => "upgrade the program that sent it",
    };
    Err(RunError::new(format!("the run has format {format} and this build reads format {}; {remedy}", Run::FORMAT)))
}

fn check_scale(Tunable { parameter, scale, words }: &Tunable) -> Result<(), RunError> {
    ensure(scale.fits(parameter), "a scale does not fit its parameter")?;
    let choices = (*scale == Scale::Choice).then(|| parameter.max as usize + 1);
    ensure(words.as_ref().map(Vec::len) == choices, "a choice needs a word for each value, and a number has none")
}

pub(super) fn ensure(holds: bool, otherwise: impl Display) -> Result<(), RunError> {
    if holds { Ok(()) } else { Err(RunError::new(otherwise)) }
}
