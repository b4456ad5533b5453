//! Files on their way in and out: books, networks, programs and the lists of training data.

use std::sync::Arc;

use opposition_model::{Artefact, Kind, MAX_ARTEFACT_BYTES, Run};
use opposition_proto::Shard;

use super::{App, AppError, Result};
use crate::access::{Caller, Role};
use crate::scheduler::RunId;
use crate::store::{Store, StoreError};

/// A file on its way in. It can be begun only by a caller who may send it.
pub(crate) struct Upload(Vec<u8>);

impl Upload {
    pub(crate) fn add(&mut self, chunk: &[u8]) -> Result<()> {
        self.0.extend(chunk);
        if self.0.len() as u64 > MAX_ARTEFACT_BYTES {
            return Err(AppError::Invalid(format!("a file can be at most {} MiB", MAX_ARTEFACT_BYTES >> 20)));
        }
        Ok(())
    }
}

/// A file on its way out.
pub(crate) struct Download {
    store: Arc<Store>,
    artefact: Artefact,
    next_index: i32,
}

impl Download {
    /// `None` after the last.
    pub(crate) async fn next_chunk(&mut self) -> Result<Option<Vec<u8>>> {
        self.next_index += 1;
        Ok(self.store.artefact_chunk(&self.artefact, self.next_index - 1).await?)
    }
}

impl App {
    pub(crate) fn begin_upload(&self, caller: &Caller) -> Result<Upload> {
        caller.require(Role::Author)?;
        Ok(Upload(Vec::new()))
    }

    pub(crate) async fn finish_upload(&self, upload: Upload) -> Result<Artefact> {
        Ok(self.store.put_artefact(&upload.0).await?)
    }

    pub(super) async fn require_uploads(&self, runs: &[Run]) -> Result<()> {
        for artefact in runs.iter().flat_map(Run::artefacts) {
            if !self.store.has_artefact(artefact).await? {
                return Err(AppError::Invalid(format!("file {} has not been uploaded", artefact.sha256)));
            }
        }
        Ok(())
    }

    pub(crate) async fn begin_download(&self, caller: &Caller, artefact: Artefact) -> Result<Download> {
        caller.require(Role::Worker)?;
        if !self.store.has_artefact(&artefact).await? {
            return Err(StoreError::NotFound("the coordinator has no such file".to_owned()).into());
        }
        Ok(Download { store: Arc::clone(&self.store), artefact, next_index: 0 })
    }

    /// Lists a file that now holds the next games of a self-play run, whose moves the database then drops.
    pub(crate) async fn add_shard(&self, caller: &Caller, shard: &Shard) -> Result<()> {
        self.require_control(caller, RunId(shard.run)).await?;
        let Kind::SelfPlay(_) = self.store.definition(RunId(shard.run)).await?.kind else {
            return Err(AppError::Invalid(format!("run {} cannot take this shard: it is no self-play", shard.run)));
        };
        Ok(self.store.add_shard(shard).await?)
    }
}
