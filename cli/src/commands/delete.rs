//! `delete`: removes runs for good, after asking.

use std::collections::BTreeMap;
use std::io::BufRead;

use anyhow::Result;
use clap::Args;
use opposition_model::status::{RunList, Status};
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

pub(crate) async fn delete(globals: &Globals, DeleteArgs { runs: named, yes }: DeleteArgs) -> Result<()> {
    let delete = async |session: &mut Session| {
        let doomed = with_later_stages(session, named).await?;
        let runs: Vec<u64> = doomed.keys().copied().collect();
        if !yes {
            remark_part(render::runs(&RunList { runs: doomed.into_values().collect(), ..RunList::default() }));
            tokio::task::block_in_place(|| confirm(runs.len()))?;
        }
        session.call(async |client| client.delete(RunRefs { runs: runs.clone() }).await).await?;
        Ok(runs)
    };
    let runs = Session::ask(globals, delete).await?;
    emit(globals, &json!({ "deleted": runs }), |_| format!("deleted {}\n", render::count(runs.len() as u64, "run")))
}

/// A test has the number of its first stage, and goes whole.
async fn with_later_stages(session: &mut Session, mut runs: Vec<u64>) -> Result<BTreeMap<u64, Status>> {
    let mut found = BTreeMap::new();
    while let Some(run) = runs.pop() {
        let status = session.summary(run).await?;
        runs.extend(status.next_stage);
        found.insert(run, status);
    }
    Ok(found)
}

fn confirm(runs: usize) -> Result<()> {
    remark_part(format!("delete {} with all games, for good? [y/N] ", render::count(runs as u64, "run")));
    match std::io::stdin().lock().lines().next().transpose()? {
        None => Err(bad_input("nobody answered, so nothing is deleted; give --yes to delete without being asked")),
        Some(answer) if ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) => Ok(()),
        Some(_) => Err(Unfinished("nothing is deleted".to_owned()).into()),
    }
}
