use std::arch::{aarch64::*, is_aarch64_feature_detected};

use super::{ACTIVATION_ONE, Cell, Simd, Work};
use crate::Square;

#[derive(Clone, Copy)]
pub(crate) struct Neon(());

impl Neon {
    pub(crate) fn detect() -> Option<Neon> {
        is_aarch64_feature_detected!("neon").then_some(Neon(()))
    }

    #[inline(always)]
    pub(super) fn run<W: Work>(self, work: W) -> W::Output {
        #[target_feature(enable = "neon")]
        fn widened<W: Work>(simd: Neon, work: W) -> W::Output {
            work.run(simd)
        }
        // SAFETY: only `detect` makes a `Neon`, after finding the feature.
        unsafe { widened(self, work) }
    }
}

#[inline(always)]
fn halves(cell: &Cell) -> [int16x8_t; 2] {
    // SAFETY: both types are 32 bytes of plain integers.
    unsafe { std::mem::transmute(*cell) }
}

impl Simd for Neon {
    /// Four sums, so that no multiplication waits for the one before it.
    type Total = [[int32x4_t; 2]; 2];

    #[inline(always)]
    fn bits_at(self, bitboards: &[u64; 8], square: Square) -> u8 {
        const FIRST_BYTES: [u8; 8] = [0, 8, 16, 24, 32, 40, 48, 56];
        const PLACES: [u8; 8] = [1, 2, 4, 8, 16, 32, 64, 128];
        // SAFETY: `self` proves the instructions, and each load covers exactly its array.
        unsafe {
            let rank = if cfg!(target_endian = "little") { square.rank() } else { 7 - square.rank() };
            let indices = vadd_u8(vld1_u8(FIRST_BYTES.as_ptr()), vdup_n_u8(rank));
            let ranks = vqtbl4_u8(vld1q_u8_x4(bitboards.as_ptr().cast()), indices);
            vaddv_u8(vand_u8(vtst_u8(ranks, vdup_n_u8(1 << square.file())), vld1_u8(PLACES.as_ptr())))
        }
    }

    #[inline(always)]
    fn replace<const N: usize>(self, sums: &mut [Cell; N], old: &[Cell; N], new: &[Cell; N]) {
        for index in 0..N {
            let (mut sum, old, new) = (halves(&sums[index]), halves(&old[index]), halves(&new[index]));
            // SAFETY: `self` proves the instructions, and a cell is 32 bytes of plain integers.
            sums[index] = unsafe {
                for half in 0..2 {
                    sum[half] = vaddq_s16(sum[half], vsubq_s16(new[half], old[half]));
                }
                std::mem::transmute::<[int16x8_t; 2], Cell>(sum)
            };
        }
    }

    #[inline(always)]
    fn zero(self) -> Self::Total {
        // SAFETY: `self` proves the instructions.
        [[unsafe { vdupq_n_s32(0) }; 2]; 2]
    }

    #[inline(always)]
    fn add_activated<const N: usize>(
        self,
        mut total: Self::Total,
        sums: &[Cell; N],
        weights: &[Cell; N],
    ) -> Self::Total {
        for index in 0..N {
            let (sums, weights) = (halves(&sums[index]), halves(&weights[index]));
            for (half, [low, high]) in total.iter_mut().enumerate() {
                // SAFETY: `self` proves the instructions.
                unsafe {
                    let clipped = vminq_s16(vmaxq_s16(sums[half], vdupq_n_s16(0)), vdupq_n_s16(ACTIVATION_ONE));
                    let weighted = vmulq_s16(clipped, weights[half]);
                    *low = vmlal_s16(*low, vget_low_s16(weighted), vget_low_s16(clipped));
                    *high = vmlal_high_s16(*high, weighted, clipped);
                }
            }
        }
        total
    }

    #[inline(always)]
    fn finish(self, [[a, b], [c, d]]: Self::Total) -> i32 {
        // SAFETY: `self` proves the instructions.
        unsafe { vaddvq_s32(vaddq_s32(vaddq_s32(a, b), vaddq_s32(c, d))) }
    }
}
