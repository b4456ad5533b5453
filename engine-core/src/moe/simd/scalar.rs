//! The back end in plain Rust, which defines what the others must compute.

use super::{ACTIVATION_ONE, Cell, LANES, Simd, Work};
use crate::Square;

#[derive(Clone, Copy)]
pub(crate) struct Scalar;

impl Scalar {
    #[inline(never)]
    pub(super) fn run<W: Work>(self, work: W) -> W::Output {
        work.run(self)
    }
}

/// Compilers turn one flat loop into the vector instructions of any processor, but not a loop over cells.
#[inline(always)]
fn lanes<const N: usize>(cells: &[Cell; N]) -> &[i16] {
    const { assert!(size_of::<Cell>() == LANES * size_of::<i16>()) };
    // SAFETY: a cell is `repr(C)` and holds exactly `LANES` lanes, without padding.
    unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), N * LANES) }
}

#[inline(always)]
fn lanes_mut<const N: usize>(cells: &mut [Cell; N]) -> &mut [i16] {
    // SAFETY: as in `lanes`.
    unsafe { std::slice::from_raw_parts_mut(cells.as_mut_ptr().cast(), N * LANES) }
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
        for (sum, (old, new)) in lanes_mut(sums).iter_mut().zip(lanes(old).iter().zip(lanes(new))) {
            *sum = sum.wrapping_add(new.wrapping_sub(*old));
        }
    }

    #[inline(always)]
    fn zero(self) -> i32 {
        0
    }

    #[inline(always)]
    fn add_activated<const N: usize>(self, mut total: i32, sums: &[Cell; N], weights: &[Cell; N]) -> i32 {
        for (&sum, &weight) in lanes(sums).iter().zip(lanes(weights)) {
            let clipped = sum.clamp(0, ACTIVATION_ONE);
            total = total.wrapping_add(i32::from(clipped.wrapping_mul(weight)).wrapping_mul(clipped.into()));
        }
        total
    }

    #[inline(always)]
    fn finish(self, total: i32) -> i32 {
        total
    }
}
