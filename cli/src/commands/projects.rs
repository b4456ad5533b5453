//! `project`: registers the engines whose branches can be tested from the pages.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use opposition_proto::{Json, ListProjectsRequest, ProjectRef};
use opposition_spec::Machine;
use opposition_spec::project::{Project, ProjectInfo, ProjectList};
use serde_json::json;

use crate::globals::Globals;
use crate::output::{emit, warn};
use crate::render;
use crate::session::Session;

#[derive(Subcommand)]
pub(crate) enum ProjectCommand {
    /// Register a project file, in place of any of the same name
    Add {
        #[arg(default_value = "opposition.toml")]
        file: PathBuf,
    },
    /// List the projects and their stages
    List,
    /// Forget a project; its runs stay
    Remove { name: String },
}

pub(crate) async fn run(globals: &Globals, command: ProjectCommand) -> Result<()> {
    let work = async |session: &mut Session| match command {
        ProjectCommand::Add { file } => {
            let (project, files, warnings) = Project::read(&file)?.register(&Machine::new(globals.cache_folder()?))?;
            warn(&warnings);
            session.upload(&files).await?;
            session.call(async |client| client.add_project(Json { text: project.to_json() }).await).await?;
            emit(globals, &project.info(), |project| format!("project {} is registered\n", project.name))
        }
        ProjectCommand::List => {
            let projects = session.read(async |client| client.list_projects(ListProjectsRequest {}).await).await?;
            emit(globals, &projects, list)
        }
        ProjectCommand::Remove { name } => {
            session.call(async |client| client.remove_project(ProjectRef { name: name.clone() }).await).await?;
            emit(globals, &json!({ "name": name, "removed": true }), |_| format!("project {name} is removed\n"))
        }
    };
    Session::ask(globals, work).await
}

fn list(list: &ProjectList) -> String {
    let row = |project: &ProjectInfo| {
        let stages: Vec<_> = project.stages.iter().map(|stage| format!("{} at {}", stage.name, stage.limit)).collect();
        vec![project.name.clone(), project.base.clone(), stages.join(", ")]
    };
    render::table(&["project", "base", "stages"], &list.projects.iter().map(row).collect::<Vec<_>>())
}
