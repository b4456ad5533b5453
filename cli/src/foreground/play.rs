//! Submits or resumes a run, and plays it on this machine unless the session is remote.

use anyhow::Result;
use opposition_model::Run;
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
    introduce(session, run).await?;
    let worker = LocalWorker::serving(globals, worker, vec![run])?;
    let follow =
        async |session: &mut Session, worker: &mut LocalWorker| follow(session, run, Some(worker), on_progress).await;
    let followed = play_during(session, worker, &signals, follow).await;

    let paused = if matches!(followed, Some(Ok(()))) { Ok(()) } else { pause_if_active(session, run).await };
    followed.transpose()?;
    paused?;

    let status = session.status(run).await?;
    let_pages_catch_up(session, &signals).await;
    Ok(status)
}

/// Keeps the worker for as long as `follow` takes. `None` if a signal has broken that off.
pub(super) async fn play_during(
    session: &mut Session,
    mut worker: LocalWorker,
    signals: &Signals,
    follow: impl AsyncFnOnce(&mut Session, &mut LocalWorker) -> Result<()>,
) -> Option<Result<()>> {
    let followed = signals.first.run_until_cancelled(follow(session, &mut worker)).await;
    session.set_patient(false);
    if followed.is_none() {
        worker.drain(session, &signals.second).await;
    }
    worker.end().await;
    followed
}

pub(super) async fn let_pages_catch_up(session: &mut Session, signals: &Signals) {
    if let Some(coordinator) = session.own_coordinator() {
        signals.first.run_until_cancelled(coordinator.let_pages_catch_up()).await;
    }
}

async fn introduce(session: &mut Session, number: u64) -> Result<()> {
    remark(introduction(number, &session.run(number).await?));
    announce_pages(session);
    Ok(())
}

pub(super) fn introduction(number: u64, run: &Run) -> String {
    format!("run {number}: {}\n{}", run.name, run.introduce().join("\n"))
}

pub(super) fn announce_pages(session: &mut Session) {
    if let Some(coordinator) = session.own_coordinator() {
        announce(coordinator);
    }
}

async fn pause_if_active(session: &mut Session, run: u64) -> Result<()> {
    if session.summary(run).await?.state.is_active() {
        session.steer(run, Action::Pause, None).await?;
    }
    Ok(())
}
