//! The games of one shard, in either format.

use opposition_model::{DataFormat, PairResult};
use opposition_trainer::evaluator::{ShardFile, ViriformatFile};

pub(super) enum ShardContents {
    Records(ShardFile),
    Viriformat(ViriformatFile),
}

impl ShardContents {
    pub(super) fn new(format: DataFormat) -> Self {
        match format {
            DataFormat::Viriformat => Self::Viriformat(ViriformatFile::default()),
            DataFormat::Records => Self::Records(ShardFile::default()),
        }
    }

    pub(super) fn add(&mut self, pair: &PairResult) {
        match self {
            Self::Records(file) => file.add(pair),
            Self::Viriformat(file) => file.add(pair),
        }
    }

    /// The count of its positions, and its bytes.
    pub(super) fn into_parts(self) -> (u64, Vec<u8>) {
        match self {
            Self::Records(file) => (file.records(), file.into_bytes()),
            Self::Viriformat(file) => (file.positions(), file.into_bytes()),
        }
    }
}
