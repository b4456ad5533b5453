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
