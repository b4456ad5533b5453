//! What is stored of a run for its status, and when.

use std::time::Duration;

use opposition_model::Kind;
use opposition_model::status::Claim;

use super::{LoadedRun, Outline};
use crate::plan::{Optimiser, SERIES_WINDOW};
use crate::scheduler::changes::RunRecord;

/// A run that has been held up for this long is posted. The store sees to it that one wait is posted once.
const OVERDUE_AFTER: Duration = Duration::from_secs(300);

impl LoadedRun {
    /// Has its record stored at the end of this step, whatever has happened.
    pub(in crate::scheduler) fn ask_for_record(&mut self) {
        self.saved = None;
    }

    /// Whether it has waited so long that its author should be told.
    fn is_overdue(&self) -> bool {
        self.state().is_active() && self.stall.has_lasted(OVERDUE_AFTER) && self.waiting().is_some()
    }

    /// The most pairs in flight.
    fn window_size(&self) -> u64 {
        self.planner.plan().optimiser().map_or(SERIES_WINDOW as u64, Optimiser::window)
    }

    /// The pairs that its workers could play at once, if that is more than the window holds.
    fn seats_beyond_window(&self) -> Option<usize> {
        Some(self.eligibility.seats()).filter(|&seats| self.window_size() < seats as u64)
    }

    /// Why it goes more slowly than its fleet could.
    fn notice(&self) -> Option<String> {
        if let Some(waiting) = self.waiting() {
            return Some(waiting.to_string());
        }
        let (window, seats) = (self.window_size(), self.seats_beyond_window()?);
        Some(format!("the window of {window} pairs limits this run, whose workers could play {seats} at once"))
    }

    /// Its record, if that has changed since it was last taken.
    pub(in crate::scheduler) fn take_record(&mut self) -> Option<RunRecord> {
        if !self.state().is_active() || self.waiting().is_some() {
            self.tally.pace.note_interruption();
        }
        let outline = Some(self.outline());
        if self.saved == outline {
            return None;
        }
        self.saved = outline;
        Some(self.record())
    }

    fn outline(&self) -> Outline {
        let plan = self.planner.plan();
        Outline {
            steered: self.steered,
            state: self.state(),
            budget: plan.budget(),
            told: plan.told(),
            counted: self.planner.counted_pairs(),
            faulty_pairs: self.tally.faulty_pairs().len(),
            waiting: self.waiting(),
            is_overdue: self.is_overdue(),
            seats_beyond_window: self.seats_beyond_window(),
            audit: self.audit.record().clone(),
            standing: self.standing.clone(),
        }
    }

    fn claims(&self) -> Vec<Claim> {
        let plan = self.planner.plan();
        if let Some(results) = plan.results_of_parts() {
            return self.definition.claims(results);
        }
        let claims = self.definition.claims(&plan.results()).into_iter().zip(plan.series_states());
        claims
            .map(|(claim, series)| {
                let faults =
                    if self.is_match() { self.tally.faults_in(..) } else { self.tally.faults_in(series.pairs) };
                let is_judged = series.is_over && !matches!(self.definition.kind, Kind::SelfPlay(_));
                claim.with_drawn_pairs(series.drawn_pairs).with_faults(faults, is_judged)
            })
            .collect()
    }

    fn record(&self) -> RunRecord {
        let (plan, pace, state) = (self.planner.plan(), &self.tally.pace, self.state());
        let waiting = self.waiting();
        let games_per_second = match &waiting {
            _ if !state.is_active() => pace.overall_speed(),
            Some(_) => 0.0,
            None => pace.recent_speed(),
        };
        let rung_pairs = plan.optimiser().map(|optimiser| optimiser.rung_pairs()).unwrap_or_default();
        RunRecord {
            id: self.id,
            steered: self.steered,
            state,
            message: self.why_halted().map(str::to_owned),
            notice: self.notice(),
            waiting,
            is_overdue: self.is_overdue(),
            audit: self.audit.record().clone(),
            standing: self.standing.clone(),
            generation: plan.optimiser().map_or(0, |optimiser| optimiser.generation()),
            games: 2 * self.planner.played_pairs(),
            games_left: (2.0 * (plan.cost_left(&self.definition) - self.planner.waiting_cost())) as u64,
            games_per_second,
            claims: self.claims(),
            rungs: self.definition.rung_statuses(&rung_pairs),
            faults: self.tally.faults_in(..).totals(),
            seconds: pace.seconds(),
        }
    }
}
