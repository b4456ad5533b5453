//! Folds the mixer into the layers after it, and rounds the result to integers.
//!
//! The folding uses only sums and products in a fixed order, so every machine makes the same tables.

use std::array::from_fn;

use super::{
    inputs::{CODES, COUNTS, PLACEMENTS, planes_of},
    parts::Parts,
    shape::{CHANNELS, EXPERTS, GLANCE, MIXED, Shape, TAPS, Tensor, WIDTH},
    simd::{ACTIVATION_ONE, Cell},
    wdl::DrawRates,
    weights::Weights,
};

/// The router and the heads read the sum of the mixer's output over the board, times this.
pub const POOLING: f32 = 1.0 / 8.0;
/// No weight of a square head or a board-wide head counts for more than this.
pub const HEAD_LIMIT: f32 = 127.0 / HEAD_ONE as f32;

/// A convolution's sums are kept with a border, so that no window needs a test for the edge. This is a rank's length.
pub const ROW: usize = 10;
pub const CELLS: usize = 10 * ROW + 2;

/// The fixed-point one of a head's weights, of logits, and of a head's sum.
const HEAD_ONE: i64 = 128;
pub(super) const LOGIT_ONE: i64 = 4096;
pub(super) const HEAD_SUM_ONE: i64 = HEAD_ONE * (ACTIVATION_ONE as i64).pow(2);

/// Where a square is among the [`CELLS`]. Each rank starts at an even cell, which aligns it for the widest vectors.
#[inline(always)]
pub const fn cell_of(square: usize) -> usize {
    (square / 8 + 1) * ROW + square % 8 + 2
}

/// What each code adds to the layers after the mixer.
pub struct CodeTables {
    /// The mixer's output.
    pub mixed: Vec<[f32; MIXED]>,
    /// To the router's logits, and then to each expert's output.
    pub pooled: Vec<[f32; 2 * EXPERTS]>,
    /// To the window around it; at `expert * CODES + code`.
    pub windows: Vec<[f32; TAPS * CHANNELS]>,
}

impl Default for CodeTables {
    fn default() -> CodeTables {
        CodeTables {
            mixed: vec![[0.0; MIXED]; CODES],
            pooled: vec![[0.0; 2 * EXPERTS]; CODES],
            windows: vec![[0.0; TAPS * CHANNELS]; EXPERTS * CODES],
        }
    }
}

impl CodeTables {
    #[inline(always)]
    pub fn fill(&mut self, weights: &Weights) {
        let readers = weights.rows::<MIXED>(Tensor::Router).iter().chain(weights.rows(Tensor::PooledHeads));
        for code in 0..CODES {
            let mut mixed = [0.0f32; MIXED];
            for plane in planes_of(code) {
                for (sum, weight) in mixed.iter_mut().zip(&weights.rows::<MIXED>(Tensor::Mixer)[plane]) {
                    *sum += weight;
                }
            }
            let mixed = mixed.map(|sum| sum.max(0.0));
            for (sum, reader) in self.pooled[code].iter_mut().zip(readers.clone()) {
                *sum = POOLING * mixed.iter().zip(reader).map(|(input, weight)| input * weight).sum::<f32>();
            }
            self.mixed[code] = mixed;
        }
        for (expert, kernel) in weights.rows::<{ TAPS * CHANNELS }>(Tensor::Kernels).chunks(MIXED).enumerate() {
            for (code, mixed) in self.mixed.iter().enumerate() {
                let mut window = [0.0; TAPS * CHANNELS];
                for (&input, row) in mixed.iter().zip(kernel).filter(|&(&input, _)| input > 0.0) {
                    for (sum, weight) in window.iter_mut().zip(row) {
                        *sum += input * weight;
                    }
                }
                self.windows[expert * CODES + code] = window;
            }
        }
    }
}

/// A block of the board-wide layer's neurons.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct WideRow(pub [Cell; WIDTH / CHANNELS]);

/// For the mover's half of the board-wide layer, and for the other.
pub(super) type WideHead = [Box<[WideRow]>; 2];

pub(super) struct GlanceTables {
    pub head: WideHead,
    pub bias: i32,
}

#[repr(C, align(64))]
pub(super) struct ExpertTables {
    pub square_head: [[Cell; 8]; 8],
    pub wide_head: WideHead,
    pub kernel_bias: Cell,
    pub windows: Box<[[[Cell; 3]; 3]; CODES]>,
}

pub(super) struct Tables {
    pub shape: Shape,
    pub parts: Parts,
    pub experts: Box<[ExpertTables; EXPERTS]>,
    pub glance: Option<GlanceTables>,
    /// See [`CodeTables::pooled`].
    pub pooled: Box<[[i32; 2 * EXPERTS]; CODES]>,
    pub pooled_bias: [i32; 2 * EXPERTS],
    pub router_counts: [[i32; EXPERTS]; COUNTS],
    /// By king zone, then by placement and block. The last placement is zero, for an empty square.
    pub wide: [Box<[WideRow]>; Shape::MOST_ZONES],
    pub wide_bias: Box<[WideRow]>,
    pub draw_rates: DrawRates,
}

impl Tables {
    pub(crate) fn new(weights: &Weights) -> Tables {
        let (mut codes, shape) = (CodeTables::default(), weights.shape());
        let blocks = shape.width() / WIDTH;
        codes.fill(weights);
        let wide_head = |head: usize| {
            let rows = &weights.rows(Tensor::WideHeads)[2 * blocks * head..];
            from_fn(|side| wide_rows(&rows[side * blocks..][..blocks], head_cell))
        };
        let glance = || GlanceTables { head: wide_head(GLANCE), bias: logit(weights[Tensor::HeadBiases][GLANCE]) };
        let expert = |expert: usize| {
            let windows = codes.windows[expert * CODES..][..CODES]
                .iter()
                .map(|window| from_fn(|rank| from_fn(|file| sum_cell(&window.as_chunks().0[3 * rank + file]))));
            let square_head = &weights.rows(Tensor::SquareHeads)[64 * expert..];
            ExpertTables {
                square_head: from_fn(|rank| from_fn(|file| head_cell(&square_head[8 * rank + file]))),
                wide_head: wide_head(expert),
                kernel_bias: sum_cell(&weights.rows(Tensor::KernelBiases)[expert]),
                windows: boxed(windows),
            }
        };
        let wide_zone = |zone: usize| {
            let rows = weights.rows(Tensor::Wide).chunks(PLACEMENTS * blocks).nth(zone).unwrap_or_default();
            wide_rows(&[rows, &vec![[0.0; WIDTH]; blocks]].concat(), sum_cell)
        };
        let head_bias = |index: usize| index.checked_sub(EXPERTS).map_or(0.0, |e| weights[Tensor::HeadBiases][e]);
        let counts = weights.rows::<COUNTS>(Tensor::RouterCounts);
        Tables {
            shape,
            parts: Parts::of(weights),
            experts: boxed((0..EXPERTS).map(expert)),
            glance: shape.has_glance().then(glance),
            pooled: boxed(codes.pooled.iter().map(|row| row.map(logit))),
            pooled_bias: from_fn(|index| logit(head_bias(index))),
            router_counts: from_fn(|count| from_fn(|expert| logit(counts[expert][count]))),
            wide: from_fn(wide_zone),
            wide_bias: wide_rows(weights.rows(Tensor::WideBiases), sum_cell),
            draw_rates: DrawRates::new(&weights.wdl()),
        }
    }
}

pub(super) fn boxed<T, const N: usize>(items: impl Iterator<Item = T>) -> Box<[T; N]> {
    items.collect::<Vec<T>>().try_into().ok().expect("the length is right")
}

fn wide_rows(rows: &[[f32; WIDTH]], round: fn(&[f32; CHANNELS]) -> Cell) -> Box<[WideRow]> {
    rows.iter().map(|row| WideRow(from_fn(|index| round(&row.as_chunks().0[index])))).collect()
}

fn sum_cell(values: &[f32; CHANNELS]) -> Cell {
    Cell(values.map(|value| (value * f32::from(ACTIVATION_ONE)).round_ties_even() as i16))
}

fn head_cell(values: &[f32; CHANNELS]) -> Cell {
    Cell(values.map(|value| (value.clamp(-HEAD_LIMIT, HEAD_LIMIT) * HEAD_ONE as f32).round_ties_even() as i16))
}

/// Bounded, so that no sum over a board overflows.
fn logit(value: f32) -> i32 {
    (value.clamp(-256.0, 256.0) * LOGIT_ONE as f32).round_ties_even() as i32
}
