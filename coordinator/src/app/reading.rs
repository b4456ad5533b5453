//! What readers and workers may read.

use std::sync::Arc;

use opposition_proto::{Artefact, Terms};
use opposition_spec::status::QueryResult;

use super::{App, Result};
use crate::access::{Caller, Role};
use crate::scheduler::RunId;
use crate::store::{Store, StoreError};

impl App {
    /// The store, for a caller who may read every run. Its verbs that write are called in this folder only.
    pub fn reader(&self, caller: &Caller) -> Result<&Store> {
        caller.require(Role::Reader)?;
        Ok(&self.store)
    }

    pub async fn query(&self, caller: &Caller, sql: &str) -> Result<QueryResult> {
        Ok(self.reader(caller)?.query(sql, caller.role == Role::Admin).await?)
    }

    pub async fn terms(&self, caller: &Caller, run: RunId) -> Result<Terms> {
        caller.require(Role::Worker)?;
        Ok(self.store.definition(run).await?.terms())
    }

    pub async fn begin_download(&self, caller: &Caller, artefact: Artefact) -> Result<Download> {
        caller.require(Role::Worker)?;
        if !artefact.is_well_formed() || !self.store.has_artefact(&artefact).await? {
            return Err(StoreError::NotFound("the coordinator has no such file".to_owned()).into());
        }
        Ok(Download { store: Arc::clone(&self.store), artefact, next_index: 0 })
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
    pub async fn next_chunk(&mut self) -> Result<Option<Vec<u8>>> {
        self.next_index += 1;
        Ok(self.store.artefact_chunk(&self.artefact, self.next_index - 1).await?)
    }
}
