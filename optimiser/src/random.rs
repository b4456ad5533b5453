//! Random numbers that are a function of the seed, their purpose and a counter.
//!
//! A checkpoint therefore needs no generator state, and a pair's random choices can be made again when its result
//! arrives. Sampling is spelt out here because the algorithms of `rand` may change between its versions, and a stored
//! run must replay on any later build.

use rand::Rng;
use rand_pcg::Pcg64Mcg;

/// Keeps the streams of different purposes apart. The numbers are part of the checkpoint format.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Breeding = 1,
    Pairing = 2,
    Rounding = 3,
    Signs = 4,
    Landscape = 5,
    Dice = 6,
    Rungs = 7,
}

pub(crate) struct Random(Pcg64Mcg);

impl Random {
    pub(crate) fn new(seed: u64, purpose: Purpose, counter: u64) -> Self {
        let high = scramble(scramble(scramble(seed) ^ purpose as u64) ^ counter);
        Self(Pcg64Mcg::new(u128::from(high) << 64 | u128::from(scramble(high))))
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform in `0..1`.
    pub(crate) fn uniform(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Standard normal, by the Box-Muller transform.
    pub(crate) fn normal(&mut self) -> f64 {
        (-2.0 * libm::log(1.0 - self.uniform())).sqrt() * libm::cos(std::f64::consts::TAU * self.uniform())
    }

    pub(crate) fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// 1 or -1.
    pub(crate) fn sign(&mut self) -> f64 {
        if self.chance(0.5) { 1.0 } else { -1.0 }
    }

    /// Uniform in `0..count`.
    pub(crate) fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.0.next_u64()) * count as u128) >> 64) as usize
    }

    /// Three different numbers from `0..count`, none of which is `excluded`.
    pub(crate) fn three_others(&mut self, count: usize, excluded: usize) -> [usize; 3] {
        let mut order = self.permutation(count);
        order.retain(|&number| number != excluded);
        [order[0], order[1], order[2]]
    }

    /// The numbers `0..count` in random order.
    pub(crate) fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        for last in (1..count).rev() {
            order.swap(last, self.below(last + 1));
        }
        order
    }
}

/// One step of SplitMix64: neighbouring inputs give unrelated outputs.
fn scramble(input: u64) -> u64 {
    let mut bits = input.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
