//! What training minimises, given the network's output for a position.

use std::array::from_fn;

use opposition_core::{
    moe::{
        Expert,
        model::{CENTIPAWNS_PER_LOGIT, EXPERTS},
    },
    record::Record,
};

/// A little of the error in logits counts too. Without it all won positions look alike, and none gets converted.
const LOGIT_ERROR_WEIGHT: f32 = 0.003;
const LARGEST_TARGET: f32 = 16.0;

/// The terms of the loss beside the error of the score.
#[derive(Clone, Copy)]
pub(super) struct Objective {
    /// The share of the game's result in the target, where it is known.
    pub result_weight: f32,
    /// The weight of the router's disagreement with the rule-made classes.
    pub guidance: f32,
    /// What the router pays for its probability of each expert: more for those that are busy.
    pub tolls: [f32; EXPERTS],
}

pub(super) fn logistic(logit: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-logit))
}

/// The expected result that a record teaches.
pub(super) fn target(record: &Record, result_weight: f32) -> f32 {
    let by_score = logistic(f32::from(record.score) / CENTIPAWNS_PER_LOGIT as f32);
    record.outcome.map_or(by_score, |outcome| by_score + result_weight * (outcome.points() - by_score))
}

/// The squared error of the expected result, the loss, and its slope.
pub(super) fn score_loss(output: f32, record: &Record, objective: &Objective) -> (f32, f32, f32) {
    let expected = logistic(output);
    let miss = expected - target(record, objective.result_weight);
    let logit_miss =
        output - (f32::from(record.score) / CENTIPAWNS_PER_LOGIT as f32).clamp(-LARGEST_TARGET, LARGEST_TARGET);
    // Huber's loss: square near zero, straight beyond one.
    let capped = logit_miss.clamp(-1.0, 1.0);
    let loss = miss * miss + LOGIT_ERROR_WEIGHT * capped * (logit_miss - capped / 2.0);
    (miss * miss, loss, 2.0 * miss * expected * (1.0 - expected) + LOGIT_ERROR_WEIGHT * capped)
}

/// The cross-entropy with the rule-made class and the tolls, with their slopes.
pub(super) fn router_loss(logits: &[f32; EXPERTS], class: Expert, objective: &Objective) -> (f32, [f32; EXPERTS]) {
    // The second place goes to the other expert for the same stage of the game.
    let mut wanted = [0.02; EXPERTS];
    (wanted[class as usize], wanted[class as usize ^ 1]) = (0.76, 0.2);

    let largest = logits.iter().copied().fold(f32::MIN, f32::max);
    let powers = logits.map(|logit| libm::expf(logit - largest));
    let total: f32 = powers.iter().sum();
    let (chances, log_total) = (powers.map(|power| power / total), largest + libm::logf(total));
    let cross_entropy: f32 = (0..EXPERTS).map(|expert| wanted[expert] * (log_total - logits[expert])).sum();
    let toll: f32 = (0..EXPERTS).map(|expert| chances[expert] * objective.tolls[expert]).sum();
    let slope = |expert: usize| {
        objective.guidance * (chances[expert] - wanted[expert]) + chances[expert] * (objective.tolls[expert] - toll)
    };
    (objective.guidance * cross_entropy + toll, from_fn(slope))
}
