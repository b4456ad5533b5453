//! Takes in a new run.

use std::collections::HashSet;

use opposition_proto::{Artefact, Core, MAX_ARTEFACT_BYTES, Shard};
use opposition_spec::definition::{Definition, Kind};
use opposition_spec::status::State;

use super::{App, AppError, Result};
use crate::access::{Caller, Role};
use crate::plan::Plan;
use crate::scheduler::RunId;

/// A file on its way in. It can be begun only by a caller who may send it.
pub(crate) struct Upload(Vec<u8>);

impl Upload {
    pub fn add(&mut self, chunk: &[u8]) -> Result<()> {
        self.0.extend(chunk);
        if self.0.len() as u64 > MAX_ARTEFACT_BYTES {
            return Err(AppError::Invalid(format!("a file can be at most {} MiB", MAX_ARTEFACT_BYTES >> 20)));
        }
        Ok(())
    }
}

impl App {
    pub fn begin_upload(&self, caller: Caller) -> Result<Upload> {
        caller.require(Role::Admin)?;
        Ok(Upload(Vec::new()))
    }

    pub async fn finish_upload(&self, upload: Upload) -> Result<Artefact> {
        Ok(self.store.put_artefact(&upload.0).await?)
    }

    /// Takes a resolved spec as JSON. The same `key` always gives the same run, so a submission can be retried.
    pub async fn submit(&self, caller: Caller, key: u64, spec: &str) -> Result<RunId> {
        caller.require(Role::Admin)?;
        self.add_run(key, Definition::from_json(spec)?).await
    }

    /// Takes a spec as a user has typed it into a page, and also returns the warnings about it.
    pub async fn submit_typed(
        &self,
        caller: Caller,
        key: u64,
        spec: &str,
        core: &Core,
    ) -> Result<(RunId, Vec<String>)> {
        caller.require(Role::Admin)?;
        let resolved = tokio::task::block_in_place(|| opposition_spec::resolve_pasted(spec, core))?;
        Ok((self.add_run(key, Definition::new(resolved.spec)?).await?, resolved.warnings))
    }

    async fn add_run(&self, key: u64, definition: Definition) -> Result<RunId> {
        for artefact in definition.artefacts() {
            if !self.store.has_artefact(artefact).await? {
                return Err(AppError::Invalid(format!("file {} has not been uploaded", artefact.sha256)));
            }
        }
        let run = match earlier_run(&definition) {
            Some(earlier) => {
                let (definition, first_plan) = self.continue_from(earlier, &definition).await?;
                self.store.add_run(key, &definition, Some(&first_plan)).await?
            }
            None => self.store.add_run(key, &definition, None).await?,
        };
        tracing::info!(run = run.0, name = definition.name(), "submitted");
        self.leader.nudge().await;
        Ok(run)
    }

    /// The definition of a tune with the values of `earlier` as its start, and its first plan.
    async fn continue_from(&self, earlier: RunId, definition: &Definition) -> Result<(Definition, Plan)> {
        let refuse = |why: &str| AppError::Invalid(format!("a run cannot start from run {earlier}: {why}"));
        let status = self.store.report(earlier).await?.status;
        if status.progress.state != State::Finished {
            return Err(refuse("it has not finished; let it, or start from its exported values"));
        }
        let earlier_definition = self.store.definition(earlier).await?;
        let values = status.parameters.iter().map(|parameter| parameter.value);
        let definition =
            self.keep_fresh_openings_fresh(definition.continuing(earlier_definition.seed(), values)?).await?;
        let earlier_plan = self.store.latest_plan(earlier).await?.ok_or_else(|| refuse("it has no history"))?;
        let plan = Plan::continuing(&definition, &earlier_plan, &earlier_definition).map_err(|why| refuse(&why))?;
        Ok((definition, plan))
    }

    /// Keeps the fresh games off every opening that a tune in the run's ancestry has played.
    async fn keep_fresh_openings_fresh(&self, definition: Definition) -> Result<Definition> {
        // Generated openings for tuning and for fresh games never coincide, whatever the seed.
        if definition.book().is_none() {
            return Ok(definition);
        }
        let mut tuned_on = Vec::new();
        let mut ancestor = earlier_run(&definition);
        while let Some(run) = ancestor {
            tuned_on.extend(self.store.tuning_openings(run).await?);
            ancestor = earlier_run(&*self.store.definition(run).await?).filter(|earlier| *earlier < run);
        }
        let book = self.store.books(&definition).await?.book;
        let (definition, list) =
            definition.avoiding(&book, &tuned_on.iter().map(String::as_str).collect::<HashSet<_>>())?;
        self.store.put_artefact(list.as_bytes()).await?;
        Ok(definition)
    }

    /// Lists a file that now holds the next games of a self-play run, whose moves the database then drops.
    pub async fn add_shard(&self, caller: Caller, shard: &Shard) -> Result<()> {
        caller.require(Role::Admin)?;
        let Kind::SelfPlay = self.store.definition(RunId(shard.run)).await?.kind else {
            return Err(AppError::Invalid(format!("run {} cannot take this shard: it is no self-play", shard.run)));
        };
        Ok(self.store.add_shard(shard).await?)
    }
}

fn earlier_run(definition: &Definition) -> Option<RunId> {
    definition.tune()?.from.map(RunId)
}
