//! The state of an unfinished training, as a safetensors file: the tensors, and the steps that led to them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::Error;

/// What one kind of training keeps.
pub(crate) struct Layout {
    /// Its name and version.
    pub format: &'static str,
    /// The names of the tensors, in the order in which they are saved and restored.
    pub tensors: Vec<String>,
    /// How often it is saved.
    pub interval: Duration,
}

pub(crate) struct Checkpoint {
    path: PathBuf,
    layout: Layout,
    /// Stands for the data and the settings, which must be the same for the training to carry on.
    job: String,
    saved_at: Instant,
}

/// Why a training cannot carry on from a checkpoint.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RestoreError {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("not a whole checkpoint of this version")]
    Damaged,
    #[error("it was begun with other data or settings")]
    OtherJob,
}

impl Checkpoint {
    pub(crate) fn new(path: PathBuf, layout: Layout, job: String) -> Checkpoint {
        Checkpoint { path, layout, job, saved_at: Instant::now() }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn is_due(&self) -> bool {
        self.saved_at.elapsed() >= self.layout.interval
    }

    /// Fills the tensors, and returns the steps that had been taken.
    pub(crate) fn restore(&self, tensors: Vec<&mut [f32]>) -> Result<u64, RestoreError> {
        let bytes = std::fs::read(&self.path)?;
        let (_, header) = SafeTensors::read_metadata(&bytes).map_err(|_| RestoreError::Damaged)?;
        let fields = header.metadata().as_ref().ok_or(RestoreError::Damaged)?;
        let field = |name: &str| fields.get(name).ok_or(RestoreError::Damaged);
        if field("format")? != self.layout.format {
            return Err(RestoreError::Damaged);
        }
        if *field("job")? != self.job {
            return Err(RestoreError::OtherJob);
        }
        let file = SafeTensors::deserialize(&bytes).map_err(|_| RestoreError::Damaged)?;
        for (name, values) in self.layout.tensors.iter().zip(tensors) {
            let stored = file.tensor(name).map_err(|_| RestoreError::Damaged)?;
            fill(values, stored.data())?;
        }
        field("step")?.parse().map_err(|_| RestoreError::Damaged)
    }

    pub(crate) fn save(&mut self, steps: u64, tensors: Vec<&[f32]>) -> Result<(), Error> {
        let to_bytes = |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let tensors: Vec<Vec<u8>> = tensors.into_iter().map(to_bytes).collect();
        let views = tensors.iter().map(|bytes| {
            TensorView::new(Dtype::F32, vec![bytes.len() / size_of::<f32>()], bytes).expect("the shape fits")
        });
        let fields = [("format", self.layout.format.into()), ("job", self.job.clone()), ("step", steps.to_string())];
        let metadata = fields.map(|(name, value)| (name.to_owned(), value)).into();
        let bytes = safetensors::serialize(self.layout.tensors.iter().zip(views), Some(metadata));
        let bytes = bytes.expect("the tensors are well formed");
        opposition_files::replace(&self.path, |file| file.write_all(&bytes)).map_err(Error::writing(&self.path))?;
        self.saved_at = Instant::now();
        Ok(())
    }

    pub(crate) fn remove(self) -> Result<(), Error> {
        std::fs::remove_file(&self.path).map_err(Error::writing(&self.path))
    }
}

/// Reads exactly as many little-endian numbers as `values` holds.
pub(crate) fn fill(values: &mut [f32], bytes: &[u8]) -> Result<(), RestoreError> {
    if bytes.len() != size_of_val(values) {
        return Err(RestoreError::Damaged);
    }
    for (value, &bytes) in values.iter_mut().zip(bytes.as_chunks().0) {
        *value = f32::from_le_bytes(bytes);
    }
    Ok(())
}
