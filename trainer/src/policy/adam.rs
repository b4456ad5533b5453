//! The weights in training, and the step that changes them.

use opposition_core::policy::Network;
use opposition_core::policy::layers::{HIDDEN, MIN_STEEPNESS, OUTPUTS, Row};
use opposition_core::with_widest_vectors;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::threads::in_parallel;

const MOMENTUM: f32 = 0.9;
const SMOOTHING: f32 = 0.995;
/// Gradients are sums over a batch. This is large enough to calm the weights of inputs that are seldom seen.
const EPSILON: f32 = 0.02;
const WEIGHT_DECAY: f32 = 0.02;
/// Weights are stepped in runs of this many, and a run without any gradient is left alone.
const RUN: usize = 64;
/// How far `T` stays below `Σ w`, so that rounding the weights hardly moves it.
const HEADROOM: f32 = 0.03;

/// A network with the moving averages of the Adam optimiser.
pub(super) struct Adam {
    pub network: Network,
    pub means: Network,
    pub squares: Network,
}

/// A stretch of one table, with everything that a step reads and writes there.
struct Stretch<'a> {
    weights: &'a mut [f32],
    means: &'a mut [f32],
    squares: &'a mut [f32],
    gradients: Vec<&'a mut [f32]>,
    decay: f32,
}

impl Adam {
    pub(crate) fn new(network: Network) -> Adam {
        Adam { network, means: Network::zeroed(), squares: Network::zeroed() }
    }

    /// The names of [`tensors`](Adam::tensors).
    pub(crate) fn tensor_names(&self) -> Vec<String> {
        let tables = self.network.tables();
        let names_in = |group| tables.iter().map(move |(table, _, _)| format!("{group}.{table}"));
        ["weights", "means", "squares"].into_iter().flat_map(names_in).collect()
    }

    pub(crate) fn tensors(&self) -> Vec<&[f32]> {
        let tables = [&self.network, &self.means, &self.squares].into_iter().flat_map(Network::tables);
        tables.map(|(_, _, numbers)| numbers).collect()
    }

    pub(crate) fn tensors_mut(&mut self) -> Vec<&mut [f32]> {
        [&mut self.network, &mut self.means, &mut self.squares].into_iter().flat_map(Network::tables_mut).collect()
    }

    /// Applies the sum of the gradients, and clears them.
    pub(crate) fn step(&mut self, gradients: Vec<&mut Network>, rate: f32) {
        let threads = gradients.len();
        let widths: Vec<usize> = self.network.tables().iter().map(|&(_, width, _)| width).collect();
        let mut gradients: Vec<_> = gradients.into_iter().map(|sum| sum.tables_mut().into_iter()).collect();
        let mut shares: Vec<Vec<Stretch>> = (0..threads).map(|_| Vec::new()).collect();
        let averages = self.means.tables_mut().into_iter().zip(self.squares.tables_mut());
        for ((weights, (means, squares)), width) in self.network.tables_mut().into_iter().zip(averages).zip(widths) {
            let length = weights.len().div_ceil(threads).next_multiple_of(RUN);
            let mut parts: Vec<_> = gradients.iter_mut().flat_map(|t| t.next()).map(|t| t.chunks_mut(length)).collect();
            let averages = means.chunks_mut(length).zip(squares.chunks_mut(length));
            for ((weights, (means, squares)), share) in weights.chunks_mut(length).zip(averages).zip(&mut shares) {
                let gradients = parts.iter_mut().flat_map(|part| part.next()).collect();
                let decay = if width == 1 { 0.0 } else { WEIGHT_DECAY };
                share.push(Stretch { weights, means, squares, gradients, decay });
            }
        }
        in_parallel(shares, |share| {
            for stretch in share {
                with_widest_vectors(
                    #[inline(always)]
                    || stretch.step(rate),
                );
            }
        });
        constrain(&mut self.network);
    }
}

impl Stretch<'_> {
    #[inline(always)]
    fn step(mut self, rate: f32) {
        for start in (0..self.weights.len()).step_by(RUN) {
            let run = start..self.weights.len().min(start + RUN);
            let mut sums = [0.0; RUN];
            for gradients in &mut self.gradients {
                let gradients = &mut gradients[run.clone()];
                if gradients.iter().fold(0, |bits, gradient| bits | gradient.to_bits()) != 0 {
                    sums.iter_mut().zip(gradients).for_each(|(sum, gradient)| *sum += std::mem::take(gradient));
                }
            }
            if sums.iter().fold(0, |bits, sum| bits | sum.to_bits()) == 0 {
                continue;
            }
            let averages = self.means[run.clone()].iter_mut().zip(&mut self.squares[run.clone()]);
            for ((weight, (mean, square)), gradient) in self.weights[run].iter_mut().zip(averages).zip(sums) {
                // The tiny terms keep idle averages from becoming subnormal, which is slow.
                *mean = MOMENTUM * *mean + (1.0 - MOMENTUM) * gradient + 1e-20;
                *square = SMOOTHING * *square + (1.0 - SMOOTHING) * gradient * gradient + 1e-20;
                *weight -= rate * (*mean / (square.sqrt() + EPSILON) + self.decay * *weight);
            }
        }
    }
}

/// Moves each output to the nearest point at which `a > 0` and `T < Σ w`.
pub(super) fn constrain(network: &mut Network) {
    with_widest_vectors(
        #[inline(always)]
        || {
            for output in 0..OUTPUTS {
                network.steepnesses[output] = network.steepnesses[output].max(MIN_STEEPNESS);
                let shift = (HEADROOM - network.headroom(output)) / (HIDDEN + 1) as f32;
                if shift > 0.0 {
                    network.output_weights[output].add(&Row([shift; HIDDEN]));
                    network.thresholds[output] -= shift;
                }
            }
        },
    );
}

/// The network from which training starts.
pub(super) fn random_network(seed: u64) -> Network {
    fn scatter<const N: usize>(rows: &mut [Row<N>], most: f32, random: &mut Pcg64) {
        for weight in rows.iter_mut().flat_map(|row| row.iter_mut()) {
            *weight = random.random_range(-most..most);
        }
    }
    let mut random = Pcg64::seed_from_u64(seed);
    let mut network = Network::zeroed();
    scatter(&mut network.board_weights, 0.05, &mut random);
    scatter(&mut network.move_weights, 0.05, &mut random);
    scatter(&mut network.context_weights, 0.05, &mut random);
    scatter(&mut network.signal_weights[..1], 0.3, &mut random);
    let signal_weights = network.signal_weights[0];
    network.signal_weights.fill(signal_weights);
    network.steepnesses.fill(1.0);
    network
}
