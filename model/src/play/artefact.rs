//! Files that travel by their hash.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The largest book, network or engine binary.
pub const MAX_ARTEFACT_BYTES: u64 = 512 << 20;

/// A book, a network or an engine binary.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Artefact {
    /// In lower-case hexadecimal.
    pub sha256: String,
    pub size: u64,
}

impl Artefact {
    pub fn of(bytes: &[u8]) -> Self {
        Self { sha256: hex::encode(Sha256::digest(bytes)), size: bytes.len() as u64 }
    }

    /// Whether the hash is safe to use as a file name and the size is within the limit.
    pub fn is_well_formed(&self) -> bool {
        let is_hex = self.sha256.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        self.sha256.len() == 64 && is_hex && self.size <= MAX_ARTEFACT_BYTES
    }
}
