//! Arithmetic on short arrays, written so that the compiler turns it into vector instructions.
//!
//! The order of operations is fixed, so the width of the vectors does not change a result.

const LANES: usize = 16;

#[inline(always)]
pub(super) fn add<const N: usize>(sums: &mut [f32; N], terms: &[f32; N]) {
    // Working on a copy spares the compiler from proving that the arrays do not overlap.
    let mut copy = *sums;
    for index in 0..N {
        copy[index] += terms[index];
    }
    *sums = copy;
}

#[inline(always)]
pub(super) fn add_scaled<const N: usize>(sums: &mut [f32; N], scale: f32, terms: &[f32; N]) {
    for index in 0..N {
        sums[index] += scale * terms[index];
    }
}

#[inline(always)]
pub(super) fn dot<const N: usize>(a: &[f32; N], b: &[f32; N]) -> f32 {
    const { assert!(N.is_multiple_of(LANES)) };
    let mut lanes = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    lanes.iter().sum()
}

/// Runs `work`, compiled for the widest vectors that the processor has. Only what is inlined into it gains.
#[inline(always)]
pub(super) fn with_widest_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f")]
        fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }

        if is_x86_feature_detected!("avx512f") {
            // SAFETY: the processor has just been found to have this feature.
            return unsafe { with_avx512(work) };
        }
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has just been found to have this feature.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}
