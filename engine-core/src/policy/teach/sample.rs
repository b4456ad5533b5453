//! The other positions, in which a lesson should change nothing.

use std::{collections::HashSet, sync::Arc};

use crate::{
    Board,
    policy::{
        Network, Predictor,
        inputs::Inputs,
        network::{Activity, HIDDEN, Wide, sigmoid},
        openings,
        predictor::highest,
        vector::Row,
    },
    random::SplitMix,
    with_widest_vectors,
};

const POSITIONS: usize = 3_000;
const GAME_PLIES: usize = 120;
const MOST_GAMES: usize = 100;
/// How many positions of the sample a protected one is worth.
const PROTECTED_WEIGHT: f32 = 30.0;
/// What a position is worth for an output that it does not enable: it still shows what the board neurons usually do.
const BACKGROUND_WEIGHT: f32 = 0.002;
const SOLVER_STEPS: usize = 24;

/// A position, and what the network does there.
#[derive(Clone)]
pub(super) struct Case {
    pub key: u64,
    pub inputs: Arc<Inputs>,
    /// The choices' outputs, packed for quick searching.
    outputs: Vec<u16>,
    pub hidden: Wide,
    pub drives: Vec<f32>,
    pub weight: f32,
}

impl Case {
    pub(crate) fn new(network: &Network, board: &Board) -> Case {
        let (inputs, mut activity) = (Arc::new(Inputs::new(board)), Activity::default());
        network.run(&inputs, &mut activity);
        let outputs = inputs.choices.iter().map(|choice| choice.output as u16).collect();
        Case { key: board.key(), inputs, outputs, hidden: activity.hidden, drives: activity.drives, weight: 1.0 }
    }

    pub(crate) fn choice_for(&self, output: usize) -> Option<usize> {
        self.outputs.iter().position(|&enabled| usize::from(enabled) == output)
    }

    pub(crate) fn top(&self) -> Option<usize> {
        highest(&self.drives)
    }

    /// How much it matters that a choice's drive changes: the slope of its sigmoid, times the position's weight.
    pub(crate) fn sensitivity(&self, choice: usize) -> f32 {
        let output = sigmoid(self.drives[choice]) as f32;
        self.weight * output * (1.0 - output)
    }

    /// How each drive changes for a unit more of one board neuron.
    pub(crate) fn slopes(&self, network: &Network, neuron: usize, scratch: &mut Activity) -> Vec<f32> {
        scratch.hidden = self.hidden;
        scratch.hidden[neuron] += 1.0;
        network.run_from_hidden(&self.inputs, scratch);
        scratch.drives.iter().zip(&self.drives).map(|(raised, drive)| raised - drive).collect()
    }
}

/// Positions from the network's own games, so that teaching needs no data, and then the protected ones.
#[derive(Clone)]
pub(super) struct Sample(pub Vec<Case>);

impl Sample {
    pub(crate) fn new(network: &Network) -> Sample {
        let (mut predictor, mut random) = (Predictor::new(network), SplitMix(0));
        let (mut cases, mut seen) = (Vec::new(), HashSet::new());
        // A network that knows a single game never reaches the full number.
        for _ in 0..MOST_GAMES {
            let mut board = Board::start();
            for &mv in openings::play(&mut predictor, GAME_PLIES, &mut random).moves() {
                if seen.insert(board.key()) {
                    cases.push(Case::new(network, &board));
                }
                board = board.play(mv);
            }
            if cases.len() >= POSITIONS {
                break;
            }
        }
        cases.truncate(POSITIONS);
        Sample(cases)
    }

    pub(crate) fn protect(&mut self, network: &Network, board: &Board) {
        match self.0.iter_mut().find(|case| case.key == board.key()) {
            Some(case) => case.weight = PROTECTED_WEIGHT,
            None => self.0.push(Case { weight: PROTECTED_WEIGHT, ..Case::new(network, board) }),
        }
    }

    /// Catches up with a changed network, and returns the share of other positions whose top move is new.
    pub(crate) fn refresh(&mut self, network: &Network, lesson: &Case) -> f64 {
        let (mut activity, mut changed) = (Activity::default(), 0);
        for case in &mut self.0 {
            network.run(&case.inputs, &mut activity);
            changed += usize::from(case.key != lesson.key && highest(&activity.drives) != case.top());
            case.hidden = activity.hidden;
            case.drives.clone_from(&activity.drives);
        }
        changed as f64 / self.0.len() as f64
    }

    /// The change of an output's weights that adds 1 to its sum for `hidden`, and least to its sums elsewhere.
    ///
    /// That is a least-squares problem, solved by conjugate gradients. The change sums to zero, so `T < Σ w` stays true.
    pub(crate) fn narrowest_direction(&self, hidden: &Wide, output: Option<usize>) -> Wide {
        let weigh = |case: &Case| {
            let choice = output.and_then(|output| case.choice_for(output));
            let own = choice.map_or(0.0, |choice| case.sensitivity(choice));
            if case.hidden == *hidden { 0.0 } else { own + BACKGROUND_WEIGHT }
        };
        let weights: Vec<f32> = self.0.iter().map(weigh).collect();
        let mut direction = Wide::ZERO;
        with_widest_vectors(
            #[inline(always)]
            || {
                let mut residual = centred(*hidden);
                let mut step = residual;
                for _ in 0..SOLVER_STEPS {
                    let mut image = Wide::ZERO;
                    image.add_scaled(&step, 0.1);
                    for (case, weight) in self.0.iter().zip(&weights) {
                        image.add_scaled(&case.hidden, weight * case.hidden.dot(&step));
                    }
                    let (image, before) = (centred(image), residual.dot(&residual));
                    if before < 1e-8 {
                        break;
                    }
                    let length = before / step.dot(&image);
                    direction.add_scaled(&step, length);
                    residual.add_scaled(&image, -length);
                    let previous = std::mem::replace(&mut step, residual);
                    step.add_scaled(&previous, residual.dot(&residual) / before);
                }
            },
        );
        let mut scaled = Wide::ZERO;
        scaled.add_scaled(&direction, 1.0 / direction.dot(hidden).max(1e-6));
        scaled
    }
}

#[inline(always)]
fn centred(mut row: Wide) -> Wide {
    let ones = Row([1.0; HIDDEN]);
    row.add_scaled(&ones, -row.dot(&ones) / HIDDEN as f32);
    row
}
