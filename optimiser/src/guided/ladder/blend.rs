//! The prior that all parameters of a rung share, learnt from their games together.

use std::array;

use crate::guided::history::History;
use crate::guided::posterior::{Belief, ByReach, Shares, USUAL_REACH, mix_reaches, normalised, reach_candidates};

/// The candidates for the share of parameters that carry over.
const CARRIED_SHARES: [f64; 5] = [0.02, 0.3, 0.6, 0.85, 0.98];
/// The chance of each, before any game.
const USUAL_CARRIED_CHANCES: [f64; 5] = [0.15, 0.1, 0.15, 0.25, 0.35];
/// A shorter limit tends to pull a value the same way as a longer one, but further. These are the candidates for the
/// share of the cheaper rung's move that the parameters make which carry over.
pub(super) const MOVE_SHARES: [f64; MOVES] = [0.9, 0.55, 0.25];
const MOVES: usize = 3;
/// The chance of each, before any game.
const USUAL_MOVE_CHANCES: [f64; MOVES] = [0.4, 0.4, 0.2];
/// The chance that a step of the ladder carries over as the step below it does.
const STEP_LIKENESS: f64 = 0.5;
/// How far a best value that carries over is expected to drift, as a share of its interval.
const USUAL_DRIFT: f64 = 0.02;

/// The chance of each candidate for either share.
#[derive(Clone, Copy, Default)]
pub(super) struct Chances {
    carried: [f64; CARRIED_SHARES.len()],
    moves: [f64; MOVES],
}

impl Chances {
    pub(crate) const USUAL: Self = Self { carried: USUAL_CARRIED_CHANCES, moves: USUAL_MOVE_CHANCES };

    /// What is expected of the next step up.
    pub(crate) fn handed_on(&self) -> Self {
        let blended = |own: f64, usual: f64| STEP_LIKENESS * own + (1.0 - STEP_LIKENESS) * usual;
        Self {
            carried: array::from_fn(|k| blended(self.carried[k], USUAL_CARRIED_CHANCES[k])),
            moves: array::from_fn(|m| blended(self.moves[m], USUAL_MOVE_CHANCES[m])),
        }
    }
}

/// One parameter's games, as each of the two cases explains them.
pub(super) struct Cases {
    /// For each share of the cheaper rung's move.
    pub carried: [ByReach; MOVES],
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
    /// For each share of the move, the reaches from where that leads, of the parameters that carry over. Together
    /// they add up to 1.
    drifts: [Shares; MOVES],
    /// The reaches from the anchor, of the others.
    reaches: Shares,
}

impl Blend {
    /// Averages over the candidates for both shares and for both reaches, each by how well it explains the games.
    pub(crate) fn learn(cases: &[Cases], history: &History, expected: Chances) -> Self {
        let reaches = reach_candidates(USUAL_REACH);
        let if_apart = reaches.map(|(_, shares)| Account::of(cases.iter().map(|case| &case.apart), &shares, history));

        let mut candidates = Vec::new();
        for (m, move_chance) in expected.moves.into_iter().enumerate() {
            for (drifts_prior, drifts) in reach_candidates(USUAL_DRIFT) {
                let carried = Account::of(cases.iter().map(|case| &case.carried[m]), &drifts, history);
                for (k, share) in CARRIED_SHARES.into_iter().enumerate() {
                    for ((reaches_prior, reaches), apart) in reaches.iter().zip(&if_apart) {
                        let log_prior = libm::log(expected.carried[k] * move_chance) + drifts_prior + reaches_prior;
                        let log_chance = log_prior + evidence(share, cases, &carried, apart, history);
                        candidates.push((log_chance, k, m, drifts, reaches));
                    }
                }
            }
        }

        let highest = candidates.iter().fold(f64::MIN, |highest, candidate| candidate.0.max(highest));
        let mut sum = Self { chances: Chances::default(), drifts: Default::default(), reaches: Shares::default() };
        for (log_chance, k, m, drifts, reaches) in candidates {
            let weight = libm::exp(log_chance - highest);
            sum.chances.carried[k] += weight;
            sum.chances.moves[m] += weight;
            for reach in 0..drifts.len() {
                sum.drifts[m][reach] += weight * CARRIED_SHARES[k] * drifts[reach];
                sum.reaches[reach] += weight * (1.0 - CARRIED_SHARES[k]) * reaches[reach];
            }
        }
        let of_carried: f64 = sum.drifts.as_flattened().iter().sum();
        Self {
            chances: Chances { carried: normalised(sum.chances.carried), moves: normalised(sum.chances.moves) },
            drifts: sum.drifts.map(|shares| shares.map(|share| share / of_carried)),
            reaches: normalised(sum.reaches),
        }
    }

    /// The expected share of parameters that carry over.
    pub(crate) fn share(&self) -> f64 {
        self.chances.carried.iter().zip(CARRIED_SHARES).map(|(chance, share)| chance * share).sum()
    }

    /// The expected share of the cheaper rung's move that those make.
    pub(crate) fn move_share(&self) -> f64 {
        self.drifts.iter().zip(MOVE_SHARES).map(|(drifts, share)| drifts.iter().sum::<f64>() * share).sum()
    }

    /// The chance that a parameter carries over, and the belief about it.
    pub(crate) fn conclude(&self, cases: &Cases) -> (f64, Belief) {
        let share = cases.chance(self.share());
        let moves = cases.carried.iter().zip(&self.drifts).map(|(fit, drifts)| mix_reaches(fit, drifts));
        let (if_carried, carried) = Belief::mixture(moves);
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
