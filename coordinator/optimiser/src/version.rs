//! The number that says how a checkpoint is laid out.

use serde::{Deserialize, Serialize};

/// The checkpoint's format. Reading any other fails.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(crate) struct Version<const NUMBER: u32>;

impl<const NUMBER: u32> From<Version<NUMBER>> for u32 {
    fn from(_: Version<NUMBER>) -> Self {
        NUMBER
    }
}

impl<const NUMBER: u32> TryFrom<u32> for Version<NUMBER> {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        if number == NUMBER {
            return Ok(Self);
        }
        Err(format!(
            "the checkpoint has format {number} and this build reads format {NUMBER}; use the release that wrote it"
        ))
    }
}
