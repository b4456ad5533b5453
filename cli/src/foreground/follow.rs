//! Polls a run and shows its progress, until it ends or pauses.

use std::time::Duration;

use anyhow::{Result, bail};
use opposition_model::status::Status;

use super::bar::Bar;
use super::ending::resume_option;
use super::local_worker::LocalWorker;
use crate::session::Session;

pub(super) const POLL: Duration = Duration::from_millis(500);
/// Polls come faster at first and near the end, so that a short run is not kept waiting.
const QUICK_POLL: Duration = Duration::from_millis(25);

/// Work to do whenever there is news of a run. It may be broken off at any point.
pub(crate) trait OnProgress: AsyncFnMut(&mut Session, &Status) -> Result<()> {}

impl<F: AsyncFnMut(&mut Session, &Status) -> Result<()>> OnProgress for F {}

pub(crate) async fn ignore_progress(_: &mut Session, _: &Status) -> Result<()> {
    Ok(())
}

pub(crate) async fn wait(session: &mut Session, run: u64) -> Result<()> {
    follow(session, run, None, ignore_progress).await
}

pub(super) async fn follow(
    session: &mut Session,
    run: u64,
    mut worker: Option<&mut LocalWorker>,
    mut on_progress: impl OnProgress,
) -> Result<()> {
    let (mut bar, mut pace) = (Bar::new(), Pace::new());
    loop {
        let status = session.summary(run).await?;
        session.set_patient(true);
        on_progress(session, &status).await?;
        if !status.state.is_active() {
            return Ok(());
        }
        require_coordinator(session, [run])?;
        if let Some(worker) = &mut worker {
            worker.serve(session).await?;
            if let Some(why) = worker.cannot_serve(&status) {
                bail!("{why}");
            }
        }
        if bar.wants_progress_match(&status) {
            let detail = session.status(run).await?.detail;
            bar.set_progress_match(detail.and_then(|detail| detail.progress_match));
        }
        bar.show(&status);
        pace.wait(std::slice::from_ref(&status)).await;
    }
}

pub(super) fn require_coordinator(session: &mut Session, runs: impl IntoIterator<Item = u64>) -> Result<()> {
    if session.own_coordinator().is_some_and(|coordinator| coordinator.has_failed()) {
        bail!("the coordinator has stopped unexpectedly; nothing is lost, and `{}` carries on", resume_option(runs));
    }
    Ok(())
}

/// The time between two polls.
pub(super) struct Pace(Duration);

impl Pace {
    pub(super) fn new() -> Self {
        Self(QUICK_POLL)
    }

    pub(super) async fn wait(&mut self, active: &[Status]) {
        let is_near_the_end = active.iter().all(|status| status.eta.is_some_and(|eta| eta < 1.0));
        self.0 = if is_near_the_end { 2 * QUICK_POLL } else { POLL.min(self.0 * 3 / 2) };
        tokio::time::sleep(self.0).await;
    }
}
