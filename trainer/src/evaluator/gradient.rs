//! The network in floating point: the loss of a position, and its gradient.
//!
//! Like inference, this works on tables by code, so a position costs additions for its pieces only. The gradient of
//! those tables is carried back to the mixer and the kernels once a batch.

use std::array::from_fn;

use opposition_core::{
    moe::{
        Expert,
        model::{
            CELLS, CHANNELS, CODES, COUNTS, CodeTables, EXPERTS, GLANCE, Inputs, MIXED, POOLING, ROW, Shape, TAPS,
            Tensor, WIDTH, Weights, cell_of, planes_of,
        },
    },
    record::Record,
};

use super::{
    loss::{Objective, logistic, router_loss, score_loss},
    vector::{add, add_scaled, dot},
};

/// The glance only settles what is clear, so the board-wide layer should serve the experts first.
const GLANCE_WEIGHT: f32 = 0.3;

/// Weights, with the tables that are made from them.
pub(super) struct Model {
    pub weights: Weights,
    pub tables: CodeTables,
}

impl Model {
    pub(crate) fn zeros(shape: Shape) -> Model {
        Model { weights: Weights::zeros(shape), tables: CodeTables::default() }
    }

    pub(crate) fn of(weights: &Weights) -> Model {
        let mut tables = CodeTables::default();
        tables.fill(weights);
        Model { weights: weights.clone(), tables }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub positions: u64,
    /// The squared error of the expected result.
    pub error: f64,
    /// All that is minimised.
    pub loss: f64,
    pub uses: [u64; EXPERTS],
}

impl Tally {
    pub(crate) fn merge(&mut self, other: &Tally) {
        self.positions += other.positions;
        self.error += other.error;
        self.loss += other.loss;
        self.uses = from_fn(|expert| self.uses[expert] + other.uses[expert]);
    }
}

type Cells = [[f32; CHANNELS]; CELLS];

/// A block of the board-wide layer's neurons.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block([f32; WIDTH]);

/// What a forward pass leaves for the backward one.
#[repr(C, align(64))]
pub(super) struct Pass {
    convolutions: [Cells; 2],
    /// The gradient of one convolution's sums. Its border stays zero.
    cell_slopes: Cells,
    has_convolutions: bool,
    /// The mover's blocks, and then the other side's.
    wide: Vec<Block>,
    /// See [`Shape::first_row`]; the mover's first.
    first_rows: [usize; 2],
    experts: [usize; 2],
    /// The gradient of the loss: for the router's logits, and then for each expert's output.
    slopes: [f32; 2 * EXPERTS],
    /// The same for the glance's output, if there is one.
    glance_slope: Option<f32>,
}

impl Pass {
    /// A network whose square heads are zero and stay so need not have its convolutions computed.
    pub(crate) fn new(shape: Shape, has_convolutions: bool) -> Pass {
        let cells = [[0.0; CHANNELS]; CELLS];
        Pass {
            convolutions: [cells; 2],
            cell_slopes: cells,
            has_convolutions,
            wide: vec![Block([0.0; WIDTH]); 2 * shape.width() / WIDTH],
            first_rows: [0; 2],
            experts: [0; 2],
            slopes: [0.0; 2 * EXPERTS],
            glance_slope: None,
        }
    }

    /// Returns the network's output, a logit, and adds the loss to `tally`.
    #[inline(always)]
    pub(crate) fn forward(
        &mut self,
        model: &Model,
        objective: &Objective,
        record: &Record,
        inputs: &Inputs,
        tally: &mut Tally,
    ) -> f32 {
        let (weights, us) = (&model.weights, record.board.side_to_move());
        self.first_rows = [us, !us].map(|colour| weights.shape().first_row(&record.board, colour));
        self.sum_wide(weights, inputs);
        let mut pooled = [0.0; 2 * EXPERTS];
        for occupant in &inputs.occupants {
            add(&mut pooled, &model.tables.pooled[occupant.code]);
        }
        let counts = inputs.counts.map(|count| count as f32);
        let logits: [f32; EXPERTS] = from_fn(|expert| {
            let row = &weights.rows::<COUNTS>(Tensor::RouterCounts)[expert];
            pooled[expert] + row.iter().zip(counts).map(|(weight, count)| weight * count).sum::<f32>()
        });
        let mut order: [usize; EXPERTS] = from_fn(|expert| expert);
        order.sort_unstable_by(|&a, &b| logits[b].total_cmp(&logits[a]));
        let [first, second, ..] = order;
        self.experts = [first, second];

        let first_output = pooled[EXPERTS + first] + self.run_expert(0, model, inputs);
        let second_output = pooled[EXPERTS + second] + self.run_expert(1, model, inputs);
        let share = logistic(logits[first] - logits[second]);
        let output = share * first_output + (1.0 - share) * second_output;

        let (error, loss, slope) = score_loss(output, record, objective);
        let (router_loss, router_slopes) = router_loss(&logits, Expert::by_rule(&record.board), objective);
        let lead_slope = slope * (first_output - second_output) * share * (1.0 - share);
        self.slopes = from_fn(|index| router_slopes.get(index).copied().unwrap_or_default());
        self.slopes[first] += lead_slope;
        self.slopes[second] -= lead_slope;
        self.slopes[EXPERTS + first] = slope * share;
        self.slopes[EXPERTS + second] = slope * (1.0 - share);

        if weights.shape().has_glance() {
            let glance = self.finish_head(GLANCE, weights, [0.0; CHANNELS]);
            let (_, loss, slope) = score_loss(glance, record, objective);
            self.glance_slope = Some(GLANCE_WEIGHT * slope);
            tally.loss += f64::from(GLANCE_WEIGHT * loss);
        }
        tally.positions += 1;
        tally.error += f64::from(error);
        tally.loss += f64::from(loss) + f64::from(router_loss);
        tally.uses[first] += 1;
        tally.uses[second] += 1;
        output
    }

    #[inline(always)]
    fn sum_wide(&mut self, weights: &Weights, inputs: &Inputs) {
        let (blocks, rows) = (self.wide.len() / 2, weights.rows(Tensor::Wide));
        for (index, kept) in self.wide.iter_mut().enumerate() {
            let (side, block) = (index / blocks, index % blocks);
            let mut sums = weights.rows::<WIDTH>(Tensor::WideBiases)[block];
            for occupant in &inputs.occupants {
                add(&mut sums, &rows[(self.first_rows[side] + occupant.placements[side]) * blocks + block]);
            }
            *kept = Block(sums);
        }
    }

    #[inline(always)]
    fn run_expert(&mut self, rank: usize, model: &Model, inputs: &Inputs) -> f32 {
        let lanes = if self.has_convolutions { self.convolve(rank, model, inputs) } else { [0.0; CHANNELS] };
        self.finish_head(self.experts[rank], &model.weights, lanes)
    }

    /// Adds to `lanes` what a head makes of the board-wide layer, and returns the head's output.
    #[inline(always)]
    fn finish_head(&self, row: usize, weights: &Weights, mut lanes: [f32; CHANNELS]) -> f32 {
        for (block, heads) in self.wide.iter().zip(&weights.rows::<WIDTH>(Tensor::WideHeads)[row * self.wide.len()..]) {
            for (sums, head) in block.0.as_chunks().0.iter().zip(heads.as_chunks().0) {
                add(&mut lanes, &weighted_activations(sums, head));
            }
        }
        lanes.iter().sum::<f32>() + weights[Tensor::HeadBiases][row]
    }

    /// Returns what the square head makes of the convolution, by channel.
    #[inline(always)]
    fn convolve(&mut self, rank: usize, model: &Model, inputs: &Inputs) -> [f32; CHANNELS] {
        let (expert, cells, weights) = (self.experts[rank], &mut self.convolutions[rank], &model.weights);
        cells.fill(weights.rows(Tensor::KernelBiases)[expert]);
        for occupant in &inputs.occupants {
            let window = model.tables.windows[expert * CODES + occupant.code].as_chunks().0;
            let cells = &mut cells[cell_of(occupant.square) - ROW - 1..][..2 * ROW + 3];
            for tap in 0..TAPS {
                add(&mut cells[tap / 3 * ROW + tap % 3], &window[tap]);
            }
        }
        let mut lanes = [0.0; CHANNELS];
        for (square, head) in weights.rows(Tensor::SquareHeads)[64 * expert..][..64].iter().enumerate() {
            add(&mut lanes, &weighted_activations(&cells[cell_of(square)], head));
        }
        lanes
    }

    /// Whether the position is to have a backward pass, given a `draw` that is uniform in 0..1.
    ///
    /// That pass takes most of the time, and a position that is judged well has next to no gradient. So such a one is
    /// mostly passed over, and counts for more when it is not, which leaves the mean gradient as it is.
    #[inline(always)]
    pub(crate) fn is_drawn_for_backward(&mut self, draw: f32) -> bool {
        const TELLING_SLOPE: f32 = 0.015;
        const LEAST_CHANCE: f32 = 0.2;
        let slope = self.slopes[EXPERTS..].iter().sum::<f32>().abs().max(self.glance_slope.unwrap_or_default().abs());
        let chance = (slope / TELLING_SLOPE).clamp(LEAST_CHANCE, 1.0);
        self.slopes.iter_mut().chain(&mut self.glance_slope).for_each(|slope| *slope /= chance);
        draw < chance
    }

    /// Adds the gradient of the position that [`forward`](Pass::forward) has just seen.
    #[inline(always)]
    pub(crate) fn backward(&mut self, weights: &Weights, inputs: &Inputs, gradient: &mut Model) {
        for occupant in &inputs.occupants {
            add(&mut gradient.tables.pooled[occupant.code], &self.slopes);
        }
        for (row, &slope) in gradient.weights.rows_mut(Tensor::RouterCounts).iter_mut().zip(&self.slopes) {
            add_scaled(row, slope, &inputs.counts.map(|count| count as f32));
        }
        for (head, slope) in self.head_slopes() {
            gradient.weights[Tensor::HeadBiases][head] += slope;
        }
        self.through_wide(weights, inputs, &mut gradient.weights);
        if self.has_convolutions {
            self.through_convolutions(weights, inputs, gradient);
        }
    }

    /// The heads that have run, each with the gradient of its output.
    #[inline(always)]
    fn head_slopes(&self) -> impl Iterator<Item = (usize, f32)> {
        let experts = self.experts.map(|expert| (expert, self.slopes[EXPERTS + expert]));
        experts.into_iter().chain(self.glance_slope.map(|slope| (GLANCE, slope)))
    }

    #[inline(always)]
    fn through_wide(&self, weights: &Weights, inputs: &Inputs, gradient: &mut Weights) {
        let blocks = self.wide.len() / 2;
        for (index, sums) in self.wide.iter().enumerate() {
            let mut slopes = [0.0; WIDTH];
            for (head, slope) in self.head_slopes() {
                let row = head * self.wide.len() + index;
                let heads = weights.rows::<WIDTH>(Tensor::WideHeads)[row].as_chunks().0;
                let head_slopes = gradient.rows_mut::<WIDTH>(Tensor::WideHeads)[row].as_chunks_mut().0;
                let sums = sums.0.as_chunks().0;
                for (part, sum_slopes) in slopes.as_chunks_mut().0.iter_mut().enumerate() {
                    add(sum_slopes, &through_head(slope, &sums[part], &heads[part], &mut head_slopes[part]));
                }
            }
            let (side, block) = (index / blocks, index % blocks);
            add(&mut gradient.rows_mut(Tensor::WideBiases)[block], &slopes);
            let rows = gradient.rows_mut(Tensor::Wide);
            for occupant in &inputs.occupants {
                add(&mut rows[(self.first_rows[side] + occupant.placements[side]) * blocks + block], &slopes);
            }
        }
    }

    #[inline(always)]
    fn through_convolutions(&mut self, weights: &Weights, inputs: &Inputs, gradient: &mut Model) {
        for (cells, expert) in self.convolutions.iter().zip(self.experts) {
            let slope = self.slopes[EXPERTS + expert];
            let heads = &weights.rows(Tensor::SquareHeads)[64 * expert..][..64];
            let head_slopes = &mut gradient.weights.rows_mut(Tensor::SquareHeads)[64 * expert..][..64];
            let mut bias_slopes = [0.0; CHANNELS];
            for (square, (head, head_slopes)) in heads.iter().zip(head_slopes).enumerate() {
                let slopes = through_head(slope, &cells[cell_of(square)], head, head_slopes);
                add(&mut bias_slopes, &slopes);
                self.cell_slopes[cell_of(square)] = slopes;
            }
            add(&mut gradient.weights.rows_mut(Tensor::KernelBiases)[expert], &bias_slopes);
            for occupant in &inputs.occupants {
                let window = gradient.tables.windows[expert * CODES + occupant.code].as_chunks_mut().0;
                let slopes = &self.cell_slopes[cell_of(occupant.square) - ROW - 1..][..2 * ROW + 3];
                for tap in 0..TAPS {
                    add(&mut window[tap], &slopes[tap / 3 * ROW + tap % 3]);
                }
            }
        }
    }
}

/// The activation is the square of the sum, clipped to 0..=1.
#[inline(always)]
fn clipped(sum: f32) -> f32 {
    let positive = if sum > 0.0 { sum } else { 0.0 };
    if positive < 1.0 { positive } else { 1.0 }
}

#[inline(always)]
fn weighted_activations(sums: &[f32; CHANNELS], head: &[f32; CHANNELS]) -> [f32; CHANNELS] {
    let mut products = *head;
    for (product, &sum) in products.iter_mut().zip(sums) {
        *product *= clipped(sum) * clipped(sum);
    }
    products
}

/// Adds to the gradient of a head's weights, and returns that of the sums below it.
#[inline(always)]
fn through_head(
    slope: f32,
    sums: &[f32; CHANNELS],
    head: &[f32; CHANNELS],
    head_slopes: &mut [f32; CHANNELS],
) -> [f32; CHANNELS] {
    let (sums, head, mut new_head_slopes, mut sum_slopes) = (*sums, *head, *head_slopes, [0.0; CHANNELS]);
    for lane in 0..CHANNELS {
        let value = clipped(sums[lane]);
        new_head_slopes[lane] += slope * value * value;
        sum_slopes[lane] = 2.0 * slope * head[lane] * if sums[lane] < 1.0 { value } else { 0.0 };
    }
    *head_slopes = new_head_slopes;
    sum_slopes
}

/// Carries the gradient of the tables back to the weights that they are made from, and clears it.
#[inline(always)]
pub(super) fn unfold(model: &Model, gradient: &mut Model) {
    let weights = &model.weights;
    for (code, mixed) in model.tables.mixed.iter().enumerate() {
        let mut mixed_slopes = [0.0; MIXED];
        let pooled_slopes = std::mem::take(&mut gradient.tables.pooled[code]);
        if pooled_slopes == [0.0; 2 * EXPERTS] {
            continue;
        }
        for (tensor, slopes) in [Tensor::Router, Tensor::PooledHeads].into_iter().zip(pooled_slopes.chunks(EXPERTS)) {
            for (expert, slope) in slopes.iter().enumerate() {
                add_scaled(&mut gradient.weights.rows_mut(tensor)[expert], POOLING * slope, mixed);
                add_scaled(&mut mixed_slopes, POOLING * slope, &weights.rows(tensor)[expert]);
            }
        }
        for expert in 0..EXPERTS {
            let slopes = std::mem::replace(&mut gradient.tables.windows[expert * CODES + code], [0.0; TAPS * CHANNELS]);
            for channel in (0..MIXED).filter(|&channel| mixed[channel] > 0.0) {
                let row = expert * MIXED + channel;
                add_scaled(&mut gradient.weights.rows_mut(Tensor::Kernels)[row], mixed[channel], &slopes);
                mixed_slopes[channel] += dot(&weights.rows(Tensor::Kernels)[row], &slopes);
            }
        }
        let through_relu: [f32; MIXED] =
            from_fn(|channel| if mixed[channel] > 0.0 { mixed_slopes[channel] } else { 0.0 });
        for plane in planes_of(code) {
            add(&mut gradient.weights.rows_mut(Tensor::Mixer)[plane], &through_relu);
        }
    }
}
