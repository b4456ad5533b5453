//! Sees the stages of a test, or the matches of a gauntlet, through one after the other.

use anyhow::Result;
use opposition_proto::steer_request::Action;
use opposition_spec::Resolved;
use opposition_spec::status::{Report, StagedTest, State, Summary};

use super::start::attend;
use super::{OnSignal, ignore_progress};
use crate::globals::Globals;
use crate::session::{Session, Succession};
use crate::signals::Signals;
use crate::worker::WorkerOptions;

pub enum FamilyStart {
    New(Vec<Resolved>, Succession),
    /// From any one of its runs.
    Resume(u64),
}

/// Returns the runs so far, once all have ended, one cannot go on, or a signal comes. A fleet then plays on.
pub async fn run_family(
    session: &mut Session,
    globals: &Globals,
    start: FamilyStart,
    worker: &WorkerOptions,
) -> Result<Vec<Report>> {
    let signals = Signals::listen()?;
    let on_signal = if session.is_remote() { OnSignal::Detach } else { OnSignal::Pause };
    let any_run = match start {
        FamilyStart::New(matches, succession) => session.submit_family(&matches, succession).await?[0],
        FamilyStart::Resume(run) => resume_paused(session, run).await.map(|()| run)?,
    };
    while !signals.first.is_cancelled() {
        let members = members(session, any_run).await?;
        let Some(active) = members.iter().find(|member| member.progress.state.is_active()) else { break };
        attend(session, globals, active.progress.run, worker, &signals, on_signal, ignore_progress).await?;
    }
    let mut reports: Vec<Report> = Vec::new();
    for member in members(session, any_run).await? {
        reports.push(session.report(member.progress.run).await?);
    }
    // On a fleet, the last stage may have passed since the members were listed.
    while let Some(next_stage) = reports.last().and_then(|report| report.background.next_stage) {
        reports.push(session.report(next_stage).await?);
    }
    Ok(reports)
}

/// Of a test, only the current stage may play.
async fn resume_paused(session: &mut Session, any_run: u64) -> Result<()> {
    let members = members(session, any_run).await?;
    let playable = match StagedTest::of(&members) {
        Some(test) => test.unended_stage().cloned().into_iter().collect(),
        None => members,
    };
    for paused in playable.iter().filter(|member| member.progress.state == State::Paused) {
        session.steer(paused.progress.run, Action::Resume, None).await?;
    }
    Ok(())
}

async fn members(session: &mut Session, any_run: u64) -> Result<Vec<Summary>> {
    let report = session.report(any_run).await?;
    Ok(if report.family.is_empty() { vec![report.summary()] } else { report.family })
}
