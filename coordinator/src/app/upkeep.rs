//! Keeps the queue in order: names, notes, priorities and deletion.

use opposition_model::check_name;
use opposition_proto::EditRequest;

use super::{App, AppError, Result};
use crate::access::Caller;
use crate::scheduler::RunId;
use crate::store::StoreError;

const MAX_NOTE_BYTES: usize = 2000;
const MAX_DELETED_RUNS: usize = 10_000;

impl App {
    pub(crate) async fn edit(&self, caller: &Caller, edit: &EditRequest) -> Result<()> {
        self.require_control(caller, RunId(edit.run)).await?;
        edit.name.as_deref().map(check_name).transpose().map_err(|error| AppError::Invalid(error.to_string()))?;
        if edit.note.as_ref().is_some_and(|note| note.len() > MAX_NOTE_BYTES || note.contains(char::is_control)) {
            return Err(AppError::Invalid(format!("a note is one line of at most {MAX_NOTE_BYTES} bytes")));
        }
        self.store.edit(edit, &caller.name).await?;
        self.leader.nudge().await;
        Ok(())
    }

    /// All of them or none. A run that is gone already is no error, so that the call can be retried.
    pub(crate) async fn delete(&self, caller: &Caller, runs: &[RunId]) -> Result<()> {
        if runs.len() > MAX_DELETED_RUNS {
            return Err(AppError::Invalid(format!("at most {MAX_DELETED_RUNS} runs can be deleted at once")));
        }
        let mut present = Vec::new();
        for &run in runs {
            match self.require_control(caller, run).await {
                Err(AppError::Store(StoreError::NotFound(_))) => {}
                checked => present.push(checked.map(|()| run)?),
            }
        }
        if present.is_empty() {
            return Ok(());
        }
        // The leader ends the leases of a run that has just been stopped.
        self.leader.nudge().await;
        crate::webhooks::keep_posts_about(&self.store, &present).await?;
        Ok(self.store.delete_runs(&present, &caller.name).await?)
    }
}
