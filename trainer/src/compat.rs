//! What is kept only because the first release had it.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::checkpoint::{RestoreError, fill};
use crate::error::{Error, WriteError};

/// Why the work could not be done. It converts into the crate's own [`Error`].
#[derive(Debug, thiserror::Error)]
pub enum PolicyError {
    /// A fault in what the user gave, with its remedy.
    #[error("{0}")]
    Input(String),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
}

impl From<WriteError> for PolicyError {
    fn from(WriteError { path, cause }: WriteError) -> PolicyError {
        PolicyError::Write { path, cause }
    }
}

impl From<PolicyError> for Error {
    fn from(error: PolicyError) -> Error {
        match error {
            PolicyError::Input(problem) => Error::Input(problem),
            PolicyError::Write { path, cause } => WriteError { path, cause }.into(),
        }
    }
}

/// Restores version 1 of the move predictor's checkpoint: a line of JSON, and then the tensors' numbers in a row.
pub(crate) fn restore_policy_1(path: &Path, job: &Value, tensors: Vec<&mut [f32]>) -> Result<u64, RestoreError> {
    #[derive(Deserialize)]
    struct Header {
        format: String,
        plan: Value,
        blocks: u64,
    }

    let bytes = std::fs::read(path)?;
    let line_end = bytes.iter().position(|&byte| byte == b'\n').ok_or(RestoreError::Damaged)?;
    let header: Header = serde_json::from_slice(&bytes[..line_end]).map_err(|_| RestoreError::Damaged)?;
    if header.format != "opposition-policy-checkpoint 1" {
        return Err(RestoreError::Damaged);
    }
    if header.plan != *job {
        return Err(RestoreError::OtherJob);
    }
    let mut numbers = &bytes[line_end + 1..];
    for values in tensors {
        let stored = numbers.split_off(..size_of_val(values)).ok_or(RestoreError::Damaged)?;
        fill(values, stored)?;
    }
    Ok(header.blocks)
}
