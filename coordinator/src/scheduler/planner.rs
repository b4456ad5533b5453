//! Keeps a run's plan fed with results in order, and puts what it asks for into the window.
//!
//! Stored: a checkpoint of the plan now and then, its journal, and every counted pair's score. After a crash the
//! plan catches up by being told the scores since its checkpoint again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use opposition_model::{Kind, MatchupId, Run};

use super::changes::Changes;
use super::ids::RunId;
use super::packed_pair::PackedPair;
use super::stored::StoredPlan;
use super::window::{Next, Window};
use crate::plan::{Input, Journal, Openings, PairKind, PairScore, Plan, Purpose};

const LEAST_CHECKPOINT_INTERVAL: u64 = 1024;

pub(super) struct Planner {
    run: RunId,
    definition: Arc<Run>,
    plan: Plan,
    openings: Arc<Openings>,
    journal: Journal,
    /// Counted, and waiting for an earlier pair before they are told.
    scores: BTreeMap<u64, PairScore>,
    /// How many of those are tuning pairs at the run's own limit.
    waiting_tuning_pairs: u64,
}

/// What a call of [`Planner::advance`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Advance {
    KeptItsPairs,
    /// The plan has given up pairs that workers may hold, and will use their numbers again.
    GaveUpPairs,
}

#[derive(Clone, Copy)]
enum Mode<'a> {
    Live,
    /// What these results brought about was committed along with them, and these pairs are in the stored queue.
    Replay {
        queued: &'a BTreeSet<u64>,
    },
}

impl Planner {
    /// Brings the plan up to date with the stored results, and fills the window.
    pub(super) fn restore(
        run: RunId,
        definition: Arc<Run>,
        openings: Arc<Openings>,
        stored: StoredPlan,
        queue: Vec<PackedPair>,
        window: &mut Window,
        changes: &mut Changes,
    ) -> Self {
        let plan = stored.checkpoint.unwrap_or_else(|| Plan::new(&definition));
        let mut planner = Self {
            run,
            openings,
            journal: plan.rest_of(stored.journal),
            scores: stored.scores,
            waiting_tuning_pairs: 0,
            definition,
            plan,
        };
        // The replay asks again for the pairs that were queued after the checkpoint.
        let queued = queue.iter().map(|work| work.number).collect();
        for work in queue {
            if let Some(purpose) = planner.plan.purpose(work.number) {
                window.add(work, purpose);
            }
        }
        planner.drive(Mode::Replay { queued: &queued }, window, changes);
        planner.count_waiting_tuning_pairs();
        planner.checkpoint(changes);
        planner
    }

    fn count_waiting_tuning_pairs(&mut self) {
        let purposes = self.scores.keys().filter_map(|&number| self.plan.purpose(number));
        self.waiting_tuning_pairs = purposes.filter(|&purpose| is_tuning_at_own_limit(purpose)).count() as u64;
    }

    pub(super) fn plan(&self) -> &Plan {
        &self.plan
    }

    pub(super) fn openings(&self) -> Arc<Openings> {
        Arc::clone(&self.openings)
    }

    pub(super) fn end_before(&mut self, pair: u64) {
        self.plan.end_parts_before(pair);
    }

    /// How much of the budget has been played, in pairs at the run's own limit.
    pub(super) fn played_pairs(&self) -> u64 {
        self.plan.spent() + self.waiting_tuning_pairs
    }

    /// The cost of the counted pairs that the plan has not been told yet, in pairs at the run's own limit.
    pub(super) fn waiting_cost(&self) -> f64 {
        // Nearly all are at the limit of the next one, and looking at each would take as long as the window is wide.
        let next = self.plan.purpose(self.plan.told());
        self.scores.len() as f64 * next.map_or(0.0, |purpose| self.definition.cost(purpose.matchup))
    }

    /// Those that are told, and those that wait for an earlier pair.
    pub(super) fn counted_pairs(&self) -> u64 {
        self.plan.told() + self.scores.len() as u64
    }

    /// Whether the plan is still to be told of the pair.
    pub(super) fn wants(&self, number: u64) -> bool {
        self.plan.purpose(number).is_some()
    }

    /// Whether the pair has a result that stands.
    pub(super) fn is_counted(&self, number: u64) -> bool {
        number < self.plan.told() || self.scores.contains_key(&number)
    }

    /// [`Self::advance`] then tells it, once it is next in line.
    pub(super) fn add_score(&mut self, number: u64, purpose: Purpose, score: PairScore) {
        self.scores.insert(number, score);
        self.waiting_tuning_pairs += u64::from(is_tuning_at_own_limit(purpose));
    }

    /// [`Self::advance`] then applies it. An input that would change nothing is not entered.
    pub(super) fn enter(&mut self, input: Input, changes: &mut Changes) {
        if let Some(entry) = self.plan.enter(&mut self.journal, input) {
            changes.journal.push((self.run, entry));
        }
    }

    /// Tells the plan every result that is next in line, and queues what it asks for.
    pub(super) fn advance(&mut self, window: &mut Window, changes: &mut Changes) -> Advance {
        self.drive(Mode::Live, window, changes)
    }

    fn drive(&mut self, mode: Mode, window: &mut Window, changes: &mut Changes) -> Advance {
        let mut advance = Advance::KeptItsPairs;
        loop {
            self.fill_window(mode, window, changes);
            let asked_before = self.plan.asked();
            let took_input = self.plan.take_due_input(&self.definition, &mut self.journal);
            if !took_input && !self.tell_next(mode, changes) {
                return advance;
            }
            let has_given_up = self.plan.asked() < asked_before;
            if has_given_up {
                self.give_up_from(self.plan.asked(), mode, window, changes);
                advance = Advance::GaveUpPairs;
            }

            if let Mode::Replay { .. } = mode {
                continue;
            }
            if self.plan.is_finished() || took_input || has_given_up {
                self.checkpoint(changes);
            } else if self.plan.told().is_multiple_of(self.checkpoint_interval()) {
                changes.spare_plans.retain(|(run, _)| *run != self.run);
                changes.spare_plans.push((self.run, self.plan.clone()));
            }
        }
    }

    fn fill_window(&mut self, mode: Mode, window: &mut Window, changes: &mut Changes) {
        for job in self.plan.ask(&self.definition).filter(|job| !self.scores.contains_key(&job.number)) {
            let purpose = job.purpose;
            let work = PackedPair::new(job.into_pair(&self.definition, &self.openings));
            if !matches!(mode, Mode::Replay { queued } if queued.contains(&work.number)) {
                changes.queued.push((self.run, work.clone()));
            }
            window.add(work, purpose);
        }
    }

    /// Whether the result was there.
    fn tell_next(&mut self, mode: Mode, changes: &mut Changes) -> bool {
        let number = self.plan.told();
        let Some(purpose) = self.plan.purpose(number) else { return false };
        let Some(score) = self.scores.remove(&number) else { return false };
        let milestone = self.plan.tell(&self.definition, score);
        if let Mode::Live = mode {
            self.waiting_tuning_pairs -= u64::from(is_tuning_at_own_limit(purpose));
            changes.milestones.extend(milestone.map(|milestone| (self.run, self.plan.told(), milestone)));
        }
        true
    }

    fn give_up_from(&mut self, from: u64, mode: Mode, window: &mut Window, changes: &mut Changes) {
        // A match never uses these numbers again, so it can still find out whether a breakdown in one repeats.
        let is_match = matches!(self.definition.kind, Kind::Match(_));
        for pair in window.drop_from(from).filter(|pair| is_match && pair.breakdown.is_some()) {
            window.put_back(pair, Next::NeedsPlay);
        }
        changes.forget_from(self.run, from);
        // In a replay, the stored pairs with these numbers are the ones that took their place.
        if let Mode::Live = mode {
            self.scores.split_off(&from);
            self.count_waiting_tuning_pairs();
            changes.given_up.push((self.run, from));
        }
    }

    /// Pairs between checkpoints, and so the most that a restart replays. A checkpoint's size grows with the window.
    fn checkpoint_interval(&self) -> u64 {
        self.plan.optimiser().map_or(0, |optimiser| 2 * optimiser.window()).max(LEAST_CHECKPOINT_INTERVAL)
    }

    fn checkpoint(&self, changes: &mut Changes) {
        changes.spare_plans.retain(|(run, _)| *run != self.run);
        changes.checkpoints.retain(|(run, _)| *run != self.run);
        changes.checkpoints.push((self.run, self.plan.to_json()));
    }
}

fn is_tuning_at_own_limit(purpose: Purpose) -> bool {
    purpose.kind == PairKind::Tune && purpose.matchup == MatchupId::FIRST
}
