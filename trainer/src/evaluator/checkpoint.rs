//! The state of an unfinished training, as a safetensors file beside its output.

use std::{
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use opposition_core::moe::model::EXPERTS;
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

use super::{Error, optimiser::Optimiser};

const FORMAT: &str = "opposition-moe-training 1";
const TENSORS: [&str; 4] = ["parameters", "means", "squares", "usage"];

pub(super) struct State {
    /// The steps that have been taken.
    pub step: u64,
    pub optimiser: Optimiser,
    /// For each expert, the share of recent positions that used it.
    pub usage: [f32; EXPERTS],
}

pub(super) struct Checkpoint {
    path: PathBuf,
    job: String,
}

impl Checkpoint {
    pub fn beside(out: &Path, job: u64) -> Checkpoint {
        Checkpoint { path: out.with_added_extension("checkpoint"), job: job.to_string() }
    }

    /// Leaves `state` alone if there is no checkpoint.
    pub fn restore(&self, state: &mut State) -> Result<(), Error> {
        let bytes = match std::fs::read(&self.path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
            bytes => bytes.map_err(Error::reading(&self.path))?,
        };
        let damaged =
            || Error::in_file(&self.path, "not a whole checkpoint of this version; remove it to start afresh");
        let (_, header) = SafeTensors::read_metadata(&bytes).map_err(|_| damaged())?;
        let field = |name: &str| header.metadata().as_ref().and_then(|fields| fields.get(name)).ok_or_else(damaged);
        if field("format")? != FORMAT {
            return Err(damaged());
        }
        if *field("job")? != self.job {
            let problem = "it was begun with other data or settings; use those, or remove it to start afresh";
            return Err(Error::in_file(&self.path, problem));
        }
        state.step = field("step")?.parse().map_err(|_| damaged())?;
        let file = SafeTensors::deserialize(&bytes).map_err(|_| damaged())?;
        let tensors = state.optimiser.state.iter_mut().map(Vec::as_mut_slice).chain([&mut state.usage[..]]);
        for (name, values) in TENSORS.into_iter().zip(tensors) {
            let view =
                file.tensor(name).ok().filter(|view| view.data().len() == 4 * values.len()).ok_or_else(damaged)?;
            for (value, &bytes) in values.iter_mut().zip(view.data().as_chunks().0) {
                *value = f32::from_le_bytes(bytes);
            }
        }
        Ok(())
    }

    pub fn save(&self, state: &State) -> Result<(), Error> {
        let tensors = state.optimiser.state.iter().map(Vec::as_slice).chain([&state.usage[..]]);
        let bytes: Vec<Vec<u8>> =
            tensors.map(|values| values.iter().flat_map(|value| value.to_le_bytes()).collect()).collect();
        let view = |bytes| TensorView::new(Dtype::F32, vec![<[u8]>::len(bytes) / 4], bytes).expect("the shape fits");
        let views = TENSORS.into_iter().zip(bytes.iter().map(|bytes| view(&bytes[..])));
        let fields = [("format", FORMAT.to_owned()), ("job", self.job.clone()), ("step", state.step.to_string())];
        let metadata = fields.map(|(name, value)| (name.to_owned(), value)).into();
        replace(&self.path, &safetensors::serialize(views, Some(metadata)).expect("the tensors are well formed"))
    }

    pub fn remove(self) -> Result<(), Error> {
        std::fs::remove_file(&self.path).map_err(Error::writing(&self.path))
    }
}

/// Writes a file so that it is at every moment either the old one or the whole new one.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    crate::file::replace(path, |file| file.write_all(bytes)).map_err(Error::writing(path))
}
