//! The safetensors file that holds a network.

use safetensors::{Dtype, SafeTensors, tensor::TensorView};

use super::{
    inputs::PLACEMENTS,
    shape::{EXPERTS, Shape, Tensor},
    weights::Weights,
};
use crate::text::excerpt;

/// The file's metadata has `format` set to this name, a space and the version.
const FORMAT: &str = "opposition-moe";
/// No trained weight comes near this.
const LARGEST_WEIGHT: f32 = 100.0;
const REMEDY: &str = "give a file that `opposition train eval` has made";

impl Weights {
    /// The contents of a network file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let shape = self.shape();
        let bytes: Vec<[u8; 4]> = self.all().iter().map(|weight| weight.to_le_bytes()).collect();
        let views = Tensor::ALL.map(|tensor| {
            let numbers = bytes[shape.range(tensor)].as_flattened();
            let view = TensorView::new(Dtype::F32, tensor.dimensions(shape).to_vec(), numbers);
            (tensor.name(), view.expect("a tensor's range fits its shape"))
        });
        let metadata = [("format".to_owned(), format!("{FORMAT} 3"))];
        safetensors::serialize(views, Some(metadata.into())).expect("the tensors are well formed")
    }

    /// The error says what is wrong with the file, and the remedy.
    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Weights, String> {
        let unreadable = |_| match bytes.get(8) {
            Some(b'{') => "the network is cut off or damaged; copy it again".to_owned(),
            _ => format!("not a network in the safetensors format; {REMEDY}"),
        };
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
        let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
        let format = header.metadata().as_ref().and_then(|metadata| metadata.get("format"));
        let (shape, has_pars) = match format.and_then(|format| format.split_once(' ')) {
            Some((FORMAT, "1")) => (Shape::default(), false),
            Some((FORMAT, "2")) => (shape_of(&file)?, false),
            Some((FORMAT, "3")) => (shape_of(&file)?, true),
            Some((FORMAT, version)) => {
                let version = excerpt(version);
                return Err(format!("its format is version {version}, and this program reads 1 to 3; {REMEDY}"));
            }
            _ => return Err(format!("not an evaluator's network; {REMEDY}")),
        };

        let mut weights = Weights::zeros(shape);
        for tensor in Tensor::ALL.into_iter().filter(|&tensor| has_pars || tensor != Tensor::WdlPars) {
            read_numbers(&file, tensor, shape, &mut weights[tensor])?;
        }
        if weights[Tensor::Wdl].iter().any(|&number| number <= 0.0) {
            return Err(format!("the tensor `wdl` holds a number that is not positive; {REMEDY}"));
        }
        Ok(weights)
    }
}

fn view<'a>(file: &'a SafeTensors, tensor: Tensor) -> Result<TensorView<'a>, String> {
    file.tensor(tensor.name()).map_err(|_| format!("the tensor `{}` is missing; {REMEDY}", tensor.name()))
}

fn shape_of(file: &SafeTensors) -> Result<Shape, String> {
    let length = |tensor, axis: usize| view(file, tensor).map(|view| view.shape().get(axis).copied().unwrap_or(0));
    let shape = Shape::new(length(Tensor::Wide, 1)?, length(Tensor::Wide, 0)? / PLACEMENTS);
    let shape = shape.map_err(|problem| format!("{problem}; {REMEDY}"))?;
    Ok(shape.with_glance(length(Tensor::HeadBiases, 0)? > EXPERTS))
}

fn read_numbers(file: &SafeTensors, tensor: Tensor, shape: Shape, numbers: &mut [f32]) -> Result<(), String> {
    let (name, dimensions, view) = (tensor.name(), tensor.dimensions(shape), view(file, tensor)?);
    if (view.dtype(), view.shape()) != (Dtype::F32, &dimensions[..]) {
        let found = excerpt(&format!("{:?} {:?}", view.dtype(), view.shape()));
        return Err(format!("the tensor `{name}` is {found}, not F32 {dimensions:?}; {REMEDY}"));
    }
    for (number, &bytes) in numbers.iter_mut().zip(view.data().as_chunks().0) {
        *number = f32::from_le_bytes(bytes);
        if !(-LARGEST_WEIGHT..=LARGEST_WEIGHT).contains(number) {
            return Err(format!("the tensor `{name}` holds {number:e}, beyond ±{LARGEST_WEIGHT}; {REMEDY}"));
        }
    }
    Ok(())
}
