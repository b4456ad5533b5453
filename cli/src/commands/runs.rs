//! `submit`, `status`, and the commands that steer a run.

use anyhow::Result;
use clap::Args;
use opposition_proto::steer_request::Action;
use serde_json::json;

use crate::args::Globals;
use crate::output::emit;
use crate::run_options::{TuneOptions, resolve};
use crate::session::{Purpose, Session};
use crate::{foreground, render};

#[derive(Args)]
pub struct StatusArgs {
    run: Option<u64>,
    /// Return only when the run, or every run, has ended or paused
    #[arg(long)]
    wait: bool,
}

pub async fn submit(globals: &Globals, options: TuneOptions) -> Result<()> {
    let resolved = resolve(globals, options.into_draft()?, None)?;
    let run = Session::with(globals, Purpose::Ask, async |session| session.submit(&resolved).await).await?;
    emit(globals, &json!({ "run": run }), |_| format!("queued run {run}\n"))
}

pub async fn status(globals: &Globals, StatusArgs { run, wait }: StatusArgs) -> Result<()> {
    let Some(run) = run else {
        let list = async |session: &mut Session| loop {
            let list = session.runs().await?;
            match list.runs.iter().rfind(|run| wait && run.state.is_active()) {
                Some(active) => foreground::wait(session, active.run).await?,
                None => return Ok(list),
            }
        };
        return emit(globals, &Session::with(globals, Purpose::Ask, list).await?, render::runs);
    };
    let read = async |session: &mut Session| {
        let status = session.status(run).await?;
        if !wait {
            return Ok(status);
        }
        foreground::wait(session, run).await?;
        session.status(run).await
    };
    let status = Session::with(globals, Purpose::Ask, read).await?;
    emit(globals, &status, render::status)?;
    if wait { foreground::require_end(globals, &status) } else { Ok(()) }
}

pub async fn steer(globals: &Globals, run: u64, action: Action, games: Option<u64>) -> Result<()> {
    let steer = async |session: &mut Session| {
        session.steer(run, action, games).await?;
        session.progress(run).await
    };
    let progress = Session::with(globals, Purpose::Ask, steer).await?;
    emit(globals, &progress, |progress| format!("run {run} is {}\n", progress.state))
}
