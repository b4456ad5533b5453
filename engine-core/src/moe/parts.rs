//! Which parts of a network have an effect. The others are not computed, so a smaller design plays at its own speed.

use super::{
    shape::{EXPERTS, Tensor},
    weights::Weights,
};

/// A part of the network to do without, in order to measure what it is worth and what it costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ablation {
    /// There is no router, and one expert judges every position.
    Experts,
    /// The heads read only the board-wide layer and the mixer's sum.
    Convolutions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Parts {
    /// Without it, the network is a plain accumulator: the board-wide layer and one head.
    pub mixer: bool,
    /// Without them, all experts are the same one, and the route is the same for every position.
    pub experts: bool,
    pub convolutions: bool,
}

impl Parts {
    pub(crate) fn of(weights: &Weights) -> Parts {
        use Tensor::*;
        let is_used = |tensor: Tensor| weights[tensor].iter().any(|&weight| weight != 0.0);
        let differs = |tensor: Tensor| {
            let length = weights[tensor].len() / tensor.dimensions(weights.shape())[0];
            weights[tensor].chunks(length).take(EXPERTS).any(|expert| *expert != weights[tensor][..length])
        };
        let experts = [Router, RouterCounts].into_iter().any(is_used)
            || [Kernels, KernelBiases, SquareHeads, WideHeads, PooledHeads, HeadBiases].into_iter().any(differs);
        let convolutions = is_used(SquareHeads);
        Parts { mixer: experts || convolutions || is_used(PooledHeads), experts, convolutions }
    }

    pub(crate) fn without(self, part: Option<Ablation>) -> Parts {
        match part {
            None => self,
            Some(Ablation::Experts) => Parts { experts: false, ..self },
            Some(Ablation::Convolutions) => Parts { convolutions: false, ..self },
        }
    }
}
