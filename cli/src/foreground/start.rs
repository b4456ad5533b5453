//! Submits or resumes a run, and sees it through.

use anyhow::Result;
use opposition_proto::steer_request::Action;
use opposition_spec::Resolved;
use opposition_spec::status::Report;

use super::{OnProgress, OnSignal};
use crate::globals::Globals;
use crate::listen::announce;
use crate::output::remark;
use crate::session::Session;
use crate::signals::Signals;
use crate::worker::WorkerOptions;

pub enum Start {
    New(Box<Resolved>),
    /// `games` is a larger budget.
    Resume {
        run: u64,
        games: Option<u64>,
    },
}

/// Returns when the run has ended, or a signal has paused it.
pub async fn run(
    session: &mut Session,
    globals: &Globals,
    start: Start,
    worker: &WorkerOptions,
    on_progress: impl OnProgress,
) -> Result<Report> {
    let signals = Signals::listen()?;
    let run = match start {
        Start::New(resolved) => session.submit(&resolved).await?,
        Start::Resume { run, games } => session.steer(run, Action::Resume, games).await.map(|()| run)?,
    };
    attend(session, globals, run, worker, &signals, OnSignal::Pause, on_progress).await
}

/// Introduces a run that is queued, and stays with it until it ends or a signal comes.
pub(super) async fn attend(
    session: &mut Session,
    globals: &Globals,
    run: u64,
    worker: &WorkerOptions,
    signals: &Signals,
    on_signal: OnSignal,
    on_progress: impl OnProgress,
) -> Result<Report> {
    let definition = session.definition(run).await?;
    remark(format!("run {run}: {}", definition.name()));
    for line in definition.introduce() {
        remark(line);
    }
    if let Some(coordinator) = session.own_coordinator() {
        announce(coordinator);
    }
    let local_worker = super::LocalWorker::new(globals, worker, run, &definition)?;
    let report = super::play(session, run, local_worker, signals, on_signal, on_progress).await?;
    if let Some(coordinator) = session.own_coordinator() {
        signals.first.run_until_cancelled(coordinator.let_pages_catch_up()).await;
    }
    Ok(report)
}
