//! `submit`, and `--detach` of other commands: leaves runs to a fleet, or to `opposition worker` on this machine.

use anyhow::Result;
use opposition_spec::Resolved;
use opposition_spec::project::Audience;
use serde_json::json;

use crate::foreground;
use crate::globals::Globals;
use crate::output::{emit, remark};
use crate::resolve::{audience, resolve};
use crate::run_options::TuneOptions;
use crate::session::{Session, Succession, folder_serves_fleet};
use crate::worker_options::WorkerOptions;

pub(crate) async fn submit(globals: &Globals, options: TuneOptions) -> Result<()> {
    let resolved = resolve(globals, options.into_draft(audience_when_queued(globals)?)?, &WorkerOptions::default())?;
    queue(globals, &resolved).await
}

/// Who will build the engines of a run that is only queued: a fleet if there is one, or else `opposition worker` here.
pub(crate) fn audience_when_queued(globals: &Globals) -> Result<Audience> {
    let has_fleet = audience(globals)? == Audience::Fleet || folder_serves_fleet(globals)?;
    Ok(if has_fleet { Audience::Fleet } else { Audience::ThisMachine })
}

/// Submits a run, and leaves it to a fleet.
pub(crate) async fn queue(globals: &Globals, resolved: &Resolved) -> Result<()> {
    let submit = async |session: &mut Session| {
        let run = session.submit(resolved).await?;
        // The coordinator may have drawn another seed.
        session.run(run).await?.introduce().into_iter().for_each(remark);
        Ok(run)
    };
    let run = Session::ask(globals, submit).await?;
    if resolved.run.parts().is_some() {
        tell_how_to_go_on(globals, "test", &[run])?;
    }
    emit(globals, &json!({ "run": run }), |_| format!("queued run {run}\n"))
}

/// The same for a test or a gauntlet.
pub(crate) async fn queue_family(globals: &Globals, matches: &[Resolved], succession: Succession) -> Result<()> {
    for resolved in matches {
        remark(format!("{}: seed {}", resolved.run.name, resolved.run.seed));
    }
    let submit = async |session: &mut Session| session.submit_family(matches, succession).await;
    let runs = Session::ask(globals, submit).await?;
    let command = if succession == Succession::Stages { "test" } else { "match" };
    tell_how_to_go_on(globals, command, &runs[..1])?;
    let lines = runs.iter().map(|run| format!("queued run {run}\n")).collect();
    emit(globals, &json!({ "run": runs[0], "runs": runs }), |_| lines)
}

/// `command` is the one that follows these `runs`, which have just been queued.
pub(super) fn tell_how_to_go_on(globals: &Globals, command: &str, runs: &[u64]) -> Result<()> {
    let place = foreground::same_place(globals);
    if audience_when_queued(globals)? == Audience::ThisMachine {
        remark(format!("to play the whole queue: opposition worker{place}"));
    }
    let them = if runs.len() == 1 { "it" } else { "them" };
    remark(format!(
        "to follow {them}: opposition {command} {}{place}",
        foreground::resume_option(runs.iter().copied())
    ));
    Ok(())
}
