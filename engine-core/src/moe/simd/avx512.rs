use std::arch::x86_64::*;

use super::{ACTIVATION_ONE, Cell, Simd, Work, avx2::Avx2};
use crate::Square;

#[derive(Clone, Copy)]
pub(crate) struct Avx512(Avx2);

impl Avx512 {
    pub(crate) fn detect() -> Option<Avx512> {
        let has_all = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        Avx2::detect().filter(|_| has_all).map(Avx512)
    }

    #[inline(always)]
    pub(super) fn run<W: Work>(self, work: W) -> W::Output {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx2,bmi1,bmi2,popcnt")]
        fn widened<W: Work>(simd: Avx512, work: W) -> W::Output {
            work.run(simd)
        }
        // SAFETY: only `detect` makes an `Avx512`, after finding these features.
        unsafe { widened(self, work) }
    }
}

#[inline(always)]
fn vector(cells: &[Cell; 2]) -> __m512i {
    // SAFETY: both types are 64 bytes of plain integers.
    unsafe { std::mem::transmute(*cells) }
}

impl Simd for Avx512 {
    type Total = __m512i;

    #[inline(always)]
    fn bits_at(self, bitboards: &[u64; 8], square: Square) -> u8 {
        // SAFETY: `self` proves the instructions, and the load covers exactly the array.
        unsafe {
            let bit = _mm512_set1_epi64(square.bitboard().0 as i64);
            _mm512_test_epi64_mask(_mm512_loadu_si512(bitboards.as_ptr().cast()), bit)
        }
    }

    #[inline(always)]
    fn replace<const N: usize>(self, sums: &mut [Cell; N], old: &[Cell; N], new: &[Cell; N]) {
        // Windows overlap by single cells, and a load that straddles two recent stores has to wait for both.
        if N % 2 == 1 {
            return self.0.replace(sums, old, new);
        }
        let (sums, old, new) = (sums.as_chunks_mut().0, old.as_chunks().0, new.as_chunks().0);
        for index in 0..N / 2 {
            // SAFETY: `self` proves the instructions, and two cells are 64 bytes of plain integers.
            sums[index] = unsafe {
                let change = _mm512_sub_epi16(vector(&new[index]), vector(&old[index]));
                std::mem::transmute::<__m512i, [Cell; 2]>(_mm512_add_epi16(vector(&sums[index]), change))
            };
        }
    }

    #[inline(always)]
    fn zero(self) -> __m512i {
        // SAFETY: `self` proves the instructions.
        unsafe { _mm512_setzero_si512() }
    }

    #[inline(always)]
    fn add_activated<const N: usize>(self, mut total: __m512i, sums: &[Cell; N], weights: &[Cell; N]) -> __m512i {
        const { assert!(N.is_multiple_of(2)) };
        let (sums, weights) = (sums.as_chunks().0, weights.as_chunks().0);
        for index in 0..N / 2 {
            // SAFETY: `self` proves the instructions.
            total = unsafe {
                let positive = _mm512_max_epi16(vector(&sums[index]), _mm512_setzero_si512());
                let clipped = _mm512_min_epi16(positive, _mm512_set1_epi16(ACTIVATION_ONE));
                let weighted = _mm512_mullo_epi16(clipped, vector(&weights[index]));
                _mm512_add_epi32(total, _mm512_madd_epi16(weighted, clipped))
            };
        }
        total
    }

    #[inline(always)]
    fn finish(self, total: __m512i) -> i32 {
        // SAFETY: `self` proves the instructions.
        unsafe { _mm512_reduce_add_epi32(total) }
    }
}
