//! What readers and workers may read.

use opposition_proto::Terms;
use opposition_spec::status::QueryResult;

use super::{App, Result};
use crate::access::{Caller, Role};
use crate::scheduler::RunId;
use crate::store::Store;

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
}
