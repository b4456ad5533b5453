//! A tune's budget: from games, from core-hours, or from the number of its parameters.

use std::time::Instant;

use opposition_model::{Limit, MAX_GAMES, Matchup, Opening, PROGRESS_MATCHES, Pair, Player};
use opposition_play::{LocalFiles, PairPlayer};

use super::preflight::Preflight;
use super::{MATCH_GAMES, usual_match_games};
use crate::draft::check_hours;
use crate::error::ensure;
use crate::{Draft, SpecError, TuneDraft, USUAL_ADJUDICATION};

/// Each progress match costs this share of the budget.
pub(super) const PROGRESS_DIVISOR: u64 = 160;
/// A tune of a UCI engine by nodes or depth checks its values at this many times its limit,
pub(super) const CHECK_FACTOR: f64 = 8.0;
/// for this share of its cost,
const CHECK_SHARE: f64 = 0.1;
/// but with enough games to give an Elo.
const FEWEST_CHECK_GAMES: u64 = 20;
/// Of a budget in hours, the verifications get at most this share, unless their games are given.
const VERIFYING_SHARE: f64 = 0.2;
const FEWEST_TUNING_GAMES: f64 = 50.0;
/// The built-in engine is timed on this many pairs, at no more than this limit.
const TIMED_PAIRS: u64 = 4;
const TIMED_NODES: u64 = 2000;
const TIMED_DEPTH: u32 = 5;

pub(super) struct Budget {
    /// In games at the run's own limit.
    pub tuning_games: u64,
    pub verify_games: u64,
    /// Of each verification that `verify_at` names, and of that against the engine's defaults.
    pub further_games: u64,
}

/// What a budget must pay for, besides the first verification.
pub(super) struct Expenses {
    pub parameters: usize,
    /// Of one game of each further verification together, in games at the run's own limit.
    pub further_cost: f64,
    pub has_usual_check: bool,
}

impl Budget {
    pub(crate) fn new(
        draft: &Draft,
        tune: &TuneDraft,
        expenses: &Expenses,
        prices: &Prices,
    ) -> Result<Self, SpecError> {
        let Expenses { parameters, further_cost, has_usual_check } = *expenses;
        let Some(hours) = tune.hours.map(check_hours).transpose()? else {
            // 4,000 games for 4 parameters, 11,000 for 30, and 28,000 for 200.
            let usual_games = 1000 * (2.0 * (parameters as f64).sqrt()).round() as u64;
            let verifications = Self::of_verifications(draft, tune, usual_match_games(draft));
            return Ok(Self { tuning_games: draft.games.unwrap_or(usual_games), ..verifications });
        };
        ensure(draft.games.is_none(), "a tune has a budget in games or in hours, not both; remove one")?;
        let hours_a_game = prices.seconds_per_game()? * f64::from(prices.player.threads()) / 3600.0;
        let bought_games = hours / hours_a_game;
        let check_cost =
            (bought_games * CHECK_SHARE / (1.0 + CHECK_SHARE)).max(FEWEST_CHECK_GAMES as f64 * CHECK_FACTOR);
        let all_games = if has_usual_check { bought_games - check_cost } else { bought_games };

        let affordable = (VERIFYING_SHARE * all_games / (1.0 + further_cost)) as u64;
        let budget = Self::of_verifications(draft, tune, affordable.clamp(2, usual_match_games(draft)));
        let verifying = budget.verify_games as f64 + budget.further_games as f64 * further_cost;
        let tuning_games = (all_games - verifying) / (1.0 + PROGRESS_MATCHES as f64 / PROGRESS_DIVISOR as f64);
        ensure(
            tuning_games >= FEWEST_TUNING_GAMES,
            format!(
                "{hours} core-hours buy only {bought_games:.0} games at {}, which is too few to tune and verify; \
                 give more hours, or a shorter limit",
                prices.own_limit.label()
            ),
        )?;
        ensure(tuning_games <= MAX_GAMES as f64, format!("{hours} core-hours buy over {MAX_GAMES} games; give fewer"))?;
        Ok(Self { tuning_games: tuning_games as u64, ..budget })
    }

    /// It has no tuning games yet.
    fn of_verifications(draft: &Draft, tune: &TuneDraft, usual_games: u64) -> Self {
        let verify_games = tune.verify.unwrap_or(usual_games).next_multiple_of(2);
        // Only the first verification can end early, so an SPRT's cap is no size for the others.
        let further_games = match verify_games {
            0 => usual_games.min(MATCH_GAMES),
            games if draft.sprt.bounds.is_some() => games.min(MATCH_GAMES),
            games => games,
        };
        Self { tuning_games: 0, verify_games, further_games: further_games.next_multiple_of(2) }
    }
}

/// The games of the usual check at a longer limit.
pub(super) fn check_games(tuning_games: u64, verify_games: u64) -> u64 {
    // An SPRT rarely plays all the games that it may.
    let cost_of_run = tuning_games + verify_games.min(MATCH_GAMES);
    let affordable = (CHECK_SHARE * cost_of_run as f64 / CHECK_FACTOR) as u64;
    affordable.max(FEWEST_CHECK_GAMES.min(verify_games)).next_multiple_of(2)
}

/// What a tune's games cost. A figure is measured only when it is asked for.
pub(super) struct Prices<'a> {
    pub own_limit: Limit,
    pub player: &'a Player,
    pub preflight: &'a Preflight,
}

impl Prices<'_> {
    /// Of a game at `other`, in games at the run's own limit. Where nothing tells, they are taken to be equal.
    pub(crate) fn cost_of(&self, other: &Limit) -> f64 {
        if let Some(cost) = other.relative_cost(&self.own_limit) {
            return cost;
        }
        let seconds = other.seconds_for_a_game().zip(self.seconds_per_game().ok());
        // Rounded to a power of two, so that the noise of a measurement rarely reaches the run.
        seconds.map_or(1.0, |(other, own)| libm::exp2(libm::log2(other / own).round()))
    }

    fn seconds_per_game(&self) -> Result<f64, SpecError> {
        let by_the_clock = self.own_limit.seconds_for_a_game();
        let is_by_the_clock_alone = self.own_limit.nodes.is_none() && self.own_limit.depth.is_none();
        match by_the_clock.filter(|_| is_by_the_clock_alone).or(self.preflight.seconds_per_game) {
            Some(seconds) => Ok(seconds),
            None if self.preflight.is_built_in => self.time_built_in_engine(),
            None => Err(SpecError::new(
                "without a preflight, nothing tells how long a game takes; give --games, a clock, or allow the preflight",
            )),
        }
    }

    fn time_built_in_engine(&self) -> Result<f64, SpecError> {
        let untimed = Limit { move_time_ms: None, clock: None, ..self.own_limit };
        let short_limit = Limit {
            nodes: untimed.nodes.map(|nodes| nodes.min(TIMED_NODES)),
            depth: untimed.depth.map(|depth| depth.min(TIMED_DEPTH)),
            ..untimed
        };
        let player = Player { network: None, ..self.player.clone() };
        let mut matchup = Matchup::new([player.clone(), player], short_limit);
        matchup.rules.adjudication = USUAL_ADJUDICATION;
        let mut pair_player = PairPlayer::new(&matchup, &LocalFiles::default())?;
        let started = Instant::now();
        for index in 0..TIMED_PAIRS {
            pair_player.play(&Pair::new(index, Opening::Generated { seed: 0, index }))?;
        }
        let short_seconds = started.elapsed().as_secs_f64() / (2 * TIMED_PAIRS) as f64;
        Ok(short_seconds * untimed.relative_cost(&short_limit).unwrap_or(1.0))
    }
}
