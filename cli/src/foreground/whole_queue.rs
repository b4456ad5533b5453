//! `worker` without a coordinator: plays the data folder's queue until it is empty.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use opposition_model::status::{RunList, Status, TokenList};
use opposition_proto::{Address, ListTokensRequest};
use opposition_worker::Config;
use serde_json::json;

use super::bar::outcome_line;
use super::follow::POLL;
use super::local_worker::LocalWorker;
use super::play::let_pages_catch_up;
use crate::failure::{Unfinished, bad_input};
use crate::globals::Globals;
use crate::listen::{PagesOption, announce};
use crate::output::{emit, remark};
use crate::render;
use crate::session::{Purpose, Session};
use crate::signals::Signals;

/// A signal leaves the runs queued, so the same command carries on.
pub(crate) async fn play_queue(
    globals: &Globals,
    pages: PagesOption,
    config_for: impl Fn(Address) -> Result<Config> + 'static,
) -> Result<()> {
    if globals.server().is_some() {
        return Err(bad_input(
            "a server's queue is played through its coordinator; give --coordinator HOST:PORT, \
             or leave out --database-url to play the data folder's",
        ));
    }
    let play = async |session: &mut Session| {
        let signals = Signals::listen()?;
        let is_own_queue = !has_other_authors(session).await?;
        let mut worker = LocalWorker::new(move |coordinator| {
            let config = config_for(coordinator)?;
            Ok(Config { allow_engines: config.allow_engines || is_own_queue, ..config })
        });
        let mut met = MetRuns::default();
        let played = play_until_idle(session, &mut worker, &mut met, &signals).await;
        if signals.first.is_cancelled() {
            worker.drain(session, &signals.second).await;
        }
        let pairs = worker.end().await.pairs;
        let unserved = played?;
        let_pages_catch_up(session, &signals).await;
        Ok((pairs, met.list(session).await?, unserved))
    };
    let (pairs, list, unserved) = Session::with(globals, Purpose::listen(pages.alone(globals)?), play).await?;

    let result = json!({ "pairs": pairs, "runs": list.to_json()["runs"] });
    emit(globals, &result, |_| match list.runs.is_empty() {
        true => "the queue is empty; `opposition test --detach` adds to it\n".to_owned(),
        false => render::runs(&list),
    })?;
    if unserved.is_empty() { Ok(()) } else { Err(Unfinished(unserved.join("\n")).into()) }
}

/// A queue that only this account can add to holds no engine but its own, so those need no permission.
async fn has_other_authors(session: &mut Session) -> Result<bool> {
    let list: TokenList = session.read(async |client| client.list_tokens(ListTokensRequest {}).await).await?;
    Ok(list.tokens.iter().any(|token| matches!(token.role.as_str(), "author" | "admin")))
}

/// Returns why each run that is left cannot be played here.
async fn play_until_idle(
    session: &mut Session,
    worker: &mut LocalWorker,
    met: &mut MetRuns,
    signals: &Signals,
) -> Result<Vec<String>> {
    let mut has_announced = false;
    while !signals.first.is_cancelled() {
        let active = session.active_runs().await?;
        met.update(session, &active).await?;
        if active.is_empty() {
            break;
        }
        if let Some(coordinator) = session.own_coordinator() {
            if coordinator.has_failed() {
                bail!("the coordinator has stopped unexpectedly; nothing is lost, so start this again");
            }
            if !std::mem::replace(&mut has_announced, true) {
                announce(coordinator);
            }
        }
        worker.serve(session).await?;
        let why_unserved =
            |status: &Status| Some(format!("run {} stays in the queue: {}", status.run, worker.cannot_serve(status)?));
        if let Some(reasons) = active.iter().map(why_unserved).collect() {
            return Ok(reasons);
        }
        signals.first.run_until_cancelled(tokio::time::sleep(POLL)).await;
    }
    Ok(Vec::new())
}

/// The runs that have been in the queue while this command has played it.
#[derive(Default)]
struct MetRuns {
    all: BTreeSet<u64>,
    active: BTreeSet<u64>,
}

impl MetRuns {
    /// Tells of each run that has left the queue.
    async fn update(&mut self, session: &mut Session, active: &[Status]) -> Result<()> {
        let earlier = std::mem::replace(&mut self.active, active.iter().map(|status| status.run).collect());
        self.all.extend(&self.active);
        let mut gone = &earlier - &self.active;
        while let Some(run) = gone.pop_first() {
            let Some(status) = session.summary_unless_deleted(run).await? else { continue };
            if status.state.is_active() {
                self.active.insert(run);
                continue;
            }
            remark(outcome_line(&status));
            // A short stage may come and go between two looks.
            gone.extend(status.next_stage.filter(|&next| self.all.insert(next)));
        }
        Ok(())
    }

    async fn list(&self, session: &mut Session) -> Result<RunList> {
        let mut runs = Vec::new();
        for &run in self.all.iter().rev() {
            runs.extend(session.summary_unless_deleted(run).await?);
        }
        Ok(RunList { runs, ..RunList::default() })
    }
}
