//! Makes a draft ready to submit: builds and preflight, on this machine.

use anyhow::Result;
use opposition_spec::project::{self, Audience, Project};
use opposition_spec::{Draft, Machine, Resolved};

use crate::failure::bad_input;
use crate::globals::{Globals, threads_or_all};
use crate::output::{remark, warn};
use crate::render;
use crate::worker::WorkerOptions;

/// Who will build the engines of a command that stays to play them.
pub(crate) fn audience(globals: &Globals) -> Result<Audience> {
    let has_fleet = globals.remote()?.is_some() || globals.server().is_some();
    Ok(if has_fleet { Audience::Fleet } else { Audience::ThisMachine })
}

/// Checks a draft on this machine, and tells the user what that showed.
pub(crate) fn resolve(globals: &Globals, draft: Draft, worker: &WorkerOptions) -> Result<Resolved> {
    if let Some(log) = &worker.engine_log {
        crate::out_file::must_not_replace(log, draft.input_files())?;
    }
    let threads = threads_or_all(worker.threads);
    let machine = Machine::new(globals.cache_folder()?)
        .playing_on(threads)
        .with_engine_log(worker.open_engine_log()?)
        .announcing_builds(|commit| remark(format!("building {commit:.10}")));
    let resolved = draft.resolve_on(&machine)?;
    warn(&resolved.warnings);
    if let Some(core_seconds) = resolved.core_seconds {
        let at_most = if resolved.run.sprt().is_some() { "at most " } else { "" };
        let repeatable = if resolved.run.deterministic { "deterministic" } else { "not deterministic" };
        remark(format!(
            "preflight passed: games are {repeatable}; estimated time {at_most}{} on {}",
            render::duration(core_seconds / threads as f64),
            render::count(threads as u64, "core")
        ));
    }
    Ok(resolved)
}

/// For a command that cannot do without a project file.
pub(crate) fn current_project() -> Result<Project> {
    Project::find(&std::env::current_dir()?)?.ok_or_else(|| {
        bad_input(format!(
            "there is no {} in this folder or above it; in the engine's repository, run `opposition init --project`",
            project::FILE_NAME
        ))
    })
}
