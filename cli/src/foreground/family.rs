//! Sees the stages of a test, or the matches of a gauntlet, through one after the other.

use anyhow::Result;
use opposition_model::status::{State, Status, Test};
use opposition_proto::steer_request::Action;
use opposition_spec::Resolved;

use super::follow::ignore_progress;
use super::play::{OnSignal, play};
use crate::globals::Globals;
use crate::session::{Session, Succession};
use crate::signals::Signals;
use crate::worker_options::WorkerOptions;

pub(crate) enum FamilyStart {
    New(Vec<Resolved>, Succession),
    /// From any one of its runs.
    Resume(u64),
}

/// Returns the runs so far, once all have ended, one cannot go on, or a signal comes. A fleet then plays on.
pub(crate) async fn run_family(
    session: &mut Session,
    globals: &Globals,
    start: FamilyStart,
    worker: &WorkerOptions,
) -> Result<Vec<Status>> {
    let signals = Signals::listen()?;
    let on_signal = if session.is_remote() { OnSignal::Detach } else { OnSignal::Pause };
    let first_run = match start {
        FamilyStart::New(matches, succession) => session.submit_family(&matches, succession).await?[0],
        FamilyStart::Resume(run) => resume_paused(session, run).await?,
    };
    while !signals.first.is_cancelled() {
        let members = members(session, first_run).await?;
        let Some(active) = members.iter().find(|member| member.state.is_active()) else { break };
        play(session, globals, active.run, worker, &signals, on_signal, ignore_progress).await?;
    }
    in_detail(session, first_run).await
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

async fn members(session: &mut Session, any_run: u64) -> Result<Vec<Status>> {
    let status = session.status(any_run).await?;
    Ok(if status.family().is_empty() { vec![status] } else { status.family().to_vec() })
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
