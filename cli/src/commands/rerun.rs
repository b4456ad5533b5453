//! `rerun`: plays a stored run again, on new openings.

use anyhow::Result;
use clap::Args;
use opposition_model::KindName;
use opposition_spec::Draft;

use super::submit::queue;
use crate::failure::bad_input;
use crate::foreground::{self, Start, ignore_progress};
use crate::globals::Globals;
use crate::output::emit_status;
use crate::resolve::resolve;
use crate::run_options::RunOptions;
use crate::session::{Purpose, Session};
use crate::worker_options::WorkerOptions;

#[derive(Args)]
pub(crate) struct RerunArgs {
    run: u64,
    /// Queue it for a fleet, and return
    #[arg(long)]
    detach: bool,
    #[command(flatten)]
    worker: WorkerOptions,
    #[command(flatten)]
    options: RunOptions,
}

pub(crate) async fn rerun(globals: &Globals, RerunArgs { run, detach, worker, options }: RerunArgs) -> Result<()> {
    let prepare = async |session: &mut Session| {
        let stored = session.run(run).await?;
        if stored.kind.name() == KindName::SelfPlay && !detach {
            return Err(bad_input(format!(
                "run {run} makes training data, which needs a folder; rerun it with --detach, and give the new \
                 number to `opposition data generate --out DIR --resume`"
            )));
        }
        let mut draft = Draft::rerun(run, &stored);
        options.apply(&mut draft)?;
        resolve(globals, draft, &worker)
    };
    if detach {
        return queue(globals, &Session::ask(globals, prepare).await?).await;
    }
    let play = async |session: &mut Session| {
        let start = Start::New(prepare(session).await?.into());
        foreground::run(session, globals, start, &worker, ignore_progress).await
    };
    let status = Session::with(globals, Purpose::play(), play).await?;
    emit_status(globals, &status)?;
    foreground::require_end(globals, &status)
}
