//! Takes in a new run.

use opposition_proto::Core;
use opposition_spec::definition::{Definition, Kind};

use super::ancestry::earlier_run;
use super::{App, AppError, Result};
use crate::access::{Caller, Role};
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

impl App {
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
        let _turn = self.submission_turn.lock().await;
        // A retry would find its own openings taken.
        if let Some(run) = self.store.submitted_with(key).await? {
            return Ok(run);
        }
        let definition = self.with_own_seed(definition).await?;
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
        if !(are_matches && (1..=MAX_FAMILY).contains(&matches.len())) {
            return Err(AppError::Invalid(format!("a test or a gauntlet is made of 1 to {MAX_FAMILY} matches")));
        }
        self.require_uploads(&matches).await?;
        let _turn = self.submission_turn.lock().await;
        // A retry would find its own openings taken.
        let is_retry = self.store.submitted_with(key).await?.is_some();
        let mut allotted = Vec::new();
        for definition in matches {
            allotted.push(if is_retry { definition } else { self.keep_fresh_openings_fresh(definition).await? });
        }
        let (first, rest) = allotted.split_first().expect("there is at least one");
        let (family, later_stages, beside) = match succession {
            Succession::Stages => (Family::NewTest, rest, &[][..]),
            Succession::SideBySide => (Family::NewGauntlet, &[][..], rest),
        };
        let family = self.add_run(&NewRun { later_stages, family, ..new_run(caller, key, first) }).await?;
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
