//! Submits or resumes a run, and plays it on this machine unless the session is remote.

use anyhow::Result;
use opposition_model::status::Status;
use opposition_proto::steer_request::Action;
use opposition_spec::Resolved;

use super::follow::{OnProgress, follow};
use super::local_worker::LocalWorker;
use crate::globals::Globals;
use crate::listen::announce;
use crate::output::remark;
use crate::session::Session;
use crate::signals::Signals;
use crate::worker_options::WorkerOptions;

pub(crate) enum Start {
    New(Box<Resolved>),
    /// `games` is a larger budget.
    Resume {
        run: u64,
        games: Option<u64>,
    },
}

/// What becomes of a run when its command is interrupted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnSignal {
    Pause,
    Detach,
}

/// Returns when the run has ended, or a signal has paused it.
pub(crate) async fn run(
    session: &mut Session,
    globals: &Globals,
    start: Start,
    worker: &WorkerOptions,
    on_progress: impl OnProgress,
) -> Result<Status> {
    let signals = Signals::listen()?;
    let run = match start {
        Start::New(resolved) => session.submit(&resolved).await?,
        Start::Resume { run, games } => session.steer(run, Action::Resume, games).await.map(|()| run)?,
    };
    play(session, globals, run, worker, &signals, OnSignal::Pause, on_progress).await
}

/// Introduces a run that is queued, and stays with it until it ends or a signal comes.
pub(super) async fn play(
    session: &mut Session,
    globals: &Globals,
    run: u64,
    worker: &WorkerOptions,
    signals: &Signals,
    on_signal: OnSignal,
    on_progress: impl OnProgress,
) -> Result<Status> {
    introduce(session, run).await?;
    let mut worker = LocalWorker::for_run(globals, worker, run)?;
    let followed = signals.first.run_until_cancelled(follow(session, run, Some(&mut worker), on_progress)).await;

    session.set_patient(false);
    if followed.is_none() {
        worker.drain(session, &signals.second).await;
    }
    worker.end().await;
    let is_left_alone = on_signal == OnSignal::Detach || matches!(followed, Some(Ok(())));
    let paused = if is_left_alone { Ok(()) } else { pause_if_active(session, run).await };
    followed.transpose()?;
    paused?;

    let status = session.status(run).await?;
    if let Some(coordinator) = session.own_coordinator() {
        signals.first.run_until_cancelled(coordinator.let_pages_catch_up()).await;
    }
    Ok(status)
}

async fn introduce(session: &mut Session, number: u64) -> Result<()> {
    let run = session.run(number).await?;
    remark(format!("run {number}: {}", run.name));
    run.introduce().into_iter().for_each(remark);
    if let Some(coordinator) = session.own_coordinator() {
        announce(coordinator);
    }
    Ok(())
}

async fn pause_if_active(session: &mut Session, run: u64) -> Result<()> {
    if session.summary(run).await?.state.is_active() {
        session.steer(run, Action::Pause, None).await?;
    }
    Ok(())
}
