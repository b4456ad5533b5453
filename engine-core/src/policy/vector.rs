//! Rows of weights. Sums run in a fixed order and are never fused, so every processor gives the same bits.

use std::ops::{Deref, DerefMut};

const LANES: usize = 16;

/// `N` numbers on a cache-line boundary. `N` is a multiple of 16.
#[derive(Clone, Copy, PartialEq)]
#[repr(C, align(64))]
pub struct Row<const N: usize>(pub [f32; N]);

impl<const N: usize> Row<N> {
    pub const ZERO: Self = Row([0.0; N]);

    #[inline(always)]
    pub fn add(&mut self, other: &Self) {
        for index in 0..N {
            self.0[index] += other.0[index];
        }
    }

    #[inline(always)]
    pub fn add_scaled(&mut self, other: &Self, factor: f32) {
        for index in 0..N {
            self.0[index] += other.0[index] * factor;
        }
    }

    /// Adds the rows of `table` that `inputs` name.
    #[inline(always)]
    pub fn add_rows(&mut self, table: &[Self], inputs: &[u16]) {
        let mut sum = *self;
        for &input in inputs {
            sum.add(&table[usize::from(input)]);
        }
        *self = sum;
    }

    #[inline(always)]
    pub fn rectify(&mut self) {
        for value in &mut self.0 {
            *value = if *value > 0.0 { *value } else { 0.0 };
        }
    }

    #[inline(always)]
    pub fn dot(&self, other: &Self) -> f32 {
        total(self.products(other))
    }

    /// A dot product whose sixteen lanes are still apart.
    #[inline(always)]
    fn products(&self, other: &Self) -> [f32; LANES] {
        let mut sums = [0.0; LANES];
        for (left, right) in self.0.as_chunks::<LANES>().0.iter().zip(other.0.as_chunks::<LANES>().0) {
            for lane in 0..LANES {
                sums[lane] += left[lane] * right[lane];
            }
        }
        // Without this the compiler narrows the loop above to suit the final sum.
        std::hint::black_box(sums)
    }

    pub(super) fn flatten(rows: &[Self]) -> &[f32] {
        const { assert!(size_of::<Self>() == N * size_of::<f32>()) };
        // SAFETY: a row is `N` floats without padding, as the assertion shows.
        unsafe { std::slice::from_raw_parts(rows.as_ptr().cast(), rows.len() * N) }
    }

    pub(super) fn flatten_mut(rows: &mut [Self]) -> &mut [f32] {
        const { assert!(size_of::<Self>() == N * size_of::<f32>()) };
        // SAFETY: as in `flatten`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(rows.as_mut_ptr().cast(), rows.len() * N) }
    }
}

#[inline(always)]
fn total(lanes: [f32; LANES]) -> f32 {
    let four: [f32; 4] = std::array::from_fn(|i| (lanes[i] + lanes[i + 8]) + (lanes[i + 4] + lanes[i + 12]));
    (four[0] + four[2]) + (four[1] + four[3])
}

impl<const N: usize> Default for Row<N> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<const N: usize> Deref for Row<N> {
    type Target = [f32; N];

    #[inline(always)]
    fn deref(&self) -> &[f32; N] {
        &self.0
    }
}

impl<const N: usize> DerefMut for Row<N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32; N] {
        &mut self.0
    }
}
