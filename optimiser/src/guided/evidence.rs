//! Takes back from the model's answer whatever the games have not shown.
//!
//! The model's optimum moves every value a little, an idle one by pure noise, which an author would then paste into
//! the engine's source. And its importance extends a parabola to where no game was played.

use super::Guided;
use super::axis::Axis;
use super::history::Sums;
use super::importance::{self, Importance, Likelihood};
use super::posterior::{Belief, Normal};
use super::verdict::ELO_PER_LOGIT;
use crate::{Answer, Note, Parameter};

/// The moves that promise least are not made, as long as together they promise no more than this share of the gain.
const FORGONE_SHARE: f64 = 0.01;
/// An importance is given once it is larger than its error, or once the ends of its interval have had this many pairs.
const TELLING_PAIRS: u64 = 24;
/// Less Elo than this is negligible.
const SMALL_STAKE: f64 = 20.0;
/// The model leaves out couplings and lopsided hills, so on real games its values err by this many times what it expects.
const UNCERTAINTY_FACTOR: f64 = 1.5;

/// The Elo that one value loses against another, as games have measured it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stake {
    pub elo: f64,
    /// One standard error, for a loss near 0.
    pub error: f64,
    /// Whether every pair was level, as it is when both players make the same moves.
    pub is_exactly_level: bool,
}

impl Stake {
    /// What the worse value of a switch loses, if one has this `edge` in logits.
    fn of_switch(edge: Normal) -> Self {
        Self { elo: edge.mean.abs() * ELO_PER_LOGIT, error: edge.deviation * ELO_PER_LOGIT, is_exactly_level: false }
    }

    pub(crate) fn is_negligible(&self) -> bool {
        self.elo.abs() + 2.0 * self.error < SMALL_STAKE
    }
}

impl Guided {
    pub(super) fn held_to_evidence(
        &self,
        answers: Vec<Answer>,
        parameters: &[Parameter],
        beliefs: &[Belief],
    ) -> Vec<Answer> {
        let promise = |((axis, belief), parameter): ((&Axis, &Belief), &Parameter)| {
            let parabola = belief.parabola();
            parabola.at(axis.nearest_playable(parabola.peak())) - parabola.at(axis.distance(parameter.start))
        };
        let promises: Vec<f64> = self.axes.iter().zip(beliefs).zip(parameters).map(promise).collect();
        let least_promise = least_worthwhile(&promises);
        let importances = self.importances();

        let held = |(i, answer): (usize, Answer)| {
            let is_idle = self.is_idle(i);
            let stakes = match self.edge_of_switch(i) {
                Some(edge) if !is_idle => vec![Stake::of_switch(edge)],
                _ => self.surveyed_stakes(i),
            };
            let is_negligible = !stakes.is_empty() && stakes.iter().all(Stake::is_negligible);
            let note = match answer.note {
                _ if is_idle => Some(Note::DoesNotMatter),
                Some(Note::DoesNotMatter) if !is_negligible => None,
                // A switch has no values beyond its two.
                Some(Note::BelowInterval | Note::AboveInterval) if self.axes[i].is_switch() => None,
                note => note,
            };
            // Duels measure a switch's mean over both values of every other, which can hide what it does at the best.
            let is_flat = note == Some(Note::DoesNotMatter) && !self.axes[i].is_switch();
            let has_reason = promises[i] >= least_promise && !is_idle && !is_flat;
            Answer {
                value: if has_reason { answer.value } else { parameters[i].start },
                uncertainty: answer.uncertainty.map(|of_model| UNCERTAINTY_FACTOR * of_model),
                importance: importances[i].map(|importance| importance.elo),
                importance_error: importances[i].map(|importance| importance.error),
                note,
                ..answer
            }
        };
        answers.into_iter().enumerate().map(held).collect()
    }

    /// `None` where the games have said too little.
    fn importances(&self) -> Vec<Option<Importance>> {
        let likelihood = |i: usize| match self.edge_of_switch(i) {
            _ if self.is_idle(i) => None,
            Some(edge) => Some(Likelihood::of_switch(edge)),
            None => self.survey.as_ref().map(|survey| survey.likelihood(i, self.history.dispersion())),
        };
        let likelihoods: Vec<_> = (0..self.axes.len()).map(likelihood).collect();
        let shown = |(i, importance): (usize, Option<Importance>)| {
            if self.is_idle(i) {
                let error = self.surveyed_stakes(i).iter().map(|stake| 2.0 * stake.error).fold(0.0, f64::max);
                return Some(Importance { elo: 0.0, error });
            }
            let is_surveyed = self.survey.as_ref().is_some_and(|survey| survey.pairs(i) >= TELLING_PAIRS);
            importance.filter(|Importance { elo, error }| is_surveyed || error < elo || elo + error < SMALL_STAKE)
        };
        importance::importances(&likelihoods).into_iter().enumerate().map(shown).collect()
    }

    /// The logits by which a switch's upper value leads. Every duel measures that, and the survey only now and then.
    fn edge_of_switch(&self, parameter: usize) -> Option<Normal> {
        let Sums { uu, uy, .. } = self.history.sums[parameter].scaled(self.history.trust(), 1.0);
        (self.axes[parameter].is_switch() && uu > 0.0).then(|| Normal { mean: uy / uu, deviation: 1.0 / uu.sqrt() })
    }

    /// Whether enough pairs at both ends of its interval have all been level.
    pub(super) fn is_idle(&self, parameter: usize) -> bool {
        let stakes = self.surveyed_stakes(parameter);
        !stakes.is_empty() && stakes.iter().all(|stake| stake.is_negligible() && stake.is_exactly_level)
    }

    /// What each end of its interval loses; empty without a survey.
    fn surveyed_stakes(&self, parameter: usize) -> Vec<Stake> {
        self.survey.iter().flat_map(|survey| survey.stakes(parameter)).collect()
    }
}

/// The least that a move must promise to be made.
fn least_worthwhile(promises: &[f64]) -> f64 {
    let mut rising = promises.to_vec();
    rising.sort_by(f64::total_cmp);
    let mut allowance = FORGONE_SHARE * promises.iter().sum::<f64>();
    let is_too_much = |promise: &f64| {
        allowance -= promise;
        allowance < 0.0
    };
    rising.into_iter().find(is_too_much).unwrap_or(f64::INFINITY)
}
