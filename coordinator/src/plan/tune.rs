//! The phase that plays an optimiser's trials, and now and then a small match of its answer against the start.

use std::collections::VecDeque;

use opposition_model::stats::Pentanomial;
use opposition_model::{MatchupId, PROGRESS_MATCHES, Run, Tune, playable};
use serde::{Deserialize, Serialize};

use super::optimiser::{Optimiser, Snapshot};
use super::request::{PairKind, Request, Supply, Values};

/// About this many generations of a budget have their answer and population stored.
const SNAPSHOTS: u64 = 100;
/// The values of a whole window can take hundreds of megabytes.
const ASKED_AT_ONCE: usize = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TunePhase {
    optimiser: Optimiser,
    /// What the optimiser had spent when its last generation ended.
    spent_by_last_generation: u64,
    progress_is_due: bool,
    /// Those that are asked and not complete, the oldest first.
    progress_matches: VecDeque<ProgressMatch>,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    WithItsBudget,
    WithThisGeneration,
    CutShort,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct ProgressMatch {
    after_games: u64,
    results: Pentanomial,
}

/// Something worth storing that a result brought about.
#[derive(Clone, Debug)]
pub(crate) enum Milestone {
    Generation(Snapshot),
    ProgressMatch { after_games: u64, results: Pentanomial },
}

impl TunePhase {
    pub(super) fn new(optimiser: Optimiser) -> Self {
        Self {
            optimiser,
            spent_by_last_generation: 0,
            progress_is_due: false,
            progress_matches: VecDeque::new(),
            ending: Ending::WithItsBudget,
        }
    }

    pub(super) fn optimiser(&self) -> &Optimiser {
        &self.optimiser
    }

    pub(super) fn answer_and_start(&self, run: &Run) -> Values {
        let parameters = run.parameters().iter().zip(self.optimiser.answer(tune_of(run)));
        let (answer, start) =
            parameters.map(|(parameter, answer)| (playable(parameter, answer.value), parameter.start)).unzip();
        [answer, start]
    }

    /// Some of the pairs that can be asked, if there are any.
    pub(super) fn ask(&mut self, run: &Run) -> Vec<Request> {
        let mut requests = self.ask_progress_match(run);
        for (trial, matchup) in std::iter::from_fn(|| self.optimiser.ask(tune_of(run))).take(ASKED_AT_ONCE) {
            let values = [trial.first, trial.second];
            requests.push(Request { kind: PairKind::Tune, matchup, supply: Supply::Tuning(trial.pair), values });
        }
        requests
    }

    fn ask_progress_match(&mut self, run: &Run) -> Vec<Request> {
        let pairs = progress_pairs(run);
        if !std::mem::take(&mut self.progress_is_due) || pairs == 0 {
            return Vec::new();
        }
        let after_games = 2 * self.optimiser.spent();
        self.progress_matches.push_back(ProgressMatch { after_games, results: Pentanomial::default() });
        let values = self.answer_and_start(run);
        vec![
            Request { kind: PairKind::Progress, matchup: MatchupId::FIRST, supply: Supply::NextFresh, values };
            pairs as usize
        ]
    }

    pub(super) fn tell(&mut self, run: &Run, kind: PairKind, score: u8) -> Option<Milestone> {
        if kind == PairKind::Tune {
            return self.tell_optimiser(tune_of(run), score);
        }
        self.progress_matches.front_mut()?.results.add(score);
        let is_complete = |oldest: &mut ProgressMatch| oldest.results.pairs() == progress_pairs(run);
        let ProgressMatch { after_games, results } = self.progress_matches.pop_front_if(is_complete)?;
        Some(Milestone::ProgressMatch { after_games, results })
    }

    fn tell_optimiser(&mut self, tune: &Tune, score: u8) -> Option<Milestone> {
        let spent_before = self.optimiser.spent();
        self.optimiser.tell(score);
        let (spent, budget) = (self.optimiser.spent(), self.optimiser.budget());
        let passes_multiple_of = |interval: u64, since: u64| spent / interval > since / interval;

        let progress_interval = budget.div_ceil(PROGRESS_MATCHES + 1);
        self.progress_is_due = spent < budget && passes_multiple_of(progress_interval, spent_before);

        if !self.optimiser.is_at_generation_end() {
            return None;
        }
        let step = self.optimiser.step();
        let snapshot_interval = step * (budget / step).div_ceil(SNAPSHOTS);
        let since = std::mem::replace(&mut self.spent_by_last_generation, spent);
        if self.ending == Ending::WithThisGeneration {
            self.ending = Ending::CutShort;
        }
        let is_stored = self.optimiser.generation() == 1
            || self.ending == Ending::CutShort
            || spent == budget
            || passes_multiple_of(snapshot_interval, since);
        is_stored.then(|| Milestone::Generation(self.optimiser.snapshot(tune)))
    }

    pub(super) fn extend(&mut self, pairs: u64) {
        self.optimiser.extend(pairs);
    }
}

fn tune_of(run: &Run) -> &Tune {
    run.tune().expect("only a tune has this phase")
}

fn progress_pairs(run: &Run) -> u64 {
    tune_of(run).progress_pairs
}
