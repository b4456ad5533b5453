use std::arch::x86_64::*;

use super::{ACTIVATION_ONE, Cell, Simd, Work};
use crate::Square;

#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub(crate) fn detect() -> Option<Avx2> {
        let has_bmi = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
        (has_bmi && is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt")).then_some(Avx2(()))
    }

    #[inline(always)]
    pub(super) fn run<W: Work>(self, work: W) -> W::Output {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn widened<W: Work>(simd: Avx2, work: W) -> W::Output {
            work.run(simd)
        }
        // SAFETY: only `detect` makes an `Avx2`, after finding these features.
        unsafe { widened(self, work) }
    }
}

#[inline(always)]
fn vector(cell: &Cell) -> __m256i {
    // SAFETY: both types are 32 bytes of plain integers.
    unsafe { std::mem::transmute(*cell) }
}

impl Simd for Avx2 {
    type Total = __m256i;

    #[inline(always)]
    fn bits_at(self, bitboards: &[u64; 8], square: Square) -> u8 {
        // SAFETY: `self` proves the instructions, and the two loads cover exactly the array.
        unsafe {
            let to_sign = _mm256_set1_epi64x(63 - square.index() as i64);
            let low = _mm256_sllv_epi64(_mm256_loadu_si256(bitboards.as_ptr().cast()), to_sign);
            let high = _mm256_sllv_epi64(_mm256_loadu_si256(bitboards[4..].as_ptr().cast()), to_sign);
            (_mm256_movemask_pd(_mm256_castsi256_pd(low)) | _mm256_movemask_pd(_mm256_castsi256_pd(high)) << 4) as u8
        }
    }

    #[inline(always)]
    fn replace<const N: usize>(self, sums: &mut [Cell; N], old: &[Cell; N], new: &[Cell; N]) {
        for index in 0..N {
            // SAFETY: `self` proves the instructions, and a cell is 32 bytes of plain integers.
            sums[index] = unsafe {
                let change = _mm256_sub_epi16(vector(&new[index]), vector(&old[index]));
                std::mem::transmute::<__m256i, Cell>(_mm256_add_epi16(vector(&sums[index]), change))
            };
        }
    }

    #[inline(always)]
    fn zero(self) -> __m256i {
        // SAFETY: `self` proves the instructions.
        unsafe { _mm256_setzero_si256() }
    }

    #[inline(always)]
    fn add_activated<const N: usize>(self, mut total: __m256i, sums: &[Cell; N], weights: &[Cell; N]) -> __m256i {
        for index in 0..N {
            // SAFETY: `self` proves the instructions.
            total = unsafe {
                let positive = _mm256_max_epi16(vector(&sums[index]), _mm256_setzero_si256());
                let clipped = _mm256_min_epi16(positive, _mm256_set1_epi16(ACTIVATION_ONE));
                let weighted = _mm256_mullo_epi16(clipped, vector(&weights[index]));
                _mm256_add_epi32(total, _mm256_madd_epi16(weighted, clipped))
            };
        }
        total
    }

    #[inline(always)]
    fn finish(self, total: __m256i) -> i32 {
        // SAFETY: `self` proves the instructions.
        unsafe {
            let four = _mm_add_epi32(_mm256_castsi256_si128(total), _mm256_extracti128_si256::<1>(total));
            let two = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
            _mm_cvtsi128_si32(_mm_add_epi32(two, _mm_shuffle_epi32::<1>(two)))
        }
    }
}
