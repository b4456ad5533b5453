//! `submit`, `status`, `logs`, and the commands that steer a run.

use anyhow::Result;
use clap::Args;
use opposition_proto::FindRunsRequest;
use opposition_proto::steer_request::Action;
use opposition_spec::Resolved;
use opposition_spec::project::Audience;
use opposition_spec::status::SummaryList;
use serde_json::json;

use crate::globals::Globals;
use crate::output::{emit, remark};
use crate::resolve::resolve;
use crate::run_options::TuneOptions;
use crate::session::{Purpose, Session, Succession};
use crate::worker::WorkerOptions;
use crate::{foreground, render};

#[derive(Args)]
pub struct StatusArgs {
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

pub async fn submit(globals: &Globals, options: TuneOptions) -> Result<()> {
    let resolved = resolve(globals, options.into_draft(Audience::Fleet)?, &WorkerOptions::default())?;
    queue(globals, &resolved).await
}

/// Submits a run, and leaves it to a fleet.
pub async fn queue(globals: &Globals, resolved: &Resolved) -> Result<()> {
    let submit = async |session: &mut Session| {
        let run = session.submit(resolved).await?;
        // The coordinator may have drawn another seed.
        session.definition(run).await?.introduce().into_iter().for_each(remark);
        Ok(run)
    };
    let run = Session::with(globals, Purpose::Ask, submit).await?;
    emit(globals, &json!({ "run": run }), |_| format!("queued run {run}\n"))
}

/// The same for a test or a gauntlet.
pub async fn queue_family(globals: &Globals, matches: &[Resolved], succession: Succession) -> Result<()> {
    for resolved in matches {
        remark(format!("{}: seed {}", resolved.spec.name, resolved.spec.seed));
    }
    let submit = async |session: &mut Session| session.submit_family(matches, succession).await;
    let runs = Session::with(globals, Purpose::Ask, submit).await?;
    let command = if succession == Succession::Stages { "test" } else { "match" };
    remark(format!("to follow it: opposition {command} --resume {}{}", runs[0], foreground::same_place(globals)));
    let lines = runs.iter().map(|run| format!("queued run {run}\n")).collect();
    emit(globals, &json!({ "run": runs[0], "runs": runs }), |_| lines)
}

pub async fn status(globals: &Globals, args: StatusArgs) -> Result<()> {
    let StatusArgs { run, wait, user, search, verdict, since } = args;
    let Some(run) = run else {
        let mut wanted = FindRunsRequest::default();
        (wanted.user, wanted.search, wanted.verdict, wanted.since) = (user, search, verdict, since);
        let is_search = wanted != FindRunsRequest::default();
        let list = async |session: &mut Session| loop {
            let list = session.runs(&wanted).await?;
            match list.runs.iter().rfind(|run| wait && run.progress.state.is_active()) {
                Some(active) => foreground::wait(session, active.progress.run).await?,
                None => return Ok(list),
            }
        };
        let for_people = |list: &SummaryList| match list.runs.is_empty() {
            true if is_search => "no run fits\n".to_owned(),
            true => "no runs yet; start one with `opposition test` or `opposition tune`\n".to_owned(),
            false => render::runs(list),
        };
        return emit(globals, &Session::with(globals, Purpose::Ask, list).await?, for_people);
    };
    let read = async |session: &mut Session| {
        if wait {
            foreground::wait(session, run).await?;
        }
        session.report(run).await
    };
    let report = Session::with(globals, Purpose::Ask, read).await?;
    emit(globals, &report, render::report)?;
    if wait { foreground::require_end(globals, &report.status.progress) } else { Ok(()) }
}

pub async fn logs(globals: &Globals, run: u64) -> Result<()> {
    emit(globals, &Session::with(globals, Purpose::Ask, async |session| session.logs(run).await).await?, render::logs)
}

pub async fn steer(globals: &Globals, run: u64, action: Action, games: Option<u64>) -> Result<()> {
    let steer = async |session: &mut Session| {
        session.steer(run, action, games).await?;
        session.summary(run).await
    };
    let summary = Session::with(globals, Purpose::Ask, steer).await?;
    emit(globals, &summary, |summary| format!("run {run} is {}\n", summary.progress.state))
}

pub async fn finish(globals: &Globals, run: u64) -> Result<()> {
    let finish = async |session: &mut Session| {
        session.finish(run).await?;
        session.summary(run).await
    };
    let summary = Session::with(globals, Purpose::Ask, finish).await?;
    emit(globals, &summary, |_| {
        let place = foreground::same_place(globals);
        format!(
            "run {run} tunes no further, and is verified next\nto see that: opposition tune --resume {run}{place}\n"
        )
    })
}
