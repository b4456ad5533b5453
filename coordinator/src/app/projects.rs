//! Registers projects, and tests their branches. Only an admin decides which repositories the coordinator reads.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use opposition_model::Run;
use opposition_spec::SpecError;
use opposition_spec::project::{ProjectList, RegisteredProject};

use super::{App, Result};
use crate::access::{Caller, Role};
use crate::scheduler::RunId;
use crate::store::Family;

/// A lock for each project, by its name, so that a host that hangs holds up only its own.
#[derive(Default)]
pub(super) struct GitTurns(Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>);

impl GitTurns {
    fn of(&self, project: &str) -> Arc<tokio::sync::Mutex<()>> {
        self.0.lock().expect("no task panics while it holds the turns").entry(project.to_owned()).or_default().clone()
    }
}

impl App {
    pub(crate) async fn add_project(&self, caller: &Caller, project: &str) -> Result<()> {
        caller.require(Role::Admin)?;
        let project = RegisteredProject::from_json(project)?;
        let stages = &project.stages();
        self.require_uploads(stages).await?;
        let files: Vec<String> = stages.iter().flat_map(Run::artefacts).map(|file| file.sha256.clone()).collect();
        Ok(self.store.put_project(&project, &files, &caller.name).await?)
    }

    pub(crate) async fn remove_project(&self, caller: &Caller, name: &str) -> Result<()> {
        caller.require(Role::Admin)?;
        Ok(self.store.remove_project(name, &caller.name).await?)
    }

    pub(crate) async fn projects(&self, caller: &Caller) -> Result<ProjectList> {
        let projects = self.reader(caller)?.projects().await?;
        Ok(ProjectList { projects: projects.iter().map(RegisteredProject::info).collect() })
    }

    pub(crate) async fn branches(&self, caller: &Caller, project: &str) -> Result<Vec<String>> {
        self.ask_repository(caller, project, RegisteredProject::branches).await
    }

    /// Returns the run of the first stage, and warnings. With no `stages`, the project's usual ones are played.
    pub(crate) async fn test_branch(
        &self,
        caller: &Caller,
        key: u64,
        project: &str,
        branch: String,
        stages: Vec<String>,
        alone: bool,
    ) -> Result<(RunId, Vec<String>)> {
        let (mut stages, warnings) =
            self.ask_repository(caller, project, move |project| project.test(&branch, &stages)).await?;
        for stage in stages.iter_mut().filter(|_| alone) {
            stage.pooling = None;
        }
        Ok((self.add_family(caller, key, stages, Family::NewTest).await?[0], warnings))
    }

    /// Git runs for one request of a project at a time, away from the threads that schedule.
    async fn ask_repository<T: Send + 'static>(
        &self,
        caller: &Caller,
        project: &str,
        ask: impl FnOnce(&RegisteredProject) -> std::result::Result<T, SpecError> + Send + 'static,
    ) -> Result<T> {
        caller.require(Role::Author)?;
        let project = self.store.project(project).await?;
        let turn = self.git_turns.of(&project.name).lock_owned().await;
        let asked = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            ask(&project)
        });
        Ok(asked.await.expect("asking git does not panic")?)
    }
}
