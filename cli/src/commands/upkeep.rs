//! `edit`, `rerun` and `delete`: the commands that keep the queue in order.

use std::io::BufRead;

use anyhow::Result;
use clap::{ArgGroup, Args};
use opposition_proto::EditRequest;
use opposition_spec::Draft;
use opposition_spec::status::{KindName, SummaryList};
use serde_json::json;

use super::runs::queue;
use crate::failure::{Unfinished, bad_input};
use crate::foreground::{self, Start, ignore_progress};
use crate::globals::Globals;
use crate::output::{emit, remark_part, warn};
use crate::render;
use crate::run_options::RunOptions;
use crate::session::{Purpose, Session};
use crate::worker::WorkerOptions;

#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
pub struct EditArgs {
    run: u64,
    #[arg(long, group = "change")]
    name: Option<String>,
    /// One line to remember the run by; an empty one removes it
    #[arg(long, group = "change")]
    note: Option<String>,
    /// Among its owner's runs, higher goes first
    #[arg(long, group = "change", value_name = "N", allow_negative_numbers = true)]
    priority: Option<i32>,
}

#[derive(Args)]
pub struct RerunArgs {
    run: u64,
    /// Queue it for a fleet, and return
    #[arg(long)]
    detach: bool,
    #[command(flatten)]
    worker: WorkerOptions,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(Args)]
pub struct DeleteArgs {
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<u64>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

pub async fn edit(globals: &Globals, EditArgs { run, name, note, priority }: EditArgs) -> Result<()> {
    let mut request = EditRequest::default();
    (request.run, request.name, request.note, request.priority) = (run, name, note, priority);
    let edit = async |session: &mut Session| {
        session.edit(&request).await?;
        session.summary(run).await
    };
    emit(globals, &Session::with(globals, Purpose::Ask, edit).await?, |_| format!("run {run} is edited\n"))
}

pub async fn rerun(globals: &Globals, RerunArgs { run, detach, worker, options }: RerunArgs) -> Result<()> {
    let mut changes = Draft::default();
    options.apply(&mut changes)?;
    let resolve = async |session: &mut Session| {
        let resolved = changes.rerun(run, &session.definition(run).await?)?;
        warn(&resolved.warnings);
        Ok(resolved)
    };
    if detach {
        return queue(globals, &Session::with(globals, Purpose::Ask, resolve).await?).await;
    }
    let play = async |session: &mut Session| {
        if session.summary(run).await?.progress.kind_name() == KindName::Data {
            return Err(bad_input(format!(
                "run {run} makes training data, which needs a folder; rerun it with --detach, and give the new \
                 number to `opposition data generate --out DIR --resume`"
            )));
        }
        let start = Start::New(resolve(session).await?.into());
        foreground::run(session, globals, start, &worker, ignore_progress).await
    };
    let report = Session::with(globals, Purpose::play(), play).await?;
    emit(globals, &report, render::report)?;
    foreground::require_end(globals, &report.status.progress)
}

pub async fn delete(globals: &Globals, DeleteArgs { mut runs, yes }: DeleteArgs) -> Result<()> {
    runs.sort_unstable();
    runs.dedup();
    let delete = async |session: &mut Session| {
        let mut doomed = Vec::new();
        for &run in &runs {
            doomed.push(session.summary(run).await?);
        }
        if !yes {
            remark_part(render::runs(&SummaryList::new(doomed, 0)));
            tokio::task::block_in_place(|| confirm(runs.len()))?;
        }
        session.delete(&runs).await
    };
    Session::with(globals, Purpose::Ask, delete).await?;
    emit(globals, &json!({ "deleted": runs }), |_| format!("deleted {}\n", render::count(runs.len() as u64, "run")))
}

fn confirm(runs: usize) -> Result<()> {
    remark_part(format!("delete {} with all games, for good? [y/N] ", render::count(runs as u64, "run")));
    match std::io::stdin().lock().lines().next().transpose()? {
        None => Err(bad_input("nobody answered, so nothing is deleted; give --yes to delete without being asked")),
        Some(answer) if ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) => Ok(()),
        Some(_) => Err(Unfinished("nothing is deleted".to_owned()).into()),
    }
}
