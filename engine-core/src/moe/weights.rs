//! A network's weights as they are trained.

use std::ops::{Index, IndexMut};

use super::{
    shape::{Shape, Starts, Tensor},
    wdl::{KNOTS, WdlModel},
};

/// The network's output is a logit; this many centipawns make one.
pub const CENTIPAWNS_PER_LOGIT: i32 = 160;
const CACHE_LINE_BYTES: usize = 64;

/// Every tensor, one after the other. The default is all zeros, in the default shape.
#[derive(Debug)]
pub struct Weights {
    shape: Shape,
    /// Places in `numbers`, which has some spare room at each end.
    starts: Starts,
    numbers: Box<[f32]>,
}

impl Default for Weights {
    fn default() -> Weights {
        Weights::zeros(Shape::default())
    }
}

impl Clone for Weights {
    fn clone(&self) -> Weights {
        let mut copy = Weights::zeros(self.shape);
        copy.all_mut().copy_from_slice(self.all());
        copy
    }
}

impl PartialEq for Weights {
    fn eq(&self, other: &Weights) -> bool {
        self.shape == other.shape && self.all() == other.all()
    }
}

impl Index<Tensor> for Weights {
    type Output = [f32];

    #[inline(always)]
    fn index(&self, tensor: Tensor) -> &[f32] {
        &self.numbers[self.starts[tensor as usize]..self.starts[tensor as usize + 1]]
    }
}

impl IndexMut<Tensor> for Weights {
    #[inline(always)]
    fn index_mut(&mut self, tensor: Tensor) -> &mut [f32] {
        &mut self.numbers[self.starts[tensor as usize]..self.starts[tensor as usize + 1]]
    }
}

impl Weights {
    pub fn zeros(shape: Shape) -> Weights {
        let (starts, spare) = (shape.starts(), CACHE_LINE_BYTES / size_of::<f32>());
        let numbers: Box<[f32]> = vec![0.0; starts[Tensor::ALL.len()] + spare].into();
        // Training spends most of its time on the board-wide layer's rows, so they should not straddle cache lines.
        let skip = numbers[starts[Tensor::Wide as usize]..].as_ptr().align_offset(CACHE_LINE_BYTES).min(spare);
        Weights { shape, starts: starts.map(|start| skip + start), numbers }
    }

    #[inline(always)]
    pub fn shape(&self) -> Shape {
        self.shape
    }

    #[inline(always)]
    pub fn all(&self) -> &[f32] {
        &self.numbers[self.starts[0]..self.starts[Tensor::ALL.len()]]
    }

    #[inline(always)]
    pub fn all_mut(&mut self) -> &mut [f32] {
        &mut self.numbers[self.starts[0]..self.starts[Tensor::ALL.len()]]
    }

    /// A tensor, cut into rows of `N`.
    #[inline(always)]
    pub fn rows<const N: usize>(&self, tensor: Tensor) -> &[[f32; N]] {
        self[tensor].as_chunks().0
    }

    #[inline(always)]
    pub fn rows_mut<const N: usize>(&mut self, tensor: Tensor) -> &mut [[f32; N]] {
        self[tensor].as_chunks_mut().0
    }

    pub(super) fn wdl(&self) -> WdlModel {
        let rows = self.rows::<KNOTS>(Tensor::Wdl);
        let [midpoints, spreads, pars] = [rows[0], rows[1], self.rows(Tensor::WdlPars)[0]]
            .map(|row| row.map(|logit| logit * CENTIPAWNS_PER_LOGIT as f32));
        WdlModel { midpoints, spreads, powers: rows[2], safeties: rows[3], pars }
    }

    pub fn set_wdl(&mut self, model: &WdlModel) {
        let [midpoints, spreads, pars] = [model.midpoints, model.spreads, model.pars]
            .map(|row| row.map(|score| score / CENTIPAWNS_PER_LOGIT as f32));
        self.rows_mut(Tensor::Wdl).copy_from_slice(&[midpoints, spreads, model.powers, model.safeties]);
        self[Tensor::WdlPars].copy_from_slice(&pars);
    }
}
