//! Takes in a new run.

use std::collections::HashSet;

use opposition_proto::{Artefact, Core, MAX_ARTEFACT_BYTES, Shard};
use opposition_spec::definition::{Definition, Kind};
use opposition_spec::status::State;

use super::{App, AppError, Result};
use crate::access::{Caller, Role};
use crate::plan::{BookTexts, Plan};
use crate::scheduler::RunId;
use crate::store::{Family, NewRun};

const MAX_FAMILY: usize = 256;

/// How the matches of a family are played.
#[derive(Clone, Copy)]
pub(crate) enum Succession {
    /// Each is queued when the one before it has passed.
    Stages,
    SideBySide,
}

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
    pub fn begin_upload(&self, caller: &Caller) -> Result<Upload> {
        caller.require(Role::Author)?;
        Ok(Upload(Vec::new()))
    }

    pub async fn finish_upload(&self, upload: Upload) -> Result<Artefact> {
        Ok(self.store.put_artefact(&upload.0).await?)
    }

    /// Takes a resolved spec as JSON. The same `key` always gives the same run, so a submission can be retried.
    pub async fn submit(&self, caller: &Caller, key: u64, spec: &str) -> Result<RunId> {
        caller.require(Role::Author)?;
        self.add_single(caller, key, Definition::from_json(spec)?).await
    }

    /// Returns the runs that are queued now.
    pub async fn submit_family(
        &self,
        caller: &Caller,
        key: u64,
        specs: &[&str],
        succession: Succession,
    ) -> Result<Vec<RunId>> {
        caller.require(Role::Author)?;
        let matches = specs.iter().map(|spec| Definition::from_json(spec)).collect::<std::result::Result<_, _>>()?;
        self.add_family(caller, key, matches, succession).await
    }

    /// Takes a spec as a user has typed it into a page, and also returns the warnings about it.
    pub async fn submit_typed(
        &self,
        caller: &Caller,
        key: u64,
        spec: &str,
        core: &Core,
    ) -> Result<(RunId, Vec<String>)> {
        caller.require(Role::Author)?;
        let resolved = tokio::task::block_in_place(|| opposition_spec::resolve_pasted(spec, core))?;
        Ok((self.add_single(caller, key, Definition::new(resolved.spec)?).await?, resolved.warnings))
    }

    async fn add_single(&self, caller: &Caller, key: u64, definition: Definition) -> Result<RunId> {
        self.require_uploads(std::slice::from_ref(&definition)).await?;
        let (definition, first_plan) = match earlier_run(&definition) {
            Some(earlier) => {
                self.continue_from(earlier, &definition).await.map(|(definition, plan)| (definition, Some(plan)))?
            }
            None => (definition, None),
        };
        let definition = self.keep_fresh_openings_fresh(definition).await?;
        self.add_run(&NewRun { first_plan: first_plan.as_ref(), ..new_run(caller, key, &definition) }).await
    }

    pub(super) async fn add_family(
        &self,
        caller: &Caller,
        key: u64,
        matches: Vec<Definition>,
        succession: Succession,
    ) -> Result<Vec<RunId>> {
        let are_matches = matches.iter().all(|definition| matches!(definition.kind, Kind::Match(_)));
        let Some((first, rest)) = matches.split_first().filter(|_| are_matches && matches.len() <= MAX_FAMILY) else {
            return Err(AppError::Invalid(format!("a test or a gauntlet is made of 1 to {MAX_FAMILY} matches")));
        };
        self.require_uploads(&matches).await?;
        let (later_stages, beside) = match succession {
            Succession::Stages => (rest, &[][..]),
            Succession::SideBySide => (&[][..], rest),
        };
        let family = self.add_run(&NewRun { later_stages, family: Family::New, ..new_run(caller, key, first) }).await?;
        let mut runs = vec![family];
        for (definition, offset) in beside.iter().zip(1..) {
            let run = NewRun { family: Family::Of(family), ..new_run(caller, key.wrapping_add(offset), definition) };
            runs.push(self.add_run(&run).await?);
        }
        Ok(runs)
    }

    async fn add_run(&self, new: &NewRun<'_>) -> Result<RunId> {
        let run = self.store.add_run(new).await?;
        tracing::info!(run = run.0, name = new.definition.name(), "submitted");
        self.leader.nudge().await;
        Ok(run)
    }

    pub(super) async fn require_uploads(&self, definitions: &[Definition]) -> Result<()> {
        for artefact in definitions.iter().flat_map(Definition::artefacts) {
            if !self.store.has_artefact(artefact).await? {
                return Err(AppError::Invalid(format!("file {} has not been uploaded", artefact.sha256)));
            }
        }
        Ok(())
    }

    /// Queues the next stage of each test whose latest has passed.
    pub async fn follow_up_stages(&self) -> Result<()> {
        for run in self.store.stages_to_follow_up().await? {
            let has_passed = self.store.summary(run).await?.has_passed();
            self.store.follow_up(run, has_passed).await?;
            self.leader.nudge().await;
        }
        Ok(())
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
        let definition = definition.continuing(earlier_definition.seed(), values)?;
        let earlier_plan = self.store.latest_plan(earlier).await?.ok_or_else(|| refuse("it has no history"))?;
        let plan = Plan::continuing(&definition, &earlier_plan, &earlier_definition).map_err(|why| refuse(&why))?;
        Ok((definition, plan))
    }

    /// Keeps the fresh games off every opening that a tune in the run's ancestry has played, and a rerun's
    /// off those of the runs that it repeats.
    async fn keep_fresh_openings_fresh(&self, definition: Definition) -> Result<Definition> {
        // Generated openings for tuning and for fresh games never coincide, whatever the seed.
        if definition.book().is_none() || earlier_run(&definition).or(definition.rerun_of().map(RunId)).is_none() {
            return Ok(definition);
        }
        let mut tuned_on = Vec::new();
        let mut ancestor = earlier_run(&definition);
        while let Some(run) = ancestor {
            tuned_on.extend(self.store.tuning_openings(run).await?);
            ancestor = earlier_run(&*self.store.definition(run).await?).filter(|earlier| *earlier < run);
        }
        if let Some(repeated) = definition.rerun_of().map(RunId) {
            tuned_on.extend(self.store.played_openings(repeated).await?);
        }
        // A rerun has taken over the list of the run that it repeats.
        let BookTexts { book, tuned_on_before } = self.store.book_texts(&definition).await?;
        tuned_on.extend(tuned_on_before.lines().map(str::to_owned));
        let (definition, list) =
            definition.avoiding(&book, &tuned_on.iter().map(String::as_str).collect::<HashSet<_>>())?;
        self.store.put_artefact(list.as_bytes()).await?;
        Ok(definition)
    }

    /// Lists a file that now holds the next games of a self-play run, whose moves the database then drops.
    pub async fn add_shard(&self, caller: &Caller, shard: &Shard) -> Result<()> {
        self.require_control(caller, RunId(shard.run)).await?;
        let Kind::SelfPlay = self.store.definition(RunId(shard.run)).await?.kind else {
            return Err(AppError::Invalid(format!("run {} cannot take this shard: it is no self-play", shard.run)));
        };
        Ok(self.store.add_shard(shard).await?)
    }
}

fn earlier_run(definition: &Definition) -> Option<RunId> {
    definition.tune()?.from.map(RunId)
}

fn new_run<'a>(caller: &'a Caller, key: u64, definition: &'a Definition) -> NewRun<'a> {
    let owner = caller.user.as_deref();
    NewRun {
        key,
        definition,
        first_plan: None,
        later_stages: &[],
        family: Family::None,
        owner,
        submitted_by: &caller.name,
    }
}
