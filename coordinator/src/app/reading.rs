//! What readers and workers may read.

use opposition_model::status::QueryResult;
use opposition_model::{Matchup, MatchupId};

use super::{App, AppError, Result};
use crate::access::{Caller, Role};
use crate::scheduler::RunId;
use crate::store::Store;

impl App {
    /// The store, for a caller who may read every run. Its verbs that write are called in this folder only.
    pub(crate) fn reader(&self, caller: &Caller) -> Result<&Store> {
        caller.require(Role::Reader)?;
        Ok(&self.store)
    }

    pub(crate) async fn query(&self, caller: &Caller, sql: &str) -> Result<QueryResult> {
        Ok(self.reader(caller)?.query(sql, caller.role == Role::Admin).await?)
    }

    pub(crate) async fn matchup(&self, caller: &Caller, id: RunId, matchup: MatchupId) -> Result<Matchup> {
        caller.require(Role::Worker)?;
        let run = self.store.definition(id).await?;
        if !run.has_matchup(matchup) {
            return Err(AppError::Invalid(format!("run {id} has no matchup {}", matchup.0)));
        }
        Ok(run.matchup(matchup))
    }
}
