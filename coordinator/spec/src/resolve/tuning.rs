//! Decides how a tune is played: its optimiser, its rungs and its verifications.

use opposition_optimiser::{Ladder, Method, Parameter};
use opposition_proto::Limit;

use super::budget::Prices;
use super::preflight::Preflight;
use crate::draft::check_revision;
use crate::stored::StoredVerification;
use crate::{Draft, FurtherVerification, OptimiserName, Spec, SpecError, Tuning, limit};

const WINDOWS_IN_A_BUDGET: u64 = 5;
/// The usual range is 20 steps of SPSA wide. One of over this many was not meant to be searched.
const MOST_STEPS_IN_A_RANGE: f64 = 100.0;
/// Each progress match costs this share of the budget.
pub(super) const PROGRESS_DIVISOR: u64 = 160;
/// A smaller match would tell nothing, and a larger one more than is needed.
const PROGRESS_PAIRS: std::ops::RangeInclusive<u64> = 12..=1000;
/// A tune of a UCI engine by nodes or depth checks its values at this many times its limit,
pub(super) const CHECK_FACTOR: f64 = 8.0;
/// for this share of its cost,
pub(super) const CHECK_SHARE: f64 = 0.1;
/// but with enough games to give an Elo.
pub(super) const FEWEST_CHECK_GAMES: u64 = 20;

impl Draft {
    pub(super) fn add_tuning(
        &self,
        spec: &mut Spec,
        parameters: Vec<Parameter>,
        preflight: &Preflight,
        warnings: &mut Vec<String>,
    ) -> Result<(), SpecError> {
        let method = self.method();
        let is_ladder = method == Method::Guided && !preflight.rungs.is_empty();
        spec.additions.is_revised = self.optimiser_revision.map(check_revision).transpose()? != Some(1) || is_ladder;
        let prices = Prices::new(spec, preflight);
        let further_limits = self.further_limits(&prices.own_limit, warnings)?;
        let further_costs: Vec<f64> = further_limits.iter().map(|limit| prices.cost_of(limit)).collect();
        let check_limit = self.usual_check(&prices.own_limit, &further_limits);
        let budget = self.budget(parameters.len(), &further_costs, check_limit.is_some(), &prices)?;
        spec.games = budget.tuning_games.next_multiple_of(2 * method.step());

        let further = further_limits.into_iter().zip(further_costs);
        let named = further.map(|(limit, cost)| StoredVerification { limit, games: budget.further_games, cost });
        let usual = check_limit.map(|limit| check_at(limit, spec.games, budget.verify_games));
        spec.additions.further_verifications = named.chain(usual).collect();
        if is_ladder {
            spec.additions.rungs.clone_from(&preflight.rungs);
            if let [only] = &preflight.rungs[..] {
                warnings.push(format!(
                    "every game is played at {}, since a limit {} times cheaper is too short for sensible play",
                    limit::label(&only.limit),
                    Ladder::RATIOS[1]
                ));
            }
        }

        let pairs = budget.tuning_games / 2;
        let ratios: Vec<u32> = spec.additions.rungs.iter().map(|rung| rung.ratio).collect();
        let usual_window =
            if ratios.is_empty() { method.default_window(pairs) } else { Ladder::default_window(pairs, &ratios) };
        if self.window.is_some_and(|window| window.saturating_mul(WINDOWS_IN_A_BUDGET) > spec.games / 2) {
            warnings.push(format!(
                "a window of over 1/{WINDOWS_IN_A_BUDGET} of the budget's pairs asks many of them before anything \
                 is learnt, which costs Elo; narrow it, or play more games"
            ));
        }
        if method == Method::Spsa {
            warnings.extend(small_step_warning(&parameters));
        } else {
            warnings.extend(wide_range_warning(&parameters));
        }
        spec.tuning = Some(Tuning {
            method,
            parameters,
            window: self.window.unwrap_or(usual_window),
            verify_games: budget.verify_games,
            progress_pairs: self.progress_pairs(pairs, budget.verify_games),
            from: self.from,
        });
        Ok(())
    }

    fn method(&self) -> Method {
        match self.optimiser.unwrap_or(OptimiserName::Guided) {
            OptimiserName::Guided => Method::Guided,
            OptimiserName::Spsa => Method::Spsa,
            OptimiserName::Classic => {
                Method::Classic { opposition: self.opposition.unwrap_or(true), history: self.history.unwrap_or(true) }
            }
        }
    }

    fn progress_pairs(&self, tuning_pairs: u64, verify_games: u64) -> u64 {
        let pairs = (tuning_pairs / PROGRESS_DIVISOR).min(*PROGRESS_PAIRS.end());
        let is_wanted = self.progress_matches.unwrap_or(verify_games > 0);
        if is_wanted && PROGRESS_PAIRS.contains(&pairs) { pairs } else { 0 }
    }

    /// Those that `verify_at` names, each once.
    fn further_limits(&self, own_limit: &Limit, warnings: &mut Vec<String>) -> Result<Vec<Limit>, SpecError> {
        let mut limits = Vec::new();
        for further in &self.verify_at {
            let FurtherVerification::At(draft) = further else { continue };
            let limit = draft.resolve()?.ok_or_else(|| SpecError::new("a further verification names no limit"))?;
            if limits.contains(&limit) || (limit == *own_limit && self.verify != Some(0)) {
                warnings.push(format!("the values are verified only once at {}", limit::label(&limit)));
            } else {
                limits.push(limit);
            }
        }
        Ok(limits)
    }

    /// Values that gain at a few thousand nodes can lose at more, and whoever tunes by nodes rarely plays by them.
    fn usual_check(&self, own_limit: &Limit, further_limits: &[Limit]) -> Option<Limit> {
        let applies = self.engine.kind.is_uci() && !own_limit.is_timed() && self.target.is_none();
        let is_declined = self.verify == Some(0) || self.verify_at.contains(&FurtherVerification::NotTheUsual);
        let is_long =
            |further: &Limit| limit::relative_cost(further, own_limit).is_some_and(|cost| cost >= CHECK_FACTOR);
        (applies && !is_declined && !further_limits.iter().any(is_long)).then(|| limit::scaled(own_limit, CHECK_FACTOR))
    }
}

fn check_at(limit: Limit, tuning_games: u64, verify_games: u64) -> StoredVerification {
    // An SPRT rarely plays all the games that it may.
    let cost_of_run = tuning_games + verify_games.min(super::TEST_GAMES);
    let affordable = (CHECK_SHARE * cost_of_run as f64 / CHECK_FACTOR) as u64;
    let games = affordable.max(FEWEST_CHECK_GAMES.min(verify_games)).next_multiple_of(2);
    StoredVerification { limit, games, cost: CHECK_FACTOR }
}

/// SPSA rounds both sides at random, so below half a unit they often come out equal.
fn small_step_warning(parameters: &[Parameter]) -> Option<String> {
    let mut small = parameters.iter().filter(|parameter| parameter.integer && parameter.spsa_rates().0 < 0.5);
    let first = small.next()?;
    let others = and_so_for(small.count());
    Some(format!(
        "{} takes whole numbers and its step c_end is only {}{others}, so both sides will often play the same value; \
         give it a step of 0.5 or more",
        first.name,
        first.spsa_rates().0
    ))
}

/// Only SPSA takes its scale from `c_end`. The other optimisers take it from the range.
fn wide_range_warning(parameters: &[Parameter]) -> Option<String> {
    let is_wide = |parameter: &&Parameter| {
        parameter.c_end.is_some_and(|step| parameter.max - parameter.min > MOST_STEPS_IN_A_RANGE * step)
    };
    let mut wide = parameters.iter().filter(is_wide);
    let first = &wide.next()?.name;
    let others = and_so_for(wide.count());
    Some(format!(
        "the range of {first} is over {MOST_STEPS_IN_A_RANGE} times its c_end{others}; this optimiser searches the \
         whole range, so narrow it to what may be best"
    ))
}

fn and_so_for(others: usize) -> String {
    if others == 0 { String::new() } else { format!(" (and so for {others} more)") }
}
