//! What must hold of every run, whichever program made its spec.

use opposition_optimiser::{Method, Scale};
use opposition_proto::{Artefact, Limit};

use super::{Definition, Kind, Search, Tune};
use crate::error::{check_name, ensure};
use crate::{MAX_GAMES, MAX_PARAMETERS, SpecError};

/// The window times the parameters: the values of every pair in flight are held in memory.
const MAX_VALUES_IN_FLIGHT: u64 = 50_000_000;
const MAX_WINDOW: u64 = 1_000_000;
const MAX_LIMITS: usize = 16;
const MAX_RUNG_RATIO: u32 = 1024;

impl Definition {
    pub(super) fn check(&self) -> Result<(), SpecError> {
        self.check_names()?;
        self.check_choices()?;
        self.check_limits()?;
        let (spec, games) = (&self.spec, self.games());
        ensure(self.artefacts().all(Artefact::is_well_formed), "a file's hash is malformed")?;
        ensure((1..=MAX_GAMES).contains(&games), format!("games must be between 1 and {MAX_GAMES}"))?;
        ensure(games == self.round_games(games), "games must fill whole generations")?;
        ensure(
            !spec.is_self_play || matches!(self.kind, Kind::SelfPlay) && spec.sprt.is_none() && spec.keep_all_games,
            "self-play is a match that keeps all its games, without an SPRT",
        )?;
        self.tune().map_or(Ok(()), check_tune)?;
        self.check_book()
    }

    fn check_names(&self) -> Result<(), SpecError> {
        check_name(self.name())?;
        for player in &self.players {
            check_name(&player.name)?;
            player.settings.iter().try_for_each(|setting| check_name(&setting.name))?;
        }
        self.parameters().iter().try_for_each(|parameter| check_name(&parameter.name))?;
        let of_optimiser = self.parameters().iter().map(|parameter| (&parameter.name, parameter.integer));
        let of_rules = self.spec.rules.tuned.iter().map(|tuned| (&tuned.name, tuned.integer));
        ensure(of_optimiser.eq(of_rules), "the rules and the optimiser name different parameters")
    }

    fn check_choices(&self) -> Result<(), SpecError> {
        let choices = &self.spec.additions.terms.choices;
        choices.iter().flat_map(|choices| &choices.words).try_for_each(|word| check_name(word))?;
        let chosen = self.parameters().iter().enumerate().filter(|&(index, _)| self.scale(index) == Scale::Choice);
        let of_optimiser = chosen.map(|(_, parameter)| (&parameter.name, parameter.max as usize + 1));
        let of_terms = choices.iter().map(|choices| (&choices.name, choices.words.len()));
        ensure(of_optimiser.eq(of_terms), "the terms and the optimiser name different choices")
    }

    fn check_limits(&self) -> Result<(), SpecError> {
        ensure(self.limits.len() <= MAX_LIMITS, format!("a run plays at {MAX_LIMITS} limits at most"))?;
        ensure(self.limits.iter().all(|limit| limit.assigned != Some(Limit::default())), "a limit is empty")?;
        ensure(self.limits.iter().all(|limit| limit.cost.is_finite() && limit.cost > 0.0), "a limit has no cost")
    }

    fn check_book(&self) -> Result<(), SpecError> {
        let Some(book) = self.book() else { return Ok(()) };
        let needs_fresh_openings = self
            .tune()
            .is_none_or(|tune| tune.progress_pairs > 0 || tune.verifications.iter().any(|test| test.most_pairs > 0));
        let least_reserved = u64::from(needs_fresh_openings);
        let most_reserved = book.positions.saturating_sub(u64::from(self.tune().is_some()));
        ensure(
            book.positions > 0 && (least_reserved..=most_reserved).contains(&book.reserved),
            "the book is too small to keep any opening for verification; use a larger one, or --verify 0",
        )
    }
}

fn check_tune(tune: &Tune) -> Result<(), SpecError> {
    tune.config.validate().map_err(|error| SpecError::new(error.to_string()))?;
    let count = tune.config.parameters.len();
    ensure(count <= MAX_PARAMETERS, format!("{count} parameters are more than the limit of {MAX_PARAMETERS}"))?;
    let most = MAX_WINDOW.min(MAX_VALUES_IN_FLIGHT / count as u64);
    ensure(tune.config.window <= most, format!("with {count} parameters, the window can be at most {most} pairs"))?;
    ensure(tune.progress_pairs <= most, "the progress matches are too large")?;
    ensure(
        tune.verifications.iter().all(|test| test.most_pairs <= MAX_GAMES / 2),
        format!("verify can be at most {MAX_GAMES} games"),
    )?;
    if let Search::Ladder { ratios } = &tune.search {
        ensure(tune.config.method == Method::Guided, "only `guided` plays on several rungs")?;
        let is_rising = ratios.is_sorted_by(|dearer, cheaper| dearer < cheaper);
        ensure(
            ratios.first() == Some(&1) && is_rising && ratios.iter().all(|&ratio| ratio <= MAX_RUNG_RATIO),
            format!("the rungs must begin with the target, and be ever cheaper, by at most {MAX_RUNG_RATIO} times"),
        )?;
    }
    Ok(())
}
