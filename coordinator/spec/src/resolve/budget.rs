//! A tune's budget: from games, from core-hours, or from the number of its parameters.

use std::time::Instant;

use opposition_play::{LocalFiles, PairPlayer};
use opposition_proto::pair::Opening;
use opposition_proto::{GeneratedOpening, Limit, Pair, Player, Rules};

use super::TEST_GAMES;
use super::preflight::Preflight;
use super::tuning::{CHECK_FACTOR, CHECK_SHARE, FEWEST_CHECK_GAMES, PROGRESS_DIVISOR};
use crate::definition::PROGRESS_MATCHES;
use crate::draft::check_hours;
use crate::error::ensure;
use crate::{Draft, MAX_GAMES, Spec, SpecError, limit};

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
    /// Of each verification that `verify_at` names.
    pub further_games: u64,
}

impl Draft {
    /// `further_costs` has the cost of a game of each further verification, in games at the run's own limit.
    pub(super) fn budget(
        &self,
        parameters: usize,
        further_costs: &[f64],
        has_usual_check: bool,
        prices: &Prices,
    ) -> Result<Budget, SpecError> {
        let Some(hours) = self.hours.map(check_hours).transpose()? else {
            // 4,000 games for 4 parameters, 11,000 for 30, and 28,000 for 200.
            let usual_games = 1000 * (2.0 * (parameters as f64).sqrt()).round() as u64;
            return Ok(self.with_verifications(self.games.unwrap_or(usual_games), self.usual_test_games()));
        };
        ensure(self.games.is_none(), "a tune has a budget in games or in hours, not both; remove one")?;
        let hours_a_game = prices.seconds_per_game()? * f64::from(prices.cores_per_game) / 3600.0;
        let bought_games = hours / hours_a_game;
        let check_cost =
            (bought_games * CHECK_SHARE / (1.0 + CHECK_SHARE)).max(FEWEST_CHECK_GAMES as f64 * CHECK_FACTOR);
        let all_games = if has_usual_check { bought_games - check_cost } else { bought_games };

        let further_cost: f64 = further_costs.iter().sum();
        let affordable = (VERIFYING_SHARE * all_games / (1.0 + further_cost)) as u64;
        let budget = self.with_verifications(0, affordable.clamp(2, self.usual_test_games()));
        let verifying = budget.verify_games as f64 + budget.further_games as f64 * further_cost;
        let tuning_games = (all_games - verifying) / (1.0 + PROGRESS_MATCHES as f64 / PROGRESS_DIVISOR as f64);
        ensure(
            tuning_games >= FEWEST_TUNING_GAMES,
            format!(
                "{hours} core-hours buy only {bought_games:.0} games at {}, which is too few to tune and verify; \
                 give more hours, or a shorter limit",
                limit::label(&prices.own_limit)
            ),
        )?;
        ensure(tuning_games <= MAX_GAMES as f64, format!("{hours} core-hours buy over {MAX_GAMES} games; give fewer"))?;
        Ok(Budget { tuning_games: tuning_games as u64, ..budget })
    }

    fn with_verifications(&self, tuning_games: u64, usual_games: u64) -> Budget {
        let verify_games = self.verify.unwrap_or(usual_games).next_multiple_of(2);
        // Only the first verification can end early, so an SPRT's cap is no size for the others.
        let further_games = match verify_games {
            0 => usual_games.min(TEST_GAMES),
            games if self.sprt.is_some() => games.min(TEST_GAMES),
            games => games,
        };
        Budget { tuning_games, verify_games, further_games: further_games.next_multiple_of(2) }
    }
}

/// What a tune's games cost. A figure is measured only when it is asked for.
pub(super) struct Prices<'a> {
    pub own_limit: Limit,
    cores_per_game: u32,
    rules: Rules,
    preflight: &'a Preflight,
}

impl<'a> Prices<'a> {
    pub fn new(spec: &Spec, preflight: &'a Preflight) -> Self {
        let own_limit = spec.players().find_map(|player| player.limit).unwrap_or_default();
        let cores_per_game = opposition_play::cores_per_game(&spec.rules);
        Self { own_limit, cores_per_game, rules: spec.rules.clone(), preflight }
    }

    /// Of a game at `other`, in games at the run's own limit. Where nothing tells, they are taken to be equal.
    pub fn cost_of(&self, other: &Limit) -> f64 {
        if let Some(cost) = limit::relative_cost(other, &self.own_limit) {
            return cost;
        }
        let seconds = limit::seconds_for_a_game(other).zip(self.seconds_per_game().ok());
        // Rounded to a power of two, so that the noise of a measurement rarely reaches the spec.
        seconds.map_or(1.0, |(other, own)| libm::exp2(libm::log2(other / own).round()))
    }

    fn seconds_per_game(&self) -> Result<f64, SpecError> {
        let by_the_clock = limit::seconds_for_a_game(&self.own_limit);
        let is_by_the_clock_alone = self.own_limit.nodes == 0 && self.own_limit.depth == 0;
        match by_the_clock.filter(|_| is_by_the_clock_alone).or(self.preflight.seconds_per_game) {
            Some(seconds) => Ok(seconds),
            None if self.preflight.is_built_in => self.time_built_in_engine(),
            None => Err(SpecError::new(
                "without a preflight, nothing tells how long a game takes; give --games, a clock, or allow the preflight",
            )),
        }
    }

    fn time_built_in_engine(&self) -> Result<f64, SpecError> {
        let Limit { nodes, depth, .. } = self.own_limit;
        let short_limit = Limit { nodes: nodes.min(TIMED_NODES), depth: depth.min(TIMED_DEPTH), ..Limit::default() };
        let player =
            self.rules.first.clone().map(|player| Player { limit: Some(short_limit), network: None, ..player });
        let rules = Rules {
            first: player.clone(),
            second: player,
            adjudication: Some(Draft::USUAL_ADJUDICATION),
            ..Rules::default()
        };
        let mut pair_player = PairPlayer::new(&rules, &LocalFiles::default()).map_err(SpecError::from_other)?;
        let started = Instant::now();
        for index in 0..TIMED_PAIRS {
            let opening = Some(Opening::Generated(GeneratedOpening { seed: 0, index }));
            pair_player.play(&Pair { opening, ..Pair::default() }).map_err(SpecError::from_other)?;
        }
        let short_seconds = started.elapsed().as_secs_f64() / (2 * TIMED_PAIRS) as f64;
        let untimed = Limit { nodes, depth, ..Limit::default() };
        Ok(short_seconds * limit::relative_cost(&untimed, &short_limit).unwrap_or(1.0))
    }
}
