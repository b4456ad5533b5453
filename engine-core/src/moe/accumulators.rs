//! The sums that are kept from one position to the next.
//!
//! Each holds the inputs that it was made from, and catches up on the squares that differ when it is next needed. So
//! the search need not tell it of moves, an expert that is not picked costs nothing, and there is no separate refresh.

use super::{
    inputs::{CODES, Codes, Placement, View},
    shape::EXPERTS,
    simd::{Cell, Simd},
    tables::{CELLS, ExpertTables, ROW, Tables, WideRow, cell_of},
};

/// The router's logits, and then what the pooled mixer adds to each expert's output.
#[derive(Clone)]
pub(crate) struct Pooled {
    codes: Codes,
    pub sums: [i32; 2 * EXPERTS],
}

impl Pooled {
    pub(crate) fn new(tables: &Tables) -> Pooled {
        Pooled { codes: Codes::default(), sums: tables.pooled_bias }
    }

    #[inline(always)]
    pub(crate) fn catch_up(&mut self, simd: impl Simd, tables: &Tables, codes: &Codes) {
        let mut sums = self.sums;
        for square in self.codes.differences(codes) {
            let old = &tables.pooled[self.codes.at(simd, square) % CODES];
            let new = &tables.pooled[codes.at(simd, square) % CODES];
            for lane in 0..sums.len() {
                sums[lane] = sums[lane].wrapping_add(new[lane].wrapping_sub(old[lane]));
            }
        }
        (self.codes, self.sums) = (*codes, sums);
    }
}

/// One expert's convolution, in one view.
#[derive(Clone)]
#[repr(C, align(64))]
pub(crate) struct Convolution {
    sums: [Cell; CELLS],
    codes: Codes,
}

impl Convolution {
    pub(crate) fn new(expert: &ExpertTables) -> Convolution {
        Convolution { sums: [expert.kernel_bias; CELLS], codes: Codes::default() }
    }

    #[inline(always)]
    pub(crate) fn catch_up(&mut self, simd: impl Simd, expert: &ExpertTables, codes: &Codes, view: View) {
        let before = self.codes;
        for square in before.differences(codes) {
            let old = &expert.windows[before.at(simd, square) % CODES];
            let new = &expert.windows[codes.at(simd, square) % CODES];
            let corner = cell_of(view.square(square)) - ROW - 1;
            let window = &mut self.sums[corner..corner + 2 * ROW + 3];
            for rank in 0..3 {
                let cells = window[rank * ROW..].first_chunk_mut().expect("the window has three ranks");
                simd.replace(cells, &old[rank], &new[rank]);
            }
        }
        self.codes = *codes;
    }

    #[inline(always)]
    pub(crate) fn add_head<S: Simd>(&self, simd: S, mut total: S::Total, expert: &ExpertTables) -> S::Total {
        for (rank, weights) in expert.square_head.iter().enumerate() {
            let cells = self.sums[cell_of(8 * rank)..].first_chunk().expect("a rank has eight squares");
            total = simd.add_activated(total, cells, weights);
        }
        total
    }
}

/// One side's half of the board-wide layer, in one view and king zone.
#[derive(Clone)]
pub(crate) struct Wide {
    sums: Box<[WideRow]>,
    placement: Placement,
}

impl Wide {
    pub(crate) fn new(tables: &Tables) -> Wide {
        Wide { sums: tables.wide_bias.clone(), placement: Placement::default() }
    }

    /// Catches up, and adds what each of these heads makes of the sums to its total.
    #[inline(always)]
    pub(crate) fn read<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        rows: &[WideRow],
        (placement, view): (&Placement, View),
        heads: [&[WideRow]; N],
        totals: &mut [S::Total; N],
    ) {
        let changes = std::mem::replace(&mut self.placement, *placement).changes(simd, placement, view);
        let blocks = self.sums.len();
        // A block at a time, so that it stays in registers from the first change to the last head.
        for (block, stored) in self.sums.iter_mut().enumerate() {
            let mut sums = stored.0;
            for change in &changes {
                let [old, new] = change.map(|input| &rows[usize::from(input) * blocks + block].0);
                simd.replace(&mut sums, old, new);
            }
            stored.0 = sums;
            for index in 0..N {
                totals[index] = simd.add_activated(totals[index], &sums, &heads[index][block].0);
            }
        }
    }
}
