//! A network's weights as they are trained, and the safetensors file that holds them.

use std::ops::{Index, IndexMut, Range};

use safetensors::{Dtype, SafeTensors, tensor::TensorView};

use super::{
    inputs::{COUNTS, PLACEMENTS, PLANES},
    simd::LANES,
    wdl::{KNOTS, WdlModel},
};
use crate::text::excerpt;

pub const EXPERTS: usize = 4;
/// The mixer's channels.
pub const MIXED: usize = 48;
/// The channels of an expert's convolution.
pub const CHANNELS: usize = LANES;
/// The squares of a convolution's window.
pub const TAPS: usize = 9;
/// The neurons of the board-wide layer, for each side.
pub const WIDTH: usize = 128;
/// The network's output is a logit; this many centipawns make one.
pub const CENTIPAWNS_PER_LOGIT: i32 = 160;

/// The file's metadata has `format` set to this name, a space and the version.
const FORMAT: &str = "opposition-moe";
const VERSION: &str = "1";
/// No trained weight comes near this.
const LARGEST_WEIGHT: f32 = 100.0;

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
    /// The midpoints and spreads of the [`WdlModel`] in logits, then its powers and safeties.
    Wdl,
}

impl Tensor {
    pub const ALL: [Tensor; 12] = {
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
        ]
    };

    const fn name_and_shape(self) -> (&'static str, &'static [usize]) {
        match self {
            Tensor::Mixer => ("mixer.weight", &[PLANES, MIXED]),
            Tensor::Router => ("router.weight", &[EXPERTS, MIXED]),
            Tensor::RouterCounts => ("router.counts", &[EXPERTS, COUNTS]),
            Tensor::Kernels => ("experts.kernel", &[EXPERTS, MIXED, TAPS, CHANNELS]),
            Tensor::KernelBiases => ("experts.kernel_bias", &[EXPERTS, CHANNELS]),
            Tensor::SquareHeads => ("experts.square_head", &[EXPERTS, 64, CHANNELS]),
            Tensor::WideHeads => ("experts.wide_head", &[EXPERTS, 2, WIDTH]),
            Tensor::PooledHeads => ("experts.pooled_head", &[EXPERTS, MIXED]),
            Tensor::HeadBiases => ("experts.bias", &[EXPERTS]),
            Tensor::Wide => ("wide.weight", &[PLACEMENTS, WIDTH]),
            Tensor::WideBiases => ("wide.bias", &[WIDTH]),
            Tensor::Wdl => ("wdl", &[4, KNOTS]),
        }
    }

    /// Where its numbers are in [`Weights::all`].
    #[inline(always)]
    pub const fn range(self) -> Range<usize> {
        STARTS[self as usize]..STARTS[self as usize + 1]
    }
}

const STARTS: [usize; Tensor::ALL.len() + 1] = {
    let mut starts = [0; Tensor::ALL.len() + 1];
    let mut index = 0;
    while index < Tensor::ALL.len() {
        let (mut shape, mut size) = (Tensor::ALL[index].name_and_shape().1, 1);
        while let [first, rest @ ..] = shape {
            (shape, size) = (rest, size * *first);
        }
        starts[index + 1] = starts[index] + size;
        index += 1;
    }
    starts
};

/// Every tensor, one after the other. The default is all zeros.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights(Box<[f32; Weights::COUNT]>);

impl Default for Weights {
    fn default() -> Weights {
        Weights(vec![0.0; Weights::COUNT].try_into().expect("the length is right"))
    }
}

impl Index<Tensor> for Weights {
    type Output = [f32];

    #[inline(always)]
    fn index(&self, tensor: Tensor) -> &[f32] {
        &self.0[tensor.range()]
    }
}

impl IndexMut<Tensor> for Weights {
    #[inline(always)]
    fn index_mut(&mut self, tensor: Tensor) -> &mut [f32] {
        &mut self.0[tensor.range()]
    }
}

impl Weights {
    pub const COUNT: usize = STARTS[Tensor::ALL.len()];

    #[inline(always)]
    pub fn all(&self) -> &[f32] {
        &self.0[..]
    }

    #[inline(always)]
    pub fn all_mut(&mut self) -> &mut [f32] {
        &mut self.0[..]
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
        let [midpoints, spreads] = [rows[0], rows[1]].map(|row| row.map(|logit| logit * CENTIPAWNS_PER_LOGIT as f32));
        WdlModel { midpoints, spreads, powers: rows[2], safeties: rows[3] }
    }

    pub fn set_wdl(&mut self, model: &WdlModel) {
        let [midpoints, spreads] =
            [model.midpoints, model.spreads].map(|row| row.map(|score| score / CENTIPAWNS_PER_LOGIT as f32));
        self.rows_mut(Tensor::Wdl).copy_from_slice(&[midpoints, spreads, model.powers, model.safeties]);
    }

    /// The contents of a network file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let bytes: Vec<[u8; 4]> = self.0.iter().map(|weight| weight.to_le_bytes()).collect();
        let views = Tensor::ALL.map(|tensor| {
            let (name, shape) = tensor.name_and_shape();
            let view = TensorView::new(Dtype::F32, shape.to_vec(), bytes[tensor.range()].as_flattened());
            (name, view.expect("a tensor's range fits its shape"))
        });
        let metadata = [("format".to_owned(), format!("{FORMAT} {VERSION}"))];
        safetensors::serialize(views, Some(metadata.into())).expect("the tensors are well formed")
    }

    /// The error says what is wrong with the file, and the remedy.
    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Weights, String> {
        const REMEDY: &str = "give a file that `opposition train eval` has made";
        let unreadable = |_| match bytes.get(8) {
            Some(b'{') => "the network is cut off or damaged; copy it again".to_owned(),
            _ => format!("not a network in the safetensors format; {REMEDY}"),
        };
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
        let format = header.metadata().as_ref().and_then(|metadata| metadata.get("format"));
        match format.and_then(|format| format.split_once(' ')) {
            Some((FORMAT, VERSION)) => {}
            Some((FORMAT, version)) => {
                let version = excerpt(version);
                return Err(format!("its format is version {version}, and this program reads {VERSION}; {REMEDY}"));
            }
            _ => return Err(format!("not an evaluator's network; {REMEDY}")),
        }

        let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
        let mut weights = Weights::default();
        for tensor in Tensor::ALL {
            let (name, shape) = tensor.name_and_shape();
            let view = file.tensor(name).map_err(|_| format!("the tensor `{name}` is missing; {REMEDY}"))?;
            if (view.dtype(), view.shape()) != (Dtype::F32, shape) {
                let found = excerpt(&format!("{:?} {:?}", view.dtype(), view.shape()));
                return Err(format!("the tensor `{name}` is {found}, not F32 {shape:?}; {REMEDY}"));
            }
            for (weight, &bytes) in weights[tensor].iter_mut().zip(view.data().as_chunks().0) {
                *weight = f32::from_le_bytes(bytes);
                if !(-LARGEST_WEIGHT..=LARGEST_WEIGHT).contains(weight) {
                    return Err(format!("the tensor `{name}` holds {weight:e}, beyond ±{LARGEST_WEIGHT}; {REMEDY}"));
                }
            }
        }
        if weights[Tensor::Wdl].iter().any(|&number| number <= 0.0) {
            return Err(format!("the tensor `wdl` holds a number that is not positive; {REMEDY}"));
        }
        Ok(weights)
    }
}
