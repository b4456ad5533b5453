//! Sees tests, or the matches of a gauntlet, through to their ends with one worker.

use anyhow::{Result, ensure};
use opposition_model::status::{State, Status, Test};
use opposition_proto::steer_request::Action;
use opposition_spec::Resolved;

use super::follow_families::{Family, follow_families};
use super::local_worker::LocalWorker;
use super::play::{let_pages_catch_up, play_during};
use crate::failure::BadInput;
use crate::globals::Globals;
use crate::session::{Session, Succession};
use crate::signals::Signals;
use crate::worker_options::WorkerOptions;

pub(crate) enum FamilyStart {
    New(Vec<Resolved>, Succession),
    /// From any one of its runs.
    Resume(u64),
}

impl FamilyStart {
    /// Returns the family's first run.
    pub(crate) async fn queue(&self, session: &mut Session) -> Result<u64> {
        match self {
            Self::New(matches, succession) => Ok(session.submit_family(matches, *succession).await?[0]),
            Self::Resume(run) => resume_paused(session, *run).await,
        }
    }
}

/// Returns the runs so far, once all have ended, one cannot go on, or a signal comes. A fleet then plays on.
pub(crate) async fn run_family(
    session: &mut Session,
    globals: &Globals,
    start: FamilyStart,
    worker: &WorkerOptions,
) -> Result<Vec<Status>> {
    let signals = Signals::listen()?;
    let first_run = start.queue(session).await?;
    let members = run_families(session, globals, &[first_run], worker, &signals).await?.remove(0);
    ensure!(!members.is_empty(), "run {first_run} has been deleted");
    Ok(members)
}

/// The same for each of several that are queued. One that has been deleted meanwhile has no runs.
pub(crate) async fn run_families(
    session: &mut Session,
    globals: &Globals,
    first_runs: &[u64],
    worker: &WorkerOptions,
    signals: &Signals,
) -> Result<Vec<Vec<Status>>> {
    let mut families = Vec::new();
    for &first_run in first_runs {
        families.push(Family::new(first_run, members_unless_deleted(session, first_run).await?));
    }
    // The number of a test's first stage stands for those to come too.
    let worker = LocalWorker::serving(globals, worker, families.iter().flat_map(Family::runs).collect())?;
    let follow =
        async |session: &mut Session, worker: &mut LocalWorker| follow_families(session, families, worker).await;
    let followed = play_during(session, worker, signals, follow).await;

    let is_left_alone = session.is_remote() || matches!(followed, Some(Ok(())));
    let paused = if is_left_alone { Ok(()) } else { pause_all(session, first_runs).await };
    followed.transpose()?;
    paused?;

    let mut results = Vec::new();
    for &first_run in first_runs {
        results.push(unless_deleted(in_detail(session, first_run).await)?);
    }
    let_pages_catch_up(session, signals).await;
    Ok(results)
}

/// Of a test, only the current stage may play. Returns the family's first run.
async fn resume_paused(session: &mut Session, any_run: u64) -> Result<u64> {
    let members = members(session, any_run).await?;
    let first_run = members[0].run;
    let playable = match Test::of(&members) {
        Some(test) => test.unended_stage().cloned().into_iter().collect(),
        None => members,
    };
    for paused in playable.iter().filter(|member| member.state == State::Paused) {
        session.steer(paused.run, Action::Resume, None).await?;
    }
    Ok(first_run)
}

async fn pause_all(session: &mut Session, first_runs: &[u64]) -> Result<()> {
    for &first_run in first_runs {
        for member in members_unless_deleted(session, first_run).await? {
            if member.state.is_active() {
                session.steer(member.run, Action::Pause, None).await?;
            }
        }
    }
    Ok(())
}

async fn members(session: &mut Session, any_run: u64) -> Result<Vec<Status>> {
    let status = session.status(any_run).await?;
    Ok(if status.family().is_empty() { vec![status] } else { status.family().to_vec() })
}

pub(super) async fn members_unless_deleted(session: &mut Session, any_run: u64) -> Result<Vec<Status>> {
    unless_deleted(members(session, any_run).await)
}

fn unless_deleted(members: Result<Vec<Status>>) -> Result<Vec<Status>> {
    members.or_else(|error| if error.is::<BadInput>() { Ok(Vec::new()) } else { Err(error) })
}

/// A fleet may queue another stage meanwhile, so each run's own status says which run follows it.
async fn in_detail(session: &mut Session, first_run: u64) -> Result<Vec<Status>> {
    let mut members = Vec::new();
    let mut next_run = Some(first_run);
    while let Some(run) = next_run {
        let status = session.status(run).await?;
        next_run = status.family().get(members.len() + 1).map(|next| next.run);
        members.push(status);
    }
    Ok(members)
}
