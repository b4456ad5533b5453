//! Reads the plans that the first release stored: one struct for every kind of run, with no format number.

use std::collections::VecDeque;

use opposition_optimiser::Tuner;
use opposition_optimiser::stats::Pentanomial;
use opposition_spec::definition::{Definition, LimitId};
use serde::Deserialize;

use super::series::Series;
use super::stage::{Phase, Stage};
use super::tune::ProgressMatch;
use super::{Optimiser, Plan, Purpose};

#[derive(Deserialize)]
struct StoredPlan {
    tuner: Option<Box<Tuner>>,
    told: u64,
    pending: VecDeque<StoredPurpose>,
    fresh_openings: u64,
    progress_is_due: bool,
    /// Of the oldest progress match that is not complete.
    progress: Pentanomial,
    test: StoredTest,
}

#[derive(Deserialize)]
struct StoredTest {
    #[serde(flatten)]
    series: Series,
    is_decided: bool,
}

#[derive(Clone, Copy, Deserialize)]
enum StoredPurpose {
    Tune,
    Progress { after_games: u64, is_last: bool },
    Verify,
}

pub(super) fn read(text: &str, definition: &Definition) -> Result<Plan, serde_json::Error> {
    let mut stored: StoredPlan = serde_json::from_str(text)?;
    if stored.test.series.results == Pentanomial::default() {
        stored.test.series.drawn_pairs = Some(0);
    }
    let mut plan = Plan::with_optimiser(definition, stored.tuner.take().map(Optimiser::AtOneLimit));
    plan.told = stored.told;
    plan.told_cost = stored.told as f64;
    plan.fresh_openings = stored.fresh_openings;

    let last_stage = plan.stages.len() - 1;
    let purpose = |stored: &StoredPurpose| match stored {
        StoredPurpose::Tune => Purpose { stage: 0, phase: Phase::Tune, limit: LimitId::OWN },
        StoredPurpose::Progress { .. } => Purpose { stage: 0, phase: Phase::Progress, limit: LimitId::OWN },
        StoredPurpose::Verify => Purpose { stage: last_stage, phase: Phase::Verify, limit: LimitId::OWN },
    };
    plan.pending = stored.pending.iter().map(purpose).collect();

    for stage in &mut plan.stages {
        match stage {
            Stage::Tune(tune) => {
                let (spent, step) = (tune.optimiser().spent(), tune.optimiser().step());
                tune.spent_by_last_generation = spent - spent % step;
                tune.progress_is_due = stored.progress_is_due;
                tune.progress_matches = progress_matches(&stored);
            }
            Stage::Test(test) => {
                test.series = stored.test.series.clone();
                test.is_decided = stored.test.is_decided;
            }
            Stage::SelfPlay(self_play) => self_play.series = stored.test.series.clone(),
        }
    }
    Ok(plan)
}

/// Each incomplete match still has its last pair in flight.
fn progress_matches(stored: &StoredPlan) -> VecDeque<ProgressMatch> {
    let mut results_so_far = Some(stored.progress);
    let of_last_pair = |purpose: &StoredPurpose| match *purpose {
        StoredPurpose::Progress { after_games, is_last: true } => {
            Some(ProgressMatch { after_games, results: results_so_far.take().unwrap_or_default() })
        }
        _ => None,
    };
    stored.pending.iter().filter_map(of_last_pair).collect()
}
