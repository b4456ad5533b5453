//! Plays a stored run again, for a page.

use opposition_model::KindName;

use super::{App, AppError, Result};
use crate::access::{Caller, Role};
use crate::scheduler::RunId;

impl App {
    /// Returns the new run, which is the caller's, and the warnings about it.
    pub(crate) async fn rerun(&self, caller: &Caller, key: u64, run: RunId) -> Result<(RunId, Vec<String>)> {
        caller.require(Role::Author)?;
        let earlier = self.store.definition(run).await?;
        if earlier.kind.name() == KindName::SelfPlay {
            let why = format!("run {run} makes training data, which needs a folder; use `opposition rerun {run}`");
            return Err(AppError::Invalid(why));
        }
        let resolved = tokio::task::block_in_place(|| opposition_spec::resolve_rerun(run.0, &earlier))?;
        let new = self.submit(caller, key, &[&resolved.run.to_json()], false).await?;
        Ok((new[0], resolved.warnings))
    }
}
