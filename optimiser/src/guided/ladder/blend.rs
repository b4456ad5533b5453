//! The prior that all parameters of a rung share, learnt from their games together.

use crate::guided::history::History;
use crate::guided::posterior::{Belief, ByReach, Shares, USUAL_REACH, mix_reaches, normalised, reach_candidates};

/// The candidates for the share of parameters that carry over.
const CARRIED_SHARES: [f64; 5] = [0.02, 0.3, 0.6, 0.85, 0.98];
/// The chance of each, before any game.
pub(super) const USUAL_CHANCES: Chances = [0.15, 0.1, 0.15, 0.25, 0.35];
/// How far a best value that carries over is expected to drift, as a share of its interval.
const USUAL_DRIFT: f64 = 0.02;

/// The chance of each candidate for the share.
pub(super) type Chances = [f64; CARRIED_SHARES.len()];

/// One parameter's games, as each of the two cases explains them.
pub(super) struct Cases {
    pub carried: ByReach,
    pub apart: ByReach,
    /// The factor by which the step below changes the odds that it carries over.
    pub odds_factor: f64,
}

impl Cases {
    /// The chance that it carries over, before this rung's games, if that `share` of all parameters does.
    fn chance(&self, share: f64) -> f64 {
        share * self.odds_factor / (share * self.odds_factor + 1.0 - share)
    }
}

pub(super) struct Blend {
    pub chances: Chances,
    /// The reaches from where the cheaper rung points, of the parameters that carry over.
    drifts: Shares,
    /// The reaches from the anchor, of the others.
    reaches: Shares,
}

impl Blend {
    /// Averages over the candidates for the share and for both reaches, each by how well it explains the games.
    pub(crate) fn learn(cases: &[Cases], history: &History, expected: Chances) -> Self {
        let drifts = reach_candidates(USUAL_DRIFT);
        let reaches = reach_candidates(USUAL_REACH);
        let if_carried =
            drifts.map(|(_, shares)| Account::of(cases.iter().map(|case| &case.carried), &shares, history));
        let if_apart = reaches.map(|(_, shares)| Account::of(cases.iter().map(|case| &case.apart), &shares, history));

        let mut candidates = Vec::new();
        for (k, share) in CARRIED_SHARES.into_iter().enumerate() {
            for ((drifts_prior, drifts), carried) in drifts.iter().zip(&if_carried) {
                for ((reaches_prior, reaches), apart) in reaches.iter().zip(&if_apart) {
                    let log_prior = libm::log(expected[k]) + drifts_prior + reaches_prior;
                    let log_chance = log_prior + evidence(share, cases, carried, apart, history);
                    candidates.push((log_chance, k, drifts, reaches));
                }
            }
        }

        let highest = candidates.iter().fold(f64::MIN, |highest, candidate| candidate.0.max(highest));
        let mut sum = Self { chances: Chances::default(), drifts: Shares::default(), reaches: Shares::default() };
        for (log_chance, k, drifts, reaches) in candidates {
            let weight = libm::exp(log_chance - highest);
            sum.chances[k] += weight;
            for reach in 0..drifts.len() {
                sum.drifts[reach] += weight * CARRIED_SHARES[k] * drifts[reach];
                sum.reaches[reach] += weight * (1.0 - CARRIED_SHARES[k]) * reaches[reach];
            }
        }
        Self { chances: normalised(sum.chances), drifts: normalised(sum.drifts), reaches: normalised(sum.reaches) }
    }

    /// The expected share of parameters that carry over.
    pub(crate) fn share(&self) -> f64 {
        self.chances.iter().zip(CARRIED_SHARES).map(|(chance, share)| chance * share).sum()
    }

    /// The chance that a parameter carries over, and the belief about it.
    pub(crate) fn conclude(&self, cases: &Cases) -> (f64, Belief) {
        let share = cases.chance(self.share());
        let (if_carried, carried) = mix_reaches(&cases.carried, &self.drifts);
        let (if_apart, apart) = mix_reaches(&cases.apart, &self.reaches);
        let parts = [(share * if_carried, carried), ((1.0 - share) * if_apart, apart)];
        let (total, belief) = Belief::mixture(parts.into_iter());
        (share * if_carried / total, belief)
    }
}

/// One parameter under one case and one typical reach.
struct Account {
    likelihood: f64,
    /// The mean of its part in the advice's edge, and the mean of the square.
    edge: f64,
    edge_squared: f64,
}

impl Account {
    fn of<'a>(fits: impl Iterator<Item = &'a ByReach>, shares: &Shares, history: &History) -> Vec<Self> {
        let account = |(i, fit)| {
            let (likelihood, belief) = mix_reaches(fit, shares);
            let (u, v): (f64, f64) = history.advice.as_ref().map_or((0.0, 0.0), |advice| advice.terms[i]);
            let (edge, edge_squared) = belief.moments(u, v);
            Self { likelihood, edge, edge_squared }
        };
        fits.enumerate().map(account).collect()
    }
}

/// The logarithm of the likelihood of all games, if this `share` of the parameters carries over.
fn evidence(share: f64, cases: &[Cases], carried: &[Account], apart: &[Account], history: &History) -> f64 {
    let mut logarithm = 0.0;
    let mut product = 1.0;
    let mut edge = 0.0;
    let mut edge_variance = 0.0;
    for ((case, carried), apart) in cases.iter().zip(carried).zip(apart) {
        let share = case.chance(share);
        let likelihood = share * carried.likelihood + (1.0 - share) * apart.likelihood;
        let chance = share * carried.likelihood / likelihood;
        let mean = chance * carried.edge + (1.0 - chance) * apart.edge;
        edge += mean;
        edge_variance += chance * carried.edge_squared + (1.0 - chance) * apart.edge_squared - mean * mean;

        // A logarithm for each parameter would be most of a fit's time.
        product *= likelihood;
        if !(1e-200..1e200).contains(&product) {
            logarithm += libm::log(product);
            product = 1.0;
        }
    }
    if let Some(advice) = &history.advice {
        let variance = edge_variance.max(0.0) + advice.weight / history.trust();
        logarithm -= ((advice.edge - edge) * (advice.edge - edge) / variance + libm::log(variance)) / 2.0;
    }
    logarithm + libm::log(product)
}
