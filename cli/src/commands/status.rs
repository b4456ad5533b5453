//! `status` and `logs`.

use anyhow::Result;
use clap::Args;
use opposition_proto::FindRunsRequest;

use crate::globals::Globals;
use crate::output::{emit, emit_status};
use crate::session::Session;
use crate::{foreground, render};

#[derive(Args)]
pub(crate) struct StatusArgs {
    run: Option<u64>,
    /// Return only when the run, or every run, has ended or paused
    #[arg(long)]
    wait: bool,
    /// List only this user's runs
    #[arg(long, value_name = "NAME", conflicts_with = "run")]
    user: Option<String>,
    /// List only runs with this text in a name, note, owner, commit or subject
    #[arg(long, value_name = "TEXT", conflicts_with = "run")]
    search: Option<String>,
    /// List only runs whose SPRT stands at H1, H0 or undecided
    #[arg(long, conflicts_with = "run")]
    verdict: Option<String>,
    /// List only runs submitted since then, in UTC, such as 2026-01-31
    #[arg(long, value_name = "DATE", conflicts_with = "run")]
    since: Option<String>,
}

pub(crate) async fn status(globals: &Globals, args: StatusArgs) -> Result<()> {
    let StatusArgs { run, wait, user, search, verdict, since } = args;
    match run {
        Some(run) => show_one(globals, run, wait).await,
        None => list(globals, &FindRunsRequest { user, search, verdict, since, ..Default::default() }, wait).await,
    }
}

async fn show_one(globals: &Globals, run: u64, wait: bool) -> Result<()> {
    let read = async |session: &mut Session| {
        if wait {
            foreground::wait(session, run).await?;
        }
        session.status(run).await
    };
    let status = Session::ask(globals, read).await?;
    emit_status(globals, &status)?;
    if wait { foreground::require_end(globals, &status) } else { Ok(()) }
}

async fn list(globals: &Globals, wanted: &FindRunsRequest, wait: bool) -> Result<()> {
    let read = async |session: &mut Session| loop {
        let list = session.runs(wanted).await?;
        match list.runs.iter().rfind(|status| wait && status.state.is_active()) {
            Some(active) => foreground::wait(session, active.run).await?,
            None => return Ok(list),
        }
    };
    let list = Session::ask(globals, read).await?;
    let is_search = *wanted != FindRunsRequest::default();
    emit(globals, &list.to_json(), |_| match list.runs.is_empty() {
        true if is_search => "no run fits\n".to_owned(),
        true => "no runs yet; start one with `opposition test` or `opposition tune`\n".to_owned(),
        false => render::runs(&list),
    })
}

pub(crate) async fn logs(globals: &Globals, run: u64) -> Result<()> {
    let logs = Session::ask(globals, async |session| session.logs(run).await).await?;
    emit(globals, &logs, render::logs)
}
