//! Takes in a new run.

use opposition_model::{Kind, Run};
use sha2::{Digest, Sha256};

use super::ancestry::earlier_run;
use super::{App, AppError, Result};
use crate::access::{Caller, Role};
use crate::scheduler::RunId;
use crate::store::{Family, NewRun};

const MAX_FAMILY: usize = 256;

impl App {
    /// Takes one run, the stages of a test or the matches of a gauntlet, each as JSON. Returns those that are queued now.
    ///
    /// The same `key` always gives one caller the same runs, so a submission can be retried.
    pub(crate) async fn submit(
        &self,
        caller: &Caller,
        key: u64,
        texts: &[&str],
        are_stages: bool,
    ) -> Result<Vec<RunId>> {
        caller.require(Role::Author)?;
        let mut runs = texts.iter().map(|text| Ok(Run::from_json(text)?)).collect::<Result<Vec<_>>>()?;
        if are_stages {
            self.add_family(caller, key, runs, Family::NewTest).await
        } else if runs.len() == 1 {
            Ok(vec![self.add_single(caller, key, runs.remove(0)).await?])
        } else {
            self.add_family(caller, key, runs, Family::NewGauntlet).await
        }
    }

    /// Takes a spec as a user has typed it into a page, and also returns the warnings about it.
    pub(crate) async fn submit_typed(&self, caller: &Caller, key: u64, spec: &str) -> Result<(RunId, Vec<String>)> {
        caller.require(Role::Author)?;
        let resolved = tokio::task::block_in_place(|| opposition_spec::resolve_pasted(spec))?;
        Ok((self.add_single(caller, key, resolved.run).await?, resolved.warnings))
    }

    async fn add_single(&self, caller: &Caller, key: u64, run: Run) -> Result<RunId> {
        self.require_uploads(std::slice::from_ref(&run)).await?;
        let _turn = self.submission_turn.lock().await;
        // A retry would find its own openings taken.
        if let Some(id) = self.store.submitted_with(stored_key(caller, key, 0)).await? {
            return Ok(id);
        }
        let run = self.with_own_seed(run).await?;
        let run = self.with_memory(run).await?;
        let (run, first_plan) = match earlier_run(&run) {
            Some(earlier) => self.continue_from(earlier, &run).await.map(|(run, plan)| (run, Some(plan)))?,
            None => (run, None),
        };
        let run = self.keep_fresh_openings_fresh(run).await?;
        self.add_run(&NewRun { first_plan: first_plan.as_ref(), ..new_run(caller, key, &run) }).await
    }

    pub(super) async fn add_family(
        &self,
        caller: &Caller,
        key: u64,
        matches: Vec<Run>,
        family: Family,
    ) -> Result<Vec<RunId>> {
        let are_matches = matches.iter().all(|run| matches!(run.kind, Kind::Match(_)));
        if !(are_matches && (1..=MAX_FAMILY).contains(&matches.len())) {
            return Err(AppError::Invalid(format!("a test or a gauntlet is made of 1 to {MAX_FAMILY} matches")));
        }
        self.require_uploads(&matches).await?;
        let _turn = self.submission_turn.lock().await;
        // A retry would find its own openings taken.
        let is_retry = self.store.submitted_with(stored_key(caller, key, 0)).await?.is_some();
        let mut allotted = Vec::new();
        for run in matches {
            allotted.push(if is_retry { run } else { self.keep_fresh_openings_fresh(run).await? });
        }
        let (first, rest) = allotted.split_first().expect("there is at least one");
        // A test's later stages wait for their turn, and a gauntlet's matches are played side by side.
        let (later_stages, beside) = if family == Family::NewTest { (rest, &[][..]) } else { (&[][..], rest) };
        let first = self.add_run(&NewRun { later_stages, family, ..new_run(caller, key, first) }).await?;
        let mut ids = vec![first];
        for (run, place) in beside.iter().zip(1..) {
            let new =
                NewRun { key: stored_key(caller, key, place), family: Family::Of(first), ..new_run(caller, key, run) };
            ids.push(self.add_run(&new).await?);
        }
        Ok(ids)
    }

    async fn add_run(&self, new: &NewRun<'_>) -> Result<RunId> {
        let id = self.store.add_run(new).await?;
        tracing::info!(run = id.0, name = new.run.name, "submitted");
        self.leader.nudge().await;
        Ok(id)
    }
}

/// The key of the run at this `place` in a submission. Callers choose their keys, so two of them may choose the same.
fn stored_key(caller: &Caller, key: u64, place: u64) -> u64 {
    let hash = Sha256::digest(format!("{key} {place} {}", caller.name));
    u64::from_le_bytes(*hash.first_chunk().expect("a hash has 32 bytes"))
}

fn new_run<'a>(caller: &'a Caller, key: u64, run: &'a Run) -> NewRun<'a> {
    let (key, owner) = (stored_key(caller, key, 0), caller.user.as_deref());
    NewRun { key, run, first_plan: None, later_stages: &[], family: Family::None, owner, submitted_by: &caller.name }
}
