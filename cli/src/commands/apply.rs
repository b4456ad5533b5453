//! `apply`: writes a tune's values into the engine's source, or commits them on a new branch.

mod branch;
mod changes;
mod in_place;
mod sources;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_apply::TunedValue;
use opposition_model::Run;
use opposition_model::status::{Outcome, Status};

use super::export::require_tune;
use crate::failure::bad_input;
use crate::globals::Globals;
use crate::output::remark;
use crate::session::Session;

const EXAMPLES: &str = "Examples:
  opposition apply 7 --branch tuned
  opposition apply 7 src/search.c src/tunables.h --dry-run";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ApplyArgs {
    run: u64,
    /// The source files that define the parameters, or their folders [default: the repository's tracked sources]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Commit the values on this new branch, with its bench, and leave your own files as they are
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Show the change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The values as they stood after this many tuning games
    #[arg(long, value_name = "GAMES")]
    at: Option<u64>,
    /// Write values that were shown to lose
    #[arg(long)]
    force: bool,
}

/// The tune whose values are written.
struct Tuned {
    run: Run,
    status: Status,
}

pub(crate) async fn apply(globals: &Globals, args: ApplyArgs) -> Result<()> {
    let read = async |session: &mut Session| {
        let status = require_tune(session.status_after(args.run, args.at).await?, args.at)?;
        Ok(Tuned { run: session.run(args.run).await?, status })
    };
    let tuned = Session::ask(globals, read).await?;
    let conclusion = tuned.status.conclusion();
    if conclusion.outcome != Outcome::Gain {
        if conclusion.outcome == Outcome::Loss && !(args.force || args.dry_run) {
            return Err(bad_input(format!("{}; to write them all the same, give --force", conclusion.sentence)));
        }
        remark(format!("warning: {}", conclusion.sentence));
    }
    match &args.branch {
        Some(name) => branch::apply(globals, &args, &tuned, name),
        None => in_place::apply(globals, &args, &tuned),
    }
}

impl Tuned {
    fn values(&self) -> Vec<TunedValue> {
        let defaults = self.run.matchup_ids().find_map(|matchup| self.run.defaults_in(matchup)).unwrap_or_default();
        let parameters = self.status.parameters().iter().enumerate();
        parameters.map(|(index, parameter)| TunedValue::new(parameter, defaults.get(index).copied())).collect()
    }
}
