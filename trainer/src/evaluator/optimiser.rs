//! The numbers that training moves, and AdamW, which moves them.
//!
//! A weight of the network is the sum of a part of its own and of parts that it shares: with the same weight of the
//! other experts, or with the same piece on other squares. What is common is thus learnt from all positions at once.

use std::ops::Range;

use opposition_core::moe::Ablation;
use opposition_core::moe::model::{CHANNELS, EXPERTS, HEAD_LIMIT, Tensor, WIDTH, Weights};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

const MOMENTUM: f32 = 0.9;
const VARIANCE_MEMORY: f32 = 0.995;
const EPSILON: f32 = 1e-9;
const WEIGHT_DECAY: f32 = 0.05;

/// A run of parameters that is added to a tensor, each stretch of `length` to `copies` stretches in a row.
struct Part {
    tensor: Tensor,
    copies: usize,
    length: usize,
    /// Its share of the learning rate: less where many weights pull on the output together.
    rate: f32,
    /// It starts uniform within this distance of zero.
    spread: f32,
    parameters: Range<usize>,
}

/// The own parts come first, in the order of [`Weights::all`].
fn parts(without: Option<Ablation>) -> Vec<Part> {
    use Tensor::*;
    let own = Tensor::ALL.map(|tensor| {
        let (rate, spread) = match tensor {
            Mixer => (1.0, 0.5),
            Router | PooledHeads => (1.0, 0.05),
            Kernels => (0.3, 0.0),
            SquareHeads => (0.3, 0.0),
            WideHeads => (0.5, 0.0),
            Wide => (1.0, 0.03),
            RouterCounts => (3.0, 0.0),
            KernelBiases | HeadBiases | WideBiases => (0.5, 0.0),
            Wdl => (0.0, 0.0),
        };
        (tensor, 1, tensor.range().len(), rate, spread)
    });
    let among_experts = |tensor: Tensor, rate, spread| (tensor, EXPERTS, tensor.range().len() / EXPERTS, rate, spread);
    let shared = [
        among_experts(Kernels, 0.5, 0.12),
        among_experts(KernelBiases, 0.5, 0.1),
        among_experts(SquareHeads, 0.3, 0.0),
        among_experts(WideHeads, 1.0, 0.15),
        among_experts(PooledHeads, 1.0, 0.0),
        (SquareHeads, 64 * EXPERTS, CHANNELS, 0.2, 0.05),
        (Wide, 64, WIDTH, 0.3, 0.05),
    ];
    let mut end = 0;
    let part = |(tensor, copies, length, rate, spread): (Tensor, usize, usize, f32, f32)| {
        let start = end;
        end += tensor.range().len() / copies;
        // A part that is left out starts at zero and stays there.
        let (rate, spread) = if is_left_out(without, tensor, copies > 1) { (0.0, 0.0) } else { (rate, spread) };
        Part { tensor, copies, length, rate, spread, parameters: start..end }
    };
    own.into_iter().chain(shared).map(part).collect()
}

/// Experts that have nothing but their shared parts are all the same expert.
fn is_left_out(without: Option<Ablation>, tensor: Tensor, is_shared: bool) -> bool {
    match without {
        None => false,
        Some(Ablation::Experts) => !is_shared && !matches!(tensor, Tensor::Mixer | Tensor::Wide | Tensor::WideBiases),
        Some(Ablation::Convolutions) => tensor == Tensor::SquareHeads,
    }
}

pub(super) struct Optimiser {
    parts: Vec<Part>,
    /// The parameters, the running mean of their gradient, and that of its square.
    pub state: [Vec<f32>; 3],
    slopes: Vec<f32>,
}

impl Optimiser {
    /// Starts from a network, or else at random.
    pub fn new(seed: u64, start: Option<&Weights>, without: Option<Ablation>) -> Optimiser {
        let parts = parts(without);
        let zeros = vec![0.0; parts.last().map_or(0, |part| part.parameters.end)];
        let (mut parameters, mut random) = (zeros.clone(), Pcg64Mcg::seed_from_u64(seed));
        if let Some(weights) = start {
            parameters[..Weights::COUNT].copy_from_slice(weights.all());
        } else {
            for part in &parts {
                parameters[part.parameters.clone()].fill_with(|| part.spread * (2.0 * random.random::<f32>() - 1.0));
            }
            // The squared activation has no slope at zero, so the sums start above it.
            parameters[Tensor::WideBiases.range()].fill(0.25);
            parameters[Tensor::KernelBiases.range()].fill(0.1);
        }
        Optimiser { parts, state: [parameters, zeros.clone(), zeros.clone()], slopes: zeros }
    }

    #[cfg(test)]
    pub fn trained_parts(&self) -> Vec<(Tensor, Range<usize>)> {
        self.parts.iter().filter(|part| part.rate > 0.0).map(|part| (part.tensor, part.parameters.clone())).collect()
    }

    /// Adds up the parts, and keeps the heads within what the integer network can hold.
    #[inline(always)]
    pub fn write_weights(&mut self, weights: &mut Weights) {
        let parameters = &mut self.state[0];
        weights.all_mut().copy_from_slice(&parameters[..Weights::COUNT]);
        for part in &self.parts[Tensor::ALL.len()..] {
            let shared = &parameters[part.parameters.clone()];
            for (index, stretch) in weights[part.tensor].chunks_mut(part.length).enumerate() {
                for (weight, term) in stretch.iter_mut().zip(&shared[index / part.copies * part.length..]) {
                    *weight += term;
                }
            }
        }
        for tensor in [Tensor::SquareHeads, Tensor::WideHeads] {
            for (weight, own) in weights[tensor].iter_mut().zip(&mut parameters[tensor.range()]) {
                *own -= *weight - weight.clamp(-HEAD_LIMIT, HEAD_LIMIT);
                *weight = weight.clamp(-HEAD_LIMIT, HEAD_LIMIT);
            }
        }
    }

    /// The gradient of the parameters, given that of the weights.
    #[inline(always)]
    pub fn gather(&mut self, gradient: &Weights) -> &[f32] {
        self.slopes[..Weights::COUNT].copy_from_slice(gradient.all());
        self.slopes[Weights::COUNT..].fill(0.0);
        for part in &self.parts[Tensor::ALL.len()..] {
            let shared = &mut self.slopes[part.parameters.clone()];
            for (index, stretch) in gradient[part.tensor].chunks(part.length).enumerate() {
                for (sum, slope) in shared[index / part.copies * part.length..].iter_mut().zip(stretch) {
                    *sum += slope;
                }
            }
        }
        &self.slopes
    }

    /// Takes step number `step`, counted from 0. `scale` turns the summed gradient into a mean.
    #[inline(always)]
    pub fn step(&mut self, gradient: &Weights, scale: f32, rate: f32, step: u64) {
        self.gather(gradient);
        let warmed = |memory: f32| 1.0 - libm::powf(memory, (step + 1) as f32);
        let correction = warmed(VARIANCE_MEMORY).sqrt() / warmed(MOMENTUM);
        let [parameters, means, squares] = &mut self.state;
        for part in &self.parts {
            let (range, rate) = (part.parameters.clone(), rate * part.rate);
            let moments = means[range.clone()].iter_mut().zip(&mut squares[range.clone()]);
            let pairs = parameters[range.clone()].iter_mut().zip(&self.slopes[range]);
            for ((parameter, slope), (mean, square)) in pairs.zip(moments) {
                let slope = scale * slope;
                *mean += (1.0 - MOMENTUM) * (slope - *mean);
                *square += (1.0 - VARIANCE_MEMORY) * (slope * slope - *square);
                *parameter -= rate * (correction * *mean / (square.sqrt() + EPSILON) + WEIGHT_DECAY * *parameter);
            }
        }
    }
}
