//! The back end in plain Rust, which defines what the others must compute.

use super::{ACTIVATION_ONE, CHANNELS, Cell, Simd, Work};
use crate::Square;

#[derive(Clone, Copy)]
pub struct Scalar;

impl Scalar {
    #[inline(never)]
    pub(super) fn run<W: Work>(self, work: W) -> W::Output {
        work.run(self)
    }
}

impl Simd for Scalar {
    type Total = i32;

    #[inline(always)]
    fn bits_at(self, bitboards: &[u64; 8], square: Square) -> u8 {
        let mut bits = 0;
        for (place, bitboard) in bitboards.iter().enumerate() {
            bits |= ((bitboard >> square.index()) as u8 & 1) << place;
        }
        bits
    }

    #[inline(always)]
    fn replace<const N: usize>(self, sums: &mut [Cell; N], old: &[Cell; N], new: &[Cell; N]) {
        for ((sums, &old), &new) in sums.iter_mut().zip(old).zip(new) {
            for lane in 0..CHANNELS {
                sums.0[lane] = sums.0[lane].wrapping_add(new.0[lane].wrapping_sub(old.0[lane]));
            }
        }
    }

    #[inline(always)]
    fn zero(self) -> i32 {
        0
    }

    #[inline(always)]
    fn add_activated<const N: usize>(self, mut total: i32, sums: &[Cell; N], weights: &[Cell; N]) -> i32 {
        for (sums, weights) in sums.iter().zip(weights) {
            for (&sum, &weight) in sums.0.iter().zip(&weights.0) {
                let clipped = sum.clamp(0, ACTIVATION_ONE);
                total = total.wrapping_add(i32::from(clipped.wrapping_mul(weight)) * i32::from(clipped));
            }
        }
        total
    }

    #[inline(always)]
    fn finish(self, total: i32) -> i32 {
        total
    }
}
