//! A stage that asks to share its games: its trial, and whether it is fit to share.

use opposition_model::stats::{Pentanomial, expected_pairs_left, nelo_deviation};
use opposition_model::status::{Alone, Faults, Standing};
use opposition_model::{Candidate, MatchupId};

use crate::scheduler::ids::{RunId, Time};
use crate::scheduler::run::LoadedRun;

/// Of the pairs that a stage usually takes.
const TRIAL_SHARE: f64 = 0.01;
const SHORTEST_TRIAL: u64 = 16;
/// A change is large if it is this many standard errors of a stage of the usual length: 20 normalised Elo at `[0, 5]`.
const LARGE_IN_ERRORS: f64 = 9.0;
/// In normalised Elo. Beyond this it is large, however short its stage.
const ALWAYS_LARGE: f64 = 100.0;
/// In standard errors, how far beyond that one may seem and still join a pool,
const DOUBT_TO_JOIN: f64 = 0.5;
/// and how far and still stay, since its leaving costs builds.
const DOUBT_TO_STAY: f64 = 1.5;
/// With more level pairs than this it mostly plays its base's very moves, and normalised bounds would mean far more
/// Elo in the livelier games of a pool.
const MOST_LEVEL_PAIRS: f64 = 0.9;

pub(super) struct Member {
    pub candidate: Candidate,
    /// The number of its test.
    pub test: RunId,
    pub loaded_at: Time,
    /// Since when it has been fit to share, if it is.
    pub free_since: Option<Time>,
    /// The core-seconds of games by which it is ahead of the least that it is owed.
    pub credit: f64,
    /// The core-seconds that one of its builds takes.
    pub build_seconds: f64,
    pub trial_pairs: u64,
    /// What its SPRT takes on average at one of its bounds, or else its budget.
    usual_pairs: f64,
}

impl Member {
    pub(super) fn new(now: Time, run: &LoadedRun) -> Option<Self> {
        let definition = &run.definition;
        let until_verdict = definition.sprt().map_or(u64::MAX, |sprt| sprt.forecast(sprt.elo0()).games);
        let usual_pairs = (definition.games.min(until_verdict) / 2) as f64;
        Some(Self {
            candidate: definition.pool_candidate()?,
            test: run.family.unwrap_or(run.id),
            loaded_at: now,
            free_since: None,
            credit: 0.0,
            build_seconds: 0.0,
            trial_pairs: SHORTEST_TRIAL.max((TRIAL_SHARE * usual_pairs) as u64),
            usual_pairs,
        })
    }

    /// Returns whether it has become fit to share, or ceased to be.
    pub(super) fn judge(&mut self, now: Time, run: &mut LoadedRun) -> bool {
        let (results, was_free) = (run.results(), self.free_since.is_some());
        let is_quiet = run.definition.sprt().is_some()
            && run.definition.is_deterministic_at(MatchupId::FIRST)
            && results.0[2] as f64 > MOST_LEVEL_PAIRS * results.pairs() as f64;
        let (faults, is_playing) = (run.faults(), run.state().is_active());

        let standing = run.standing.get_or_insert_with(Standing::default);
        standing.is_on_trial = results.pairs() < self.trial_pairs;
        standing.alone = match standing.alone.take() {
            Some(lasting @ (Alone::BreaksDown | Alone::BreaksDownInPools | Alone::PoolFailed(_))) => Some(lasting),
            _ if is_unsound(&faults) => Some(Alone::BreaksDown),
            _ if standing.is_on_trial => None,
            _ if is_quiet && !was_free => Some(Alone::PlaysLikeItsBase),
            _ => {
                self.is_far_off(&results, if was_free { DOUBT_TO_STAY } else { DOUBT_TO_JOIN }).then_some(Alone::FarOff)
            }
        };
        let is_free = is_playing && !standing.is_on_trial && standing.alone.is_none();
        self.free_since = is_free.then(|| self.free_since.unwrap_or(now));
        is_free != was_free
    }

    /// `doubt` is in standard errors of its results so far.
    pub(super) fn is_far_off(&self, results: &Pentanomial, doubt: f64) -> bool {
        let large = ALWAYS_LARGE.min(LARGE_IN_ERRORS * nelo_deviation(self.usual_pairs));
        results.estimate().nelo.abs() > large + doubt * nelo_deviation(results.pairs() as f64)
    }

    /// The core-seconds that it would probably take yet alone.
    pub(super) fn cost_left(&self, run: &LoadedRun) -> f64 {
        let until_verdict = run.definition.sprt().map(|sprt| expected_pairs_left(&sprt, sprt.bounds(), &run.results()));
        (run.pairs_left() as f64).min(until_verdict.unwrap_or(f64::INFINITY)) * run.core_seconds_of_a_pair()
    }
}

/// A busy machine causes losses on time on both sides, so only an excess of those counts.
fn is_unsound(faults: &Faults) -> bool {
    faults.0.iter().any(|player| player.breakdowns() > 0) || faults.fail_the_first_player()
}
