//! The tensors of a network, and how large each is.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::{
    inputs::{COUNTS, PLACEMENTS, PLANES, View},
    simd::LANES,
    wdl::KNOTS,
};
use crate::{Board, Colour};

pub const EXPERTS: usize = 4;
/// The row of [`Tensor::WideHeads`] and [`Tensor::HeadBiases`] that belongs to the [glance](Shape::with_glance).
pub const GLANCE: usize = EXPERTS;
/// The mixer's channels.
pub const MIXED: usize = 48;
/// The channels of an expert's convolution.
pub const CHANNELS: usize = LANES;
/// The squares of a convolution's window.
pub const TAPS: usize = 9;
/// The board-wide layer is made of blocks of this many neurons. The default [`Shape`] has one for each side.
pub const WIDTH: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tensor {
    Mixer,
    Router,
    RouterCounts,
    /// What a channel of the mixer adds to each square of the window around it.
    Kernels,
    KernelBiases,
    SquareHeads,
    WideHeads,
    PooledHeads,
    HeadBiases,
    Wide,
    WideBiases,
    /// The midpoints and spreads of the [`WdlModel`](super::WdlModel) in logits, then its powers and safeties.
    Wdl,
    /// Its pars, in logits.
    WdlPars,
}

impl Tensor {
    pub const ALL: [Tensor; 13] = {
        use Tensor::*;
        [
            Mixer,
            Router,
            RouterCounts,
            Kernels,
            KernelBiases,
            SquareHeads,
            WideHeads,
            PooledHeads,
            HeadBiases,
            Wide,
            WideBiases,
            Wdl,
            WdlPars,
        ]
    };

    /// Its name in a file, and its dimensions, filled up with zeros.
    const fn describe(self, shape: Shape) -> (&'static str, [usize; 4]) {
        match self {
            Tensor::Mixer => ("mixer.weight", [PLANES, MIXED, 0, 0]),
            Tensor::Router => ("router.weight", [EXPERTS, MIXED, 0, 0]),
            Tensor::RouterCounts => ("router.counts", [EXPERTS, COUNTS, 0, 0]),
            Tensor::Kernels => ("experts.kernel", [EXPERTS, MIXED, TAPS, CHANNELS]),
            Tensor::KernelBiases => ("experts.kernel_bias", [EXPERTS, CHANNELS, 0, 0]),
            Tensor::SquareHeads => ("experts.square_head", [EXPERTS, 64, CHANNELS, 0]),
            Tensor::WideHeads => ("experts.wide_head", [shape.heads(), 2, shape.width(), 0]),
            Tensor::PooledHeads => ("experts.pooled_head", [EXPERTS, MIXED, 0, 0]),
            Tensor::HeadBiases => ("experts.bias", [shape.heads(), 0, 0, 0]),
            Tensor::Wide => ("wide.weight", [shape.zones * PLACEMENTS, shape.width(), 0, 0]),
            Tensor::WideBiases => ("wide.bias", [shape.width(), 0, 0, 0]),
            Tensor::Wdl => ("wdl", [4, KNOTS, 0, 0]),
            Tensor::WdlPars => ("wdl.pars", [KNOTS, 0, 0, 0]),
        }
    }

    pub(super) fn name(self) -> &'static str {
        self.describe(Shape::SMALLEST).0
    }

    pub(super) fn dimensions(self, shape: Shape) -> ArrayVec<usize, 4> {
        self.describe(shape).1.into_iter().filter(|&length| length > 0).collect()
    }
}

/// Where each tensor starts among all numbers, and then where the last one ends.
pub(super) type Starts = [usize; Tensor::ALL.len() + 1];

/// The size of the board-wide layer, and which heads read it. The default is the smallest, which is the only one of format 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    blocks: usize,
    zones: usize,
    has_glance: bool,
}

impl Default for Shape {
    fn default() -> Shape {
        Shape::SMALLEST
    }
}

/// The zone of a king on the right half of the board, by its rank and file.
const ZONES: [[usize; 4]; 3] = [[0, 0, 1, 1], [2, 2, 2, 2], [3, 3, 3, 3]];

impl Shape {
    pub(super) const SMALLEST: Shape = Shape { blocks: 1, zones: 1, has_glance: false };
    pub(super) const MOST_ZONES: usize = 4;
    /// With this many neurons in all zones together, a file stays under its limit.
    const MOST_NEURONS: usize = 2048;

    /// `width` neurons for each side, with weights of their own for each zone that the side's king may stand in.
    ///
    /// The error says which shapes there are.
    pub fn new(width: usize, king_zones: usize) -> Result<Shape, String> {
        let (most_zones, most_width) = (Shape::MOST_ZONES, Shape::MOST_NEURONS / king_zones.max(1));
        if king_zones != 1 && king_zones != most_zones {
            Err(format!("a network has 1 or {most_zones} king zones, not {king_zones}"))
        } else if !width.is_multiple_of(WIDTH) || !(WIDTH..=most_width).contains(&width) {
            Err(format!("the width must be a multiple of {WIDTH} up to {most_width}, not {width}"))
        } else {
            Ok(Shape { blocks: width / WIDTH, zones: king_zones, has_glance: false })
        }
    }

    /// With one more head, which judges from the board-wide layer alone. The search asks the experts only where that
    /// glance leaves a doubt.
    #[must_use]
    pub fn with_glance(self, has_glance: bool) -> Shape {
        Shape { has_glance, ..self }
    }

    #[inline(always)]
    pub fn has_glance(self) -> bool {
        self.has_glance
    }

    /// The heads that read the board-wide layer: the experts', and then the glance's.
    pub const fn heads(self) -> usize {
        EXPERTS + self.has_glance as usize
    }

    #[inline(always)]
    pub const fn width(self) -> usize {
        self.blocks * WIDTH
    }

    pub fn king_zones(self) -> usize {
        self.zones
    }

    /// Where a tensor's numbers are in [`Weights::all`](super::model::Weights::all).
    pub fn range(self, tensor: Tensor) -> Range<usize> {
        let starts = self.starts();
        starts[tensor as usize]..starts[tensor as usize + 1]
    }

    /// The row of [`Tensor::Wide`] that one side's [placements](super::model::Occupant::placements) count from.
    #[inline(always)]
    pub fn first_row(self, board: &Board, colour: Colour) -> usize {
        self.zone(board, colour, View::of(board, colour)) * PLACEMENTS
    }

    #[inline(always)]
    pub(super) fn zone(self, board: &Board, colour: Colour, view: View) -> usize {
        let king = view.square(board.king(colour));
        ZONES[(king / 8).min(ZONES.len() - 1)][king % 4].min(self.zones - 1)
    }

    pub(super) const fn starts(self) -> Starts {
        let mut starts = [0; Tensor::ALL.len() + 1];
        let mut index = 0;
        while index < Tensor::ALL.len() {
            let (mut dimensions, mut size) = (&Tensor::ALL[index].describe(self).1 as &[usize], 1);
            while let [length @ (1..), rest @ ..] = dimensions {
                (dimensions, size) = (rest, size * *length);
            }
            starts[index + 1] = starts[index] + size;
            index += 1;
        }
        starts
    }
}
