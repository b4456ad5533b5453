//! Decides how a tune is played: its optimiser, its rungs and its verifications.

use opposition_model::stats::Sprt;
use opposition_model::{FurtherVerification, Kind, Limit, Memory, OPTIMISER_VERSION, Player, Search, Tunable, Tune};
use opposition_optimiser::{Ladder, Method};

use super::budget::{Budget, CHECK_FACTOR, Expenses, PROGRESS_DIVISOR, Prices, check_games};
use super::preflight::Preflight;
use crate::error::ensure;
use crate::{Draft, OptimiserName, SpecError, TuneDraft, VerifyAt};

const WINDOWS_IN_A_BUDGET: u64 = 5;
/// The usual range is 20 steps of SPSA wide. One of over this many was not meant to be searched.
const MOST_STEPS_IN_A_RANGE: f64 = 100.0;
/// A smaller match would tell nothing, and a larger one more than is needed.
const PROGRESS_PAIRS: std::ops::RangeInclusive<u64> = 12..=1000;

/// A stored tune once more, with this build's optimiser.
pub(super) fn again(
    draft: &Draft,
    stored: &Tune,
    parameters: Vec<Tunable>,
    sprt: Option<Sprt>,
) -> Result<Kind, SpecError> {
    let mut tune = Tune { optimiser_version: OPTIMISER_VERSION, parameters: parameters.into(), sprt, ..stored.clone() };
    let further = &mut tune.further_verifications;
    let has_one_limit = stored.cheaper_rungs().is_empty() && further.iter().all(|it| it.defaults.is_some());
    let keeps_its_limit = draft.sources.stored.as_ref().is_some_and(|stored| draft.limit == Some(stored.limit));
    ensure(has_one_limit || keeps_its_limit, "this tune plays at several limits, which go together; start a new one")?;
    for against_defaults in further.iter_mut().filter(|it| it.defaults.is_some()) {
        against_defaults.limit = draft.limit.unwrap_or(against_defaults.limit);
    }
    Ok(Kind::Tune(tune))
}

pub(super) struct Planner<'a> {
    pub draft: &'a Draft,
    pub tune: &'a TuneDraft,
    pub player: &'a Player,
    pub preflight: &'a Preflight,
}

impl Planner<'_> {
    /// Also returns the tuning games.
    pub(crate) fn plan(
        &self,
        parameters: Vec<Tunable>,
        sprt: Option<Sprt>,
        warnings: &mut Vec<String>,
    ) -> Result<(Kind, u64), SpecError> {
        let method = self.method();
        let prices = Prices { own_limit: self.own_limit(), player: self.player, preflight: self.preflight };
        let further_limits = self.further_limits(warnings)?;
        let further_costs: Vec<f64> = further_limits.iter().map(|limit| prices.cost_of(limit)).collect();
        let check_limit = self.usual_check(&further_limits);
        let defaults = self.defaults_to_beat(&parameters);
        let expenses = Expenses {
            parameters: parameters.len(),
            further_cost: further_costs.iter().sum::<f64>() + f64::from(defaults.is_some()),
            has_usual_check: check_limit.is_some(),
        };
        let budget = Budget::new(self.draft, self.tune, &expenses, &prices)?;
        let games = budget.tuning_games.next_multiple_of(2 * method.step());
        let pairs = budget.tuning_games / 2;

        let further = further_limits.into_iter().zip(further_costs);
        let named = further.map(|(limit, cost)| FurtherVerification::new(limit, budget.further_games, cost));
        let usual = check_limit.map(|limit| FurtherVerification {
            sized_for: Some(games),
            ..FurtherVerification::new(limit, check_games(games, budget.verify_games), CHECK_FACTOR)
        });
        let against_defaults = defaults.map(|defaults| FurtherVerification {
            defaults: Some(defaults),
            ..FurtherVerification::new(self.own_limit(), budget.further_games, 1.0)
        });
        let search = self.search(method, warnings);
        let usual_window = match search.ratios() {
            Some(ratios) => Ladder::default_window(pairs, &ratios),
            None => method.default_window(pairs),
        };
        if self.tune.window.is_some_and(|window| window.saturating_mul(WINDOWS_IN_A_BUDGET) > games / 2) {
            warnings.push(format!(
                "a window of over 1/{WINDOWS_IN_A_BUDGET} of the budget's pairs asks many of them before anything \
                 is learnt, which costs Elo; narrow it, or play more games"
            ));
        }
        warnings.extend(match method {
            Method::Spsa => small_step_warning(&parameters),
            Method::Classic { .. } => wide_range_warning(&parameters),
            Method::Guided => None,
        });
        let tune = Tune {
            method,
            optimiser_version: OPTIMISER_VERSION,
            parameters: parameters.into(),
            window: self.tune.window.unwrap_or(usual_window),
            search,
            progress_pairs: self.progress_pairs(pairs, budget.verify_games),
            verify_games: budget.verify_games,
            sprt,
            further_verifications: named.chain(usual).chain(against_defaults).collect(),
            from: self.tune.from,
            memory: self.memory(method),
        };
        Ok((Kind::Tune(tune), games))
    }

    fn own_limit(&self) -> Limit {
        self.preflight.limits[0]
    }

    fn method(&self) -> Method {
        match self.tune.optimiser.unwrap_or(OptimiserName::Guided) {
            OptimiserName::Guided => Method::Guided,
            OptimiserName::Spsa => Method::Spsa,
            OptimiserName::Classic => Method::Classic {
                opposition: self.tune.opposition.unwrap_or(true),
                history: self.tune.history.unwrap_or(true),
            },
        }
    }

    /// A seed promises the same values whatever the database holds, so with one nothing is drawn unasked.
    fn memory(&self, method: Method) -> Memory {
        let usual = if self.draft.seed.is_none() { Memory::Wanted } else { Memory::Nothing };
        let can_draw = method == Method::Guided && self.tune.from.is_none();
        if can_draw { self.tune.memory.clone().unwrap_or(usual) } else { Memory::Nothing }
    }

    fn search(&self, method: Method, warnings: &mut Vec<String>) -> Search {
        if method != Method::Guided || self.tune.target.is_none() {
            return Search::AtOneLimit;
        }
        if self.preflight.cheaper_rungs.is_empty() {
            warnings.push(format!(
                "every game is played at {}, since a limit {} times cheaper is too short for sensible play",
                self.own_limit().label(),
                Ladder::RATIOS[1]
            ));
        }
        Search::Ladder { cheaper_rungs: self.preflight.cheaper_rungs.clone() }
    }

    fn progress_pairs(&self, tuning_pairs: u64, verify_games: u64) -> u64 {
        let pairs = (tuning_pairs / PROGRESS_DIVISOR).min(*PROGRESS_PAIRS.end());
        let is_wanted = self.tune.progress_matches.unwrap_or(verify_games > 0);
        if is_wanted && PROGRESS_PAIRS.contains(&pairs) { pairs } else { 0 }
    }

    /// Those that `verify_at` names, each once.
    fn further_limits(&self, warnings: &mut Vec<String>) -> Result<Vec<Limit>, SpecError> {
        let mut limits = Vec::new();
        for word in &self.tune.verify_at {
            let VerifyAt::Limit(limit) = word else { continue };
            let limit = limit.checked()?.ok_or_else(|| SpecError::new("a further verification names no limit"))?;
            if limits.contains(&limit) || (limit == self.own_limit() && self.tune.verify != Some(0)) {
                warnings.push(format!("the values are verified only once at {}", limit.label()));
            } else {
                limits.push(limit);
            }
        }
        Ok(limits)
    }

    /// The engine's own values, if the tune is verified and may start elsewhere.
    fn defaults_to_beat(&self, parameters: &[Tunable]) -> Option<Vec<f64>> {
        let defaults = self.preflight.defaults.as_ref().filter(|_| self.tune.verify != Some(0))?;
        let starts = parameters.iter().map(|parameter| &parameter.start);
        (self.tune.from.is_some() || !defaults.iter().eq(starts)).then(|| defaults.clone())
    }

    /// Values that gain at a few thousand nodes can lose at more, and whoever tunes by nodes rarely plays by them.
    fn usual_check(&self, further_limits: &[Limit]) -> Option<Limit> {
        let own_limit = self.own_limit();
        let applies = self.player.uci().is_some() && !own_limit.is_timed() && self.tune.target.is_none();
        let is_declined = self.tune.verify == Some(0) || self.tune.verify_at.contains(&VerifyAt::NotTheUsual);
        let is_long = |further: &Limit| further.relative_cost(&own_limit).is_some_and(|cost| cost >= CHECK_FACTOR);
        (applies && !is_declined && !further_limits.iter().any(is_long)).then(|| own_limit.scaled(CHECK_FACTOR))
    }
}

/// SPSA rounds both sides at random, so below half a unit they often come out equal.
fn small_step_warning(parameters: &[Tunable]) -> Option<String> {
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

/// `classic` takes its scale from the range alone.
fn wide_range_warning(parameters: &[Tunable]) -> Option<String> {
    let is_wide = |parameter: &&Tunable| {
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
