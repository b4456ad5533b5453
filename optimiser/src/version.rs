//! The number that says how a checkpoint is laid out.

use serde::{Deserialize, Serialize};

/// A checkpoint's format, from 1 to `NEWEST`. Reading any other fails.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(crate) struct Version<const NEWEST: u32>(u32);

impl<const NEWEST: u32> Version<NEWEST> {
    pub(crate) const NEWEST: Self = Self(NEWEST);
}

impl<const NEWEST: u32> From<Version<NEWEST>> for u32 {
    fn from(version: Version<NEWEST>) -> Self {
        version.0
    }
}

impl<const NEWEST: u32> TryFrom<u32> for Version<NEWEST> {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        if (1..=NEWEST).contains(&number) {
            return Ok(Self(number));
        }
        Err(format!(
            "the checkpoint has format {number} and this build reads up to format {NEWEST}; upgrade this build"
        ))
    }
}
