//! Follows a run until it ends, with or without a worker of this process playing it.

mod bar;
mod local_worker;

use std::time::Duration;

use anyhow::{Result, bail};
use bar::Bar;
use local_worker::LocalWorker;
use opposition_coordinator::status::{Progress, RunStatus, State, UNSERVED};
use opposition_proto::steer_request::Action;

use crate::args::Globals;
use crate::failure::Unfinished;
use crate::render::shell_word;
use crate::session::Session;
use crate::signals::Signals;
use crate::worker::WorkerOptions;

const POLL: Duration = Duration::from_millis(500);
/// Polls come faster at first and near the end, so that a short run is not kept waiting.
const QUICK_POLL: Duration = Duration::from_millis(25);
/// Until this process's worker has joined, a run's message speaks of the other workers.
const TIME_TO_JOIN: Duration = Duration::from_secs(3);

/// Work to do whenever there is news of a run. It may be broken off at any point.
pub trait Chore: AsyncFnMut(&mut Session, &Progress) -> Result<()> {}

impl<F: AsyncFnMut(&mut Session, &Progress) -> Result<()>> Chore for F {}

pub async fn no_chore(_: &mut Session, _: &Progress) -> Result<()> {
    Ok(())
}

/// Plays a run on this machine, unless the session is remote. A signal pauses it.
pub async fn play(
    session: &mut Session,
    globals: &Globals,
    run: u64,
    options: &WorkerOptions,
    signals: &Signals,
    chore: impl Chore,
) -> Result<RunStatus> {
    let mut worker = LocalWorker::new(globals, options, run)?;
    let followed = signals.first.run_until_cancelled(follow(session, run, Some(&mut worker), chore)).await;
    session.set_patient(false);
    if followed.is_none() && !session.is_remote() {
        eprintln!("interrupted: finishing the games under way; a second Ctrl-C gives them up");
        worker.drain(&signals.second).await;
    }
    worker.abort().await;
    let paused = if matches!(followed, Some(Ok(()))) { Ok(()) } else { pause_if_active(session, run).await };
    followed.transpose()?;
    paused?;
    session.status(run).await
}

async fn pause_if_active(session: &mut Session, run: u64) -> Result<()> {
    if session.progress(run).await?.state.is_active() {
        session.steer(run, Action::Pause, None).await?;
    }
    Ok(())
}

pub async fn wait(session: &mut Session, run: u64) -> Result<()> {
    follow(session, run, None, no_chore).await
}

async fn follow(
    session: &mut Session,
    run: u64,
    mut worker: Option<&mut LocalWorker>,
    mut chore: impl Chore,
) -> Result<()> {
    let (mut bar, mut interval) = (Bar::new(), QUICK_POLL);
    loop {
        let progress = session.progress(run).await?;
        session.set_patient(true);
        chore(session, &progress).await?;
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
        if bar.wants_evidence(&progress) {
            bar.set_evidence(session.status(run).await?.progress_match);
        }
        bar.show(&progress);
        let is_near_the_end = progress.eta.is_some_and(|eta| eta < 1.0);
        interval = if is_near_the_end { 2 * QUICK_POLL } else { POLL.min(interval * 3 / 2) };
        tokio::time::sleep(interval).await;
    }
}

/// Fails unless the run came to an end of its own or was stopped on purpose.
pub fn require_end(globals: &Globals, status: &RunStatus) -> Result<()> {
    let kind = status.progress.kind.as_str();
    require_end_of(globals, status, if kind == "data" { "data generate --out DIR" } else { kind })
}

/// The same, with the command that resumes the run.
pub fn require_end_of(globals: &Globals, status: &RunStatus, command: &str) -> Result<()> {
    let (run, message) = (status.progress.run, status.progress.message.as_ref());
    let why = message.map(|message| format!(": {message}")).unwrap_or_default();
    match status.progress.state {
        State::Finished | State::Stopped => Ok(()),
        State::Failed => Err(Unfinished(format!("run {run} failed{why}")).into()),
        state => {
            let place = same_place(globals);
            Err(Unfinished(format!(
                "run {run} is {state}{why}\nto carry on: opposition {command} --resume {run}{place}"
            ))
            .into())
        }
    }
}

/// The options that lead another command to the same runs.
fn same_place(globals: &Globals) -> String {
    let file = |option: &str, path: &Option<std::path::PathBuf>| {
        path.as_ref().map(|path| format!(" {option} {}", shell_word(&path.to_string_lossy()))).unwrap_or_default()
    };
    match (&globals.coordinator, &globals.database_url, &globals.data_dir) {
        (Some(url), _, _) => {
            let files = [file("--token-file", &globals.token_file), file("--tls-ca", &globals.tls_ca)];
            format!(" --coordinator {}{}", shell_word(url), files.concat())
        }
        // The URL may hold a password.
        (None, Some(_), _) => " (with the same database URL)".to_owned(),
        (None, None, folder) => file("--data-dir", folder),
    }
}
