//! Reads format 1 of the move predictor's checkpoint: a line of JSON, and then the tensors' numbers in a row.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::checkpoint::{RestoreError, fill};

/// Fills the tensors, and returns the number of blocks that they have learnt.
pub(super) fn restore(path: &Path, job: &Value, tensors: Vec<&mut [f32]>) -> Result<u64, RestoreError> {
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
