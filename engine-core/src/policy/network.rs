//! The weights, and the pass from inputs to outputs.

use super::{
    inputs::{BOARD_INPUTS, Inputs, MOVE_INPUTS, PROMOTION_INPUTS},
    vector::Row,
};
use crate::with_widest_vectors;

/// One output neuron for each pair of different squares.
pub const OUTPUTS: usize = 64 * 63;
/// The hidden neurons that see the whole board.
pub const HIDDEN: usize = 256;
/// The hidden neurons that are run once for each legal move.
pub const MOVE_HIDDEN: usize = 64;
/// A stored weight is a 16-bit multiple of this.
pub const WEIGHT_STEP: f32 = 1.0 / 512.0;
/// The least steepness `a`.
pub const MIN_STEEPNESS: f32 = 0.125;

/// One number for each board neuron.
pub type Wide = Row<HIDDEN>;
/// One number for each move neuron.
pub type Narrow = Row<MOVE_HIDDEN>;

/// Declares each table once: its field, its name in a file, its rows and their width.
macro_rules! tables {
    (rows { $($(#[$row_doc:meta])* $rows:ident: $count:expr => $width:expr,)* }
     lists { $($(#[$list_doc:meta])* $list:ident: $length:expr,)* }) => {
        /// The move predictor.
        ///
        /// An output is `E / (1 + exp(-a·x))` with `x = Σ s·w − T`. Its inputs `s` are the board neurons, on weights
        /// of its own, and the move's signal, on a weight of 1. All outputs share the weights that make that signal.
        #[derive(Clone, PartialEq)]
        pub struct Network {
            $($(#[$row_doc])* pub $rows: Vec<Row<{ $width }>>,)*
            $($(#[$list_doc])* pub $list: Vec<f32>,)*
        }

        impl Network {
            /// All weights zero: no use as a predictor, but the shape for a sum of gradients.
            pub fn zeroed() -> Network {
                Network { $($rows: vec![Row::ZERO; $count],)* $($list: vec![0.0; $length],)* }
            }

            /// The name, row width and numbers of every table.
            pub fn tables(&self) -> Vec<(&'static str, usize, &[f32])> {
                vec![$((stringify!($rows), $width, Row::flatten(&self.$rows)),)* $((stringify!($list), 1, &self.$list),)*]
            }

            /// The numbers of every table, in the order of [`tables`](Network::tables).
            pub fn tables_mut(&mut self) -> Vec<&mut [f32]> {
                vec![$(Row::flatten_mut(&mut self.$rows),)* $(&mut self.$list,)*]
            }
        }
    };
}

tables! {
    rows {
        /// From each board input to the board neurons.
        board_weights: BOARD_INPUTS => HIDDEN,
        /// A single row.
        board_thresholds: 1 => HIDDEN,
        /// From each move input to the move neurons.
        move_weights: MOVE_INPUTS => MOVE_HIDDEN,
        /// From each board neuron to the move neurons.
        context_weights: HIDDEN => MOVE_HIDDEN,
        /// From the move neurons to the signal, for each kind of mover.
        signal_weights: 6 => MOVE_HIDDEN,
        /// What each board neuron adds to those weights.
        gate_weights: HIDDEN => MOVE_HIDDEN,
        /// From the board neurons to the signal, for the piece and the square that it leaves.
        origin_weights: 6 * 64 => HIDDEN,
        /// The same for the square that it reaches.
        target_weights: 6 * 64 => HIDDEN,
        /// Each output's own weights `w`.
        output_weights: OUTPUTS => HIDDEN,
        /// From the board neurons to the choice of knight, bishop, rook or queen.
        promotion_weights: 4 => HIDDEN,
    }
    lists {
        /// Each output's `T`.
        thresholds: OUTPUTS,
        /// Each output's `a`.
        steepnesses: OUTPUTS,
        promotion_biases: PROMOTION_INPUTS,
    }
}

/// What the neurons did in one position. Reuse it to save allocations.
#[derive(Clone, Default)]
pub struct Activity {
    pub hidden: Wide,
    /// For each origin: the weights from the move neurons to the signal.
    pub gates: Vec<Narrow>,
    /// For each choice: the move neurons.
    pub move_hidden: Vec<Narrow>,
    /// For each choice: `a·x`, which orders the outputs as their sigmoids do.
    pub drives: Vec<f32>,
    /// For each origin: its part of the move neurons' sums, and of the signal.
    shared: Vec<(Narrow, f32)>,
}

impl Network {
    /// Computes every enabled output.
    pub fn run(&self, inputs: &Inputs, activity: &mut Activity) {
        with_widest_vectors(
            #[inline(always)]
            || {
                activity.hidden = Wide::ZERO;
                activity.hidden.add_scaled(&self.board_thresholds[0], -1.0);
                activity.hidden.add_rows(&self.board_weights, &inputs.board);
                activity.hidden.rectify();
                self.finish(inputs, activity);
            },
        );
    }

    /// The same, but takes the board neurons as `activity` has them.
    pub(super) fn run_from_hidden(&self, inputs: &Inputs, activity: &mut Activity) {
        with_widest_vectors(
            #[inline(always)]
            || self.finish(inputs, activity),
        );
    }

    #[inline(always)]
    fn finish(&self, inputs: &Inputs, activity: &mut Activity) {
        let Activity { hidden, gates, move_hidden, drives, shared } = activity;
        let (mut context, mut gate) = (Narrow::ZERO, Narrow::ZERO);
        let (active, count) = active_neurons(hidden);
        for &neuron in &active[..count] {
            let neuron = usize::from(neuron);
            context.add_scaled(&self.context_weights[neuron], hidden[neuron]);
            gate.add_scaled(&self.gate_weights[neuron], hidden[neuron]);
        }

        gates.clear();
        shared.clear();
        for origin in &inputs.origins {
            let (mut sums, mut weights) = (context, gate);
            sums.add_rows(&self.move_weights, &inputs.of_moves[origin.inputs.clone()]);
            weights.add(&self.signal_weights[origin.piece.index()]);
            shared.push((sums, self.origin_weights[origin.placement].dot(hidden)));
            gates.push(weights);
        }

        move_hidden.clear();
        drives.clear();
        for choice in &inputs.choices {
            let (mut neurons, mut signal) = shared[choice.origin];
            neurons.add_rows(&self.move_weights, &inputs.of_moves[choice.inputs.clone()]);
            neurons.rectify();
            signal += gates[choice.origin].dot(&neurons) + self.target_weights[choice.placement].dot(hidden);
            let x = self.output_weights[choice.output].dot(hidden) + signal - self.thresholds[choice.output];
            drives.push(self.steepnesses[choice.output] * x);
            move_hidden.push(neurons);
        }
    }

    /// The promotion head's score for one of [`promotions`](super::layers::promotions).
    pub fn promotion_score(&self, hidden: &Wide, input: usize) -> f32 {
        self.promotion_weights[input / 4].dot(hidden) + self.promotion_biases[input]
    }

    /// `Σ w − T` of an output, which must stay above zero.
    #[inline(always)]
    pub fn headroom(&self, output: usize) -> f32 {
        self.output_weights[output].dot(&Row([1.0; HIDDEN])) + 1.0 - self.thresholds[output]
    }

    /// Whether `a > 0` and `T < Σ w` hold for every output.
    pub fn keeps_constraints(&self) -> bool {
        (0..OUTPUTS).all(|output| self.steepnesses[output] > 0.0 && self.headroom(output) > 0.0)
    }

    /// Rounds every weight to what a file can hold, keeping the constraints.
    pub fn round(&mut self) {
        for weight in self.tables_mut().into_iter().flatten() {
            *weight = rounded(*weight);
        }
        for output in 0..OUTPUTS {
            self.steepnesses[output] = self.steepnesses[output].max(MIN_STEEPNESS);
            self.thresholds[output] += (self.headroom(output) - WEIGHT_STEP).min(0.0);
        }
    }
}

/// The nearest weight that a file can hold.
pub(super) fn rounded(weight: f32) -> f32 {
    from_steps(to_steps(weight))
}

pub(super) fn to_steps(weight: f32) -> i16 {
    (weight / WEIGHT_STEP).round_ties_even() as i16
}

pub(super) fn from_steps(steps: i16) -> f32 {
    f32::from(steps) * WEIGHT_STEP
}

pub(super) fn sigmoid(drive: f32) -> f64 {
    1.0 / (1.0 + libm::exp(-f64::from(drive)))
}

/// The board neurons above zero, and their number. Listing them without a branch is what makes skipping the rest pay.
#[inline(always)]
pub fn active_neurons(hidden: &Wide) -> ([u8; HIDDEN], usize) {
    let (mut active, mut count) = ([0; HIDDEN], 0);
    for (neuron, &value) in hidden.iter().enumerate() {
        active[count % HIDDEN] = neuron as u8;
        count += usize::from(value > 0.0);
    }
    (active, count)
}

/// Turns drives into shares that sum to 1, and returns the logarithm of what they were divided by.
pub fn softmax(values: &mut [f32]) -> f32 {
    let most = values.iter().copied().fold(f32::MIN, f32::max);
    values.iter_mut().for_each(|value| *value = libm::expf(*value - most));
    let sum: f32 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= sum);
    most + libm::logf(sum)
}
