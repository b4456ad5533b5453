//! `delete`: removes runs for good, after asking.

use std::io::BufRead;

use anyhow::Result;
use clap::Args;
use opposition_model::status::RunList;
use opposition_proto::RunRefs;
use serde_json::json;

use crate::failure::{Unfinished, bad_input};
use crate::globals::Globals;
use crate::output::{emit, remark_part};
use crate::render;
use crate::session::Session;

#[derive(Args)]
pub(crate) struct DeleteArgs {
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<u64>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

pub(crate) async fn delete(globals: &Globals, DeleteArgs { mut runs, yes }: DeleteArgs) -> Result<()> {
    runs.sort_unstable();
    runs.dedup();
    let delete = async |session: &mut Session| {
        let mut doomed = Vec::new();
        for &run in &runs {
            doomed.push(session.summary(run).await?);
        }
        if !yes {
            remark_part(render::runs(&RunList { runs: doomed, unlisted: 0 }));
            tokio::task::block_in_place(|| confirm(runs.len()))?;
        }
        session.call(async |client| client.delete(RunRefs { runs: runs.clone() }).await).await
    };
    Session::ask(globals, delete).await?;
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
