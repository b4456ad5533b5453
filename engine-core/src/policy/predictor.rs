//! From outputs to moves.

use super::{
    inputs::{Inputs, promotions},
    network::{Activity, Network, sigmoid, softmax},
};
use crate::{Board, Move, random::SplitMix};

/// A legal move and what the network makes of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    pub mv: Move,
    /// The output neuron's sigmoid.
    pub output: f64,
    /// How often the players that the network learnt from would choose the move. These sum to 1.
    pub probability: f32,
}

/// Asks a network about one position after another.
pub struct Predictor<'a> {
    network: &'a Network,
    inputs: Inputs,
    activity: Activity,
}

impl<'a> Predictor<'a> {
    pub fn new(network: &'a Network) -> Predictor<'a> {
        Predictor { network, inputs: Inputs::default(), activity: Activity::default() }
    }

    /// The enabled outputs, highest first. A pawn's promotions share one, shown with the piece that the network picks.
    pub fn predict(&mut self, board: &Board) -> Vec<Prediction> {
        self.run(board);
        let drives = &self.activity.drives;
        let mut probabilities = drives.clone();
        softmax(&mut probabilities);
        let mut order: Vec<usize> = (0..drives.len()).collect();
        order.sort_by(|&a, &b| drives[b].total_cmp(&drives[a]));
        let describe = |index: usize| Prediction {
            mv: self.move_of(board, index),
            output: sigmoid(drives[index]),
            probability: probabilities[index],
        };
        order.into_iter().map(describe).collect()
    }

    /// The move with the highest output, unless there is no legal move.
    pub fn best(&mut self, board: &Board) -> Option<Move> {
        self.run(board);
        highest(&self.activity.drives).map(|index| self.move_of(board, index))
    }

    fn run(&mut self, board: &Board) {
        self.inputs.read(board);
        self.network.run(&self.inputs, &mut self.activity);
    }

    fn move_of(&self, board: &Board, index: usize) -> Move {
        let mv = self.inputs.choices[index].mv;
        if mv.promotion().is_none() {
            return mv;
        }
        let options = promotions(board, mv);
        let scores = options.map(|(_, input)| self.network.promotion_score(&self.activity.hidden, input));
        highest(&scores).map_or(mv, |best| options[best].0)
    }
}

/// One of the predictions at random, as often as people would play it, but never an oddity that could be a blunder.
pub fn pick_like_a_person(predictions: &[Prediction], seed: u64) -> Option<Move> {
    const LEAST_SHARE_OF_BEST: f32 = 0.08;
    let least = predictions.first()?.probability * LEAST_SHARE_OF_BEST;
    let plausible = &predictions[..predictions.partition_point(|prediction| prediction.probability >= least)];
    let mut left = uniform(&mut SplitMix(seed)) * plausible.iter().map(|option| option.probability).sum::<f32>();
    let drawn = plausible.iter().find(|option| {
        left -= option.probability;
        left < 0.0
    });
    drawn.or(predictions.first()).map(|prediction| prediction.mv)
}

/// A number in `0.0..1.0`.
pub(super) fn uniform(random: &mut SplitMix) -> f32 {
    random.below(1 << 24) as f32 / (1 << 24) as f32
}

/// The index of the first highest value.
pub fn highest(values: &[f32]) -> Option<usize> {
    (0..values.len()).reduce(|best, index| if values[index] > values[best] { index } else { best })
}
