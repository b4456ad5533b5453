//! Backpropagation through one position.

use opposition_core::policy::Network;
use opposition_core::policy::layers::{
    Activity, Inputs, Narrow, Wide, active_neurons, highest, promotions, softmax, with_widest_vectors,
};
use opposition_core::{Board, Move};

/// A softmax ignores a shift of all drives. This pulls them to where the sigmoids are not saturated.
pub(super) const CENTRING: f32 = 0.01;
/// Outputs with a smaller error are not worth the time.
const NEGLIGIBLE_ERROR: f32 = 0.001;

/// Sums the gradients of the loss, which is the cross-entropy of a softmax over the enabled outputs' `a·x`.
pub(super) struct Backpropagator {
    pub sum: Network,
    pub loss: f64,
    pub hits: u64,
    inputs: Inputs,
    activity: Activity,
    errors: Vec<f32>,
    origins: Vec<OriginError>,
}

/// The errors of what the moves of one piece share.
#[derive(Clone, Default)]
struct OriginError {
    sums: Narrow,
    gate: Narrow,
    signal: f32,
}

impl Backpropagator {
    pub(crate) fn new() -> Self {
        let (inputs, activity) = Default::default();
        Self { sum: Network::zeroed(), loss: 0.0, hits: 0, inputs, activity, errors: Vec::new(), origins: Vec::new() }
    }

    /// Adds the gradient for `played`, a legal move.
    pub(crate) fn add(&mut self, network: &Network, board: &Board, played: Move) {
        self.inputs.read(board);
        network.run(&self.inputs, &mut self.activity);
        let wanted = self.inputs.choice_of(played).expect("the move is legal");
        self.hits += u64::from(highest(&self.activity.drives) == Some(wanted));

        self.errors.clone_from(&self.activity.drives);
        let shift = softmax(&mut self.errors);
        self.loss += f64::from(shift - self.activity.drives[wanted]);
        self.errors.iter_mut().for_each(|error| *error *= 1.0 + CENTRING * shift);
        self.errors[wanted] -= 1.0;

        with_widest_vectors(
            #[inline(always)]
            || {
                let mut hidden_error = Wide::ZERO;
                self.through_outputs(network, &mut hidden_error);
                self.through_origins(network, &mut hidden_error);
                self.through_board(hidden_error);
            },
        );
        if played.promotion().is_some() {
            self.through_promotion(network, board, played);
        }
    }

    #[inline(always)]
    fn through_outputs(&mut self, network: &Network, hidden_error: &mut Wide) {
        let Self { sum, inputs, activity, errors, origins, .. } = self;
        origins.clear();
        origins.resize(inputs.origins.len(), OriginError::default());
        for (index, choice) in inputs.choices.iter().enumerate() {
            if errors[index].abs() < NEGLIGIBLE_ERROR {
                continue;
            }
            let steepness = network.steepnesses[choice.output];
            let error = errors[index] * steepness;
            sum.steepnesses[choice.output] += errors[index] * activity.drives[index] / steepness;
            sum.thresholds[choice.output] -= error;
            sum.output_weights[choice.output].add_scaled(&activity.hidden, error);
            sum.target_weights[choice.placement].add_scaled(&activity.hidden, error);
            hidden_error.add_scaled(&network.output_weights[choice.output], error);
            hidden_error.add_scaled(&network.target_weights[choice.placement], error);

            let neurons = &activity.move_hidden[index];
            let mut sums_error = activity.gates[choice.origin];
            for (weight, &value) in sums_error.iter_mut().zip(neurons.iter()) {
                *weight = if value > 0.0 { *weight * error } else { 0.0 };
            }
            for &input in &inputs.of_moves[choice.inputs.clone()] {
                sum.move_weights[usize::from(input)].add(&sums_error);
            }
            let origin = &mut origins[choice.origin];
            origin.sums.add(&sums_error);
            origin.gate.add_scaled(neurons, error);
            origin.signal += error;
        }
    }

    #[inline(always)]
    fn through_origins(&mut self, network: &Network, hidden_error: &mut Wide) {
        let Self { sum, inputs, activity, origins, .. } = self;
        let (mut context_error, mut gate_error) = (Narrow::ZERO, Narrow::ZERO);
        for (origin, error) in inputs.origins.iter().zip(origins.iter()) {
            if error.signal == 0.0 {
                continue;
            }
            sum.origin_weights[origin.placement].add_scaled(&activity.hidden, error.signal);
            hidden_error.add_scaled(&network.origin_weights[origin.placement], error.signal);
            sum.signal_weights[origin.piece.index()].add(&error.gate);
            let sums_error = error.sums;
            for &input in &inputs.of_moves[origin.inputs.clone()] {
                sum.move_weights[usize::from(input)].add(&sums_error);
            }
            context_error.add(&sums_error);
            gate_error.add(&error.gate);
        }
        let (active, count) = active_neurons(&activity.hidden);
        for &neuron in &active[..count] {
            let neuron = usize::from(neuron);
            sum.context_weights[neuron].add_scaled(&context_error, activity.hidden[neuron]);
            sum.gate_weights[neuron].add_scaled(&gate_error, activity.hidden[neuron]);
            hidden_error[neuron] +=
                network.context_weights[neuron].dot(&context_error) + network.gate_weights[neuron].dot(&gate_error);
        }
    }

    #[inline(always)]
    fn through_board(&mut self, mut error: Wide) {
        for (error, &value) in error.iter_mut().zip(self.activity.hidden.iter()) {
            *error = if value > 0.0 { *error } else { 0.0 };
        }
        self.sum.board_thresholds[0].add_scaled(&error, -1.0);
        for &input in &self.inputs.board {
            self.sum.board_weights[usize::from(input)].add(&error);
        }
    }

    /// The promotion head reads the board neurons but does not train them.
    fn through_promotion(&mut self, network: &Network, board: &Board, played: Move) {
        let options = promotions(board, played);
        let mut shares = options.map(|(_, input)| network.promotion_score(&self.activity.hidden, input));
        softmax(&mut shares);
        for (piece, (mv, input)) in options.into_iter().enumerate() {
            let error = shares[piece] - f32::from(mv == played);
            self.sum.promotion_weights[piece].add_scaled(&self.activity.hidden, error);
            self.sum.promotion_biases[input] += error;
        }
    }
}
