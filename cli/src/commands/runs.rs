//! `submit`, `status`, `logs`, and the commands that steer a run.

use anyhow::Result;
use clap::Args;
use opposition_proto::steer_request::Action;
use opposition_spec::definition::Definition;
use serde_json::json;

use crate::globals::Globals;
use crate::output::emit;
use crate::run_options::{TuneOptions, resolve};
use crate::session::{Purpose, Session};
use crate::worker::WorkerOptions;
use crate::{foreground, render};

#[derive(Args)]
pub struct StatusArgs {
    run: Option<u64>,
    /// Return only when the run, or every run, has ended or paused
    #[arg(long)]
    wait: bool,
}

pub async fn submit(globals: &Globals, options: TuneOptions) -> Result<()> {
    let resolved = resolve(globals, options.into_draft()?, &WorkerOptions::default())?;
    for line in Definition::new(resolved.spec.clone())?.describe() {
        eprintln!("{line}");
    }
    let run = Session::with(globals, Purpose::Ask, async |session| session.submit(&resolved).await).await?;
    emit(globals, &json!({ "run": run }), |_| format!("queued run {run}\n"))
}

pub async fn status(globals: &Globals, StatusArgs { run, wait }: StatusArgs) -> Result<()> {
    let Some(run) = run else {
        let list = async |session: &mut Session| loop {
            let list = session.runs().await?;
            match list.runs.iter().rfind(|run| wait && run.progress.state.is_active()) {
                Some(active) => foreground::wait(session, active.progress.run).await?,
                None => return Ok(list),
            }
        };
        return emit(globals, &Session::with(globals, Purpose::Ask, list).await?, render::runs);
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
