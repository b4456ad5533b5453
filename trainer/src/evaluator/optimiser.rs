//! The numbers that training moves, and AdamW, which moves them.
//!
//! A weight of the network is the sum of a part of its own and of parts that it shares: with the same weight of the
//! other experts, with the same piece on other squares, or with the other king zones. What is common is thus learnt from
//! all positions at once.

use std::ops::Range;

use opposition_core::moe::Ablation;
use opposition_core::moe::model::{CHANNELS, EXPERTS, HEAD_LIMIT, Shape, Tensor, WIDTH, Weights};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

const MOMENTUM: f32 = 0.9;
const VARIANCE_MEMORY: f32 = 0.995;
const EPSILON: f32 = 1e-9;
const WEIGHT_DECAY: f32 = 0.05;

/// What kind of network a training starts from at random. The default is the smallest mixture of experts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Design {
    pub shape: Shape,
    /// Nothing but the board-wide layer and one head, as most engines have it.
    pub is_plain: bool,
}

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
fn parts(Design { shape, is_plain }: Design, without: Option<Ablation>) -> Vec<Part> {
    use Tensor::*;
    let (size, zones) = (|tensor: Tensor| shape.range(tensor).len(), shape.king_zones());
    // So that the neurons together pull on the output alike, however many they are.
    let thinning = (WIDTH as f32 / shape.width() as f32).sqrt();
    let own = Tensor::ALL.map(|tensor| {
        let (rate, spread) = match tensor {
            Mixer => (1.0, 0.5),
            Router | PooledHeads => (1.0, 0.05),
            Kernels => (0.3, 0.0),
            SquareHeads => (0.3, 0.0),
            WideHeads => (0.5 * thinning, 0.0),
            Wide if zones > 1 => (0.5, 0.0),
            Wide => (1.0, 0.03),
            RouterCounts => (3.0, 0.0),
            KernelBiases | HeadBiases | WideBiases => (0.5, 0.0),
            Wdl | WdlPars => (0.0, 0.0),
        };
        (tensor, 1, size(tensor), rate, spread)
    });
    let among_experts = |tensor: Tensor, rate, spread| (tensor, EXPERTS, size(tensor) / EXPERTS, rate, spread);
    let shared = [
        among_experts(Kernels, 0.5, 0.12),
        among_experts(KernelBiases, 0.5, 0.1),
        among_experts(SquareHeads, 0.3, 0.0),
        (WideHeads, shape.heads(), 2 * shape.width(), thinning, 0.15 * thinning),
        among_experts(PooledHeads, 1.0, 0.0),
        (SquareHeads, 64 * EXPERTS, CHANNELS, 0.2, 0.05),
        (Wide, 64, shape.width(), 0.3, if zones > 1 { 0.0 } else { 0.05 }),
    ];
    let among_zones = (zones > 1).then_some((Wide, zones, size(Wide) / zones, 1.0, 0.06));
    let mut end = 0;
    let part = |(tensor, copies, length, rate, spread): (Tensor, usize, usize, f32, f32)| {
        let start = end;
        end += size(tensor) / copies;
        // A part that is left out starts at zero and stays there.
        let lacks = |part: Ablation| (is_plain || without == Some(part)) && belongs_to(part, tensor, copies > 1);
        let is_left_out =
            lacks(Ablation::Experts) || lacks(Ablation::Convolutions) || (is_plain && tensor == PooledHeads);
        let (rate, spread) = if is_left_out { (0.0, 0.0) } else { (rate, spread) };
        Part { tensor, copies, length, rate, spread, parameters: start..end }
    };
    own.into_iter().chain(shared).chain(among_zones).map(part).collect()
}

/// Experts that have nothing but their shared parts are all the same expert.
fn belongs_to(part: Ablation, tensor: Tensor, is_shared: bool) -> bool {
    match part {
        Ablation::Experts => !is_shared && !matches!(tensor, Tensor::Mixer | Tensor::Wide | Tensor::WideBiases),
        Ablation::Convolutions => tensor == Tensor::SquareHeads,
    }
}

pub(super) struct Optimiser {
    shape: Shape,
    parts: Vec<Part>,
    /// The parameters, the running mean of their gradient, and that of its square.
    pub state: [Vec<f32>; 3],
    slopes: Vec<f32>,
}

impl Optimiser {
    /// Starts from a network of the design's shape, or else at random.
    pub(crate) fn new(seed: u64, start: Option<&Weights>, design: Design, without: Option<Ablation>) -> Optimiser {
        let (parts, shape) = (parts(design, without), design.shape);
        let zeros = vec![0.0; parts.last().map_or(0, |part| part.parameters.end)];
        let (mut parameters, mut random) = (zeros.clone(), Pcg64Mcg::seed_from_u64(seed));
        if let Some(weights) = start {
            parameters[..weights.all().len()].copy_from_slice(weights.all());
        } else {
            for part in &parts {
                parameters[part.parameters.clone()].fill_with(|| part.spread * (2.0 * random.random::<f32>() - 1.0));
            }
            // The squared activation has no slope at zero, so the sums start above it.
            parameters[shape.range(Tensor::WideBiases)].fill(0.25);
            parameters[shape.range(Tensor::KernelBiases)].fill(0.1);
        }
        Optimiser { shape, parts, state: [parameters, zeros.clone(), zeros.clone()], slopes: zeros }
    }

    /// Whether the convolutions have an effect, or can come to have one.
    pub(crate) fn has_convolutions(&self) -> bool {
        let is_alive =
            |part: &Part| part.rate > 0.0 || self.state[0][part.parameters.clone()].iter().any(|&x| x != 0.0);
        self.parts.iter().filter(|part| part.tensor == Tensor::SquareHeads).any(is_alive)
    }

    #[cfg(test)]
    pub(crate) fn trained_parts(&self) -> Vec<(Tensor, Range<usize>)> {
        self.parts.iter().filter(|part| part.rate > 0.0).map(|part| (part.tensor, part.parameters.clone())).collect()
    }

    /// Adds up the parts, and keeps the heads within what the integer network can hold.
    #[inline(always)]
    pub(crate) fn write_weights(&mut self, weights: &mut Weights) {
        let (parameters, count) = (&mut self.state[0], weights.all().len());
        weights.all_mut().copy_from_slice(&parameters[..count]);
        for part in &self.parts[Tensor::ALL.len()..] {
            let shared = &parameters[part.parameters.clone()];
            for (index, stretch) in weights[part.tensor].chunks_mut(part.length).enumerate() {
                for (weight, term) in stretch.iter_mut().zip(&shared[index / part.copies * part.length..]) {
                    *weight += term;
                }
            }
        }
        for tensor in [Tensor::SquareHeads, Tensor::WideHeads] {
            for (weight, own) in weights[tensor].iter_mut().zip(&mut parameters[self.shape.range(tensor)]) {
                *own -= *weight - weight.clamp(-HEAD_LIMIT, HEAD_LIMIT);
                *weight = weight.clamp(-HEAD_LIMIT, HEAD_LIMIT);
            }
        }
    }

    /// The gradient of the parameters, given that of the weights.
    #[inline(always)]
    pub(crate) fn gather(&mut self, gradient: &Weights) -> &[f32] {
        let (own, shared) = self.slopes.split_at_mut(gradient.all().len());
        own.copy_from_slice(gradient.all());
        shared.fill(0.0);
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
    pub(crate) fn step(&mut self, gradient: &Weights, scale: f32, rate: f32, step: u64) {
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
