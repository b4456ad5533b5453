//! Follows a run until it ends, with or without a worker of this process playing it.

mod bar;
mod ending;
mod family;
mod local_worker;
mod start;

use std::time::Duration;

use anyhow::{Result, bail};
use bar::Bar;
pub use ending::{path_option, require_end, require_end_of, require_pass, same_place};
pub use family::{FamilyStart, run_family};
use local_worker::LocalWorker;
use opposition_proto::steer_request::Action;
use opposition_spec::status::{Progress, Report, UNSERVED};
pub use start::{Start, run};

use crate::output::remark;
use crate::session::Session;
use crate::signals::Signals;

const POLL: Duration = Duration::from_millis(500);
/// Polls come faster at first and near the end, so that a short run is not kept waiting.
const QUICK_POLL: Duration = Duration::from_millis(25);
/// Until this process's worker has joined, a run's message speaks of the other workers.
const TIME_TO_JOIN: Duration = Duration::from_secs(3);

/// Work to do whenever there is news of a run. It may be broken off at any point.
pub trait OnProgress: AsyncFnMut(&mut Session, &Progress) -> Result<()> {}

impl<F: AsyncFnMut(&mut Session, &Progress) -> Result<()>> OnProgress for F {}

pub async fn ignore_progress(_: &mut Session, _: &Progress) -> Result<()> {
    Ok(())
}

/// What becomes of a run when its command is interrupted.
#[derive(Clone, Copy, PartialEq)]
enum OnSignal {
    Pause,
    Detach,
}

/// Plays a run on this machine, unless the session is remote.
async fn play(
    session: &mut Session,
    run: u64,
    mut worker: LocalWorker,
    signals: &Signals,
    on_signal: OnSignal,
    on_progress: impl OnProgress,
) -> Result<Report> {
    let followed = signals.first.run_until_cancelled(follow(session, run, Some(&mut worker), on_progress)).await;
    session.set_patient(false);
    if followed.is_none() && !session.is_remote() {
        remark("interrupted: finishing the games under way; a second Ctrl-C gives them up");
        worker.drain(&signals.second).await;
    }
    worker.abort().await;
    let is_left_alone = on_signal == OnSignal::Detach || matches!(followed, Some(Ok(())));
    let paused = if is_left_alone { Ok(()) } else { pause_if_active(session, run).await };
    followed.transpose()?;
    paused?;
    session.report(run).await
}

async fn pause_if_active(session: &mut Session, run: u64) -> Result<()> {
    if session.summary(run).await?.progress.state.is_active() {
        session.steer(run, Action::Pause, None).await?;
    }
    Ok(())
}

pub async fn wait(session: &mut Session, run: u64) -> Result<()> {
    follow(session, run, None, ignore_progress).await
}

async fn follow(
    session: &mut Session,
    run: u64,
    mut worker: Option<&mut LocalWorker>,
    mut on_progress: impl OnProgress,
) -> Result<()> {
    let (mut bar, mut interval) = (Bar::new(), QUICK_POLL);
    loop {
        let summary = session.summary(run).await?;
        let progress = &summary.progress;
        session.set_patient(true);
        on_progress(session, progress).await?;
        if !progress.state.is_active() {
            return Ok(());
        }
        if session.own_coordinator().is_some_and(|coordinator| coordinator.has_failed()) {
            bail!("the coordinator has stopped unexpectedly; nothing is lost, and `--resume {run}` carries on");
        }
        if let Some(worker) = &mut worker {
            worker.serve(session).await?;
            let unserved = progress.message.as_ref().filter(|message| message.starts_with(UNSERVED));
            if let Some(message) = unserved.filter(|_| worker.has_been_up_for(TIME_TO_JOIN)) {
                bail!("{message}");
            }
        }
        if bar.wants_evidence(progress) {
            bar.set_evidence(session.status(run).await?.progress_match);
        }
        bar.show(&summary);
        let is_near_the_end = progress.eta.is_some_and(|eta| eta < 1.0);
        interval = if is_near_the_end { 2 * QUICK_POLL } else { POLL.min(interval * 3 / 2) };
        tokio::time::sleep(interval).await;
    }
}
