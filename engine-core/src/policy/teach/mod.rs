//! The genetic correction: makes a wanted move the highest output, and unlearns as little as it can.

mod evolution;
mod genes;
mod sample;

use std::fmt;

use evolution::Search;
use genes::Pool;
use sample::{Case, Sample};

use super::{
    Network, Predictor,
    inputs::promotions,
    network::{Wide, rounded},
};
use crate::{Board, Move, Piece, Square, random::SplitMix};

/// By how much the wanted output's `a·x` must lead, so that it survives later lessons.
const MARGIN: f32 = 0.2;
/// How often a repertoire is gone through, to mend what its later lessons undid.
const ROUNDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Neuron {
    Hidden(usize),
    /// Its squares are those of the lesson.
    Output(Square, Square),
    Promotion(Piece),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Weights,
    Threshold,
    Steepness,
}

/// One thing that a lesson changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub neuron: Neuron,
    pub part: Part,
    /// For weights, the change of the neuron's sum in the lesson's position; otherwise that of `T` or `a`.
    pub amount: f32,
}

/// What a lesson came to. If it was not learnt, nothing has changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Correction {
    pub learnt: bool,
    pub changes: Vec<Change>,
    /// The share of the teacher's sample of other positions in which the top move changed.
    pub disturbed: f64,
}

/// Holds a network through any number of lessons. The same lessons always give the same network.
#[derive(Clone)]
pub struct Teacher {
    network: Network,
    sample: Sample,
}

impl Teacher {
    pub fn new(network: Network) -> Teacher {
        Teacher { sample: Sample::new(&network), network }
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Makes later lessons take more care of what the network does in a position. Every lesson's position gets this.
    pub fn protect(&mut self, board: &Board) {
        self.sample.protect(&self.network, board);
    }

    /// Makes `wanted`, a legal move, the prediction in `board`.
    pub fn teach(&mut self, board: &Board, wanted: Move) -> Correction {
        let mut correction = Correction { learnt: true, ..Correction::default() };
        if !self.knows(board, wanted) {
            let lesson = Case::new(&self.network, board);
            let choice = lesson.inputs.choice_of(wanted).expect("the move is legal");
            if lesson.top() != Some(choice) {
                let pool = Pool::new(&self.network, &self.sample, &lesson, choice);
                let random = SplitMix(board.key() ^ u64::from(wanted.to_bits()));
                let Some(genome) = Search::new(&mut self.network, &pool, &lesson, choice, random).run() else {
                    return Correction::default();
                };
                correction.changes = pool.apply(&genome, &mut self.network);
                correction.disturbed = self.sample.refresh(&self.network, &lesson);
            }
            correction.changes.extend(self.teach_promotion(board, wanted));
            correction.learnt = self.knows(board, wanted);
        }
        self.protect(board);
        correction
    }

    /// Teaches every lesson, again where a later one undid it, and returns the indices of those that do not hold.
    pub fn teach_all(&mut self, lessons: &[(Board, Move)], mut on_lesson: impl FnMut(&Correction)) -> Vec<usize> {
        let unknown = |teacher: &Teacher| -> Vec<usize> {
            (0..lessons.len()).filter(|&index| !teacher.knows(&lessons[index].0, lessons[index].1)).collect()
        };
        lessons.iter().for_each(|(board, _)| self.protect(board));
        for _ in 0..ROUNDS {
            for index in unknown(self) {
                on_lesson(&self.teach(&lessons[index].0, lessons[index].1));
            }
        }
        unknown(self)
    }

    fn knows(&self, board: &Board, wanted: Move) -> bool {
        Predictor::new(&self.network).best(board) == Some(wanted)
    }

    /// The promotion head is one layer with four outputs, so the least change needs no search.
    fn teach_promotion(&mut self, board: &Board, wanted: Move) -> Option<Change> {
        let piece = wanted.promotion().filter(|_| !self.knows(board, wanted))?;
        let (hidden, index) = (Case::new(&self.network, board).hidden, piece.index() - 1);
        let scores = promotions(board, wanted).map(|(_, input)| self.network.promotion_score(&hidden, input));
        let amount = scores.into_iter().fold(f32::MIN, f32::max) - scores[index] + 2.0 * MARGIN;
        let direction: Wide = self.sample.narrowest_direction(&hidden, None);
        let weights = &mut self.network.promotion_weights[index];
        weights.add_scaled(&direction, amount);
        weights.iter_mut().for_each(|weight| *weight = rounded(*weight));
        Some(Change { neuron: Neuron::Promotion(piece), part: Part::Weights, amount })
    }
}

impl fmt::Display for Neuron {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Neuron::Hidden(number) => write!(f, "hidden {number}"),
            Neuron::Output(from, to) => write!(f, "output {from}{to}"),
            Neuron::Promotion(piece) => write!(f, "promotion {}", piece.letter()),
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["weights", "threshold", "steepness"][*self as usize])
    }
}
