//! Takes back from the model's answer whatever the games have not shown.
//!
//! The model's optimum moves every value a little, an idle one by pure noise, which an author would then paste into
//! the engine's source. And its importance extends a parabola to where no game was played.

use super::Guided;
use super::axis::Axis;
use super::history::Sums;
use super::posterior::Belief;
use super::verdict::ELO_PER_LOGIT;
use crate::{Answer, Note, Parameter};

/// The moves that promise least are not made, as long as together they promise no more than this share of the gain.
const FORGONE_SHARE: f64 = 0.01;
/// An importance is given once it is this many standard errors, so that it is right to within a factor of two,
const IMPORTANT_CLARITY: f64 = 3.0;
/// or once it is surely under this many Elo.
const SMALL_STAKE: f64 = 20.0;
/// The model leaves out couplings and lopsided hills, so on real games its values err by this many times what it expects.
const UNCERTAINTY_FACTOR: f64 = 1.5;

/// The Elo that one value loses against another, as games have measured it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stake {
    pub elo: f64,
    /// One standard error, for a loss near 0.
    pub error: f64,
    /// How many standard errors the result lies from a level one.
    pub clarity: f64,
    /// Whether every pair was level, as it is when both players make the same moves.
    pub is_exactly_level: bool,
}

impl Stake {
    /// What the worse value of a switch loses. `sums` are scaled to a log-likelihood.
    fn of_switch(&Sums { uu, uy, .. }: &Sums) -> Self {
        let precision = uu.max(f64::MIN_POSITIVE);
        let (logits, error) = (uy.abs() / precision, 1.0 / precision.sqrt());
        Self {
            elo: logits * ELO_PER_LOGIT,
            error: error * ELO_PER_LOGIT,
            clarity: logits / error,
            is_exactly_level: false,
        }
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

        let held = |(i, answer): (usize, Answer)| {
            let is_idle = self.is_idle(i);
            let stakes = if self.axes[i].is_switch() && !is_idle {
                // Every duel measures a switch, and the survey only now and then.
                vec![Stake::of_switch(&self.history.sums[i].scaled(self.history.trust(), 1.0))]
            } else {
                self.surveyed_stakes(i)
            };
            let is_negligible = !stakes.is_empty() && stakes.iter().all(Stake::is_negligible);
            let has_reason = promises[i] >= least_promise && !is_idle;
            let note = match answer.note {
                _ if is_idle => Some(Note::DoesNotMatter),
                Some(Note::DoesNotMatter) if !is_negligible => None,
                // A switch has no values beyond its two.
                Some(Note::BelowInterval | Note::AboveInterval) if self.axes[i].is_switch() => None,
                note => note,
            };
            let shown = stakes.iter().filter(|stake| is_negligible || stake.clarity >= IMPORTANT_CLARITY);
            Answer {
                value: if has_reason { answer.value } else { parameters[i].start },
                uncertainty: answer.uncertainty.map(|of_model| UNCERTAINTY_FACTOR * of_model),
                importance: shown.map(|stake| stake.elo.max(0.0)).reduce(f64::max),
                note,
                ..answer
            }
        };
        answers.into_iter().enumerate().map(held).collect()
    }

    /// Whether enough pairs at both ends of its interval have all been level.
    fn is_idle(&self, parameter: usize) -> bool {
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
