//! The commands that change a run: `pause`, `resume`, `stop`, `redo`, `finish` and `edit`.

use anyhow::Result;
use clap::{ArgGroup, Args};
use opposition_proto::steer_request::Action;
use opposition_proto::{EditRequest, RunRef};

use crate::foreground::same_place;
use crate::globals::Globals;
use crate::output::emit;
use crate::session::Session;

#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
pub(crate) struct EditArgs {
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

pub(crate) async fn steer(globals: &Globals, run: u64, action: Action, games: Option<u64>) -> Result<()> {
    let steer = async |session: &mut Session| {
        session.steer(run, action, games).await?;
        let mut status = session.summary(run).await?;
        while let Some(next) = status.succeeded_by().filter(|_| games.is_none() && action != Action::Redo) {
            status = session.summary(next).await?;
        }
        Ok(status)
    };
    let status = Session::ask(globals, steer).await?;
    let of_test = if status.run == run { "" } else { ", the test's present stage," };
    emit(globals, &status.to_json(), |_| format!("run {}{of_test} is {}\n", status.run, status.state))
}

pub(crate) async fn finish(globals: &Globals, run: u64) -> Result<()> {
    let finish = async |session: &mut Session| {
        session.call(async |client| client.finish(RunRef { run }).await).await?;
        session.summary(run).await
    };
    let status = Session::ask(globals, finish).await?;
    let next_step = format!("opposition tune --resume {run}{}", same_place(globals));
    let text = format!("run {run} tunes no further, and is verified next\nto see that: {next_step}\n");
    emit(globals, &status.to_json(), |_| text)
}

pub(crate) async fn edit(globals: &Globals, EditArgs { run, name, note, priority }: EditArgs) -> Result<()> {
    let request = EditRequest { run, name, note, priority };
    let edit = async |session: &mut Session| {
        session.call(async |client| client.edit(request.clone()).await).await?;
        session.summary(run).await
    };
    let status = Session::ask(globals, edit).await?;
    emit(globals, &status.to_json(), |_| format!("run {run} is edited\n"))
}
