//! `tune`: a tune from its submission to its values.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_spec::export::{self, Format};
use opposition_spec::project::Audience;

use crate::failure::{Unfinished, bad_input};
use crate::foreground::{self, Start, ignore_progress, path_option};
use crate::globals::Globals;
use crate::listen::ListenOptions;
use crate::out_file::OutFile;
use crate::output::emit_status;
use crate::resolve::{audience, resolve};
use crate::run_options::{TuneOptions, refuse_options_of_a_new_run};
use crate::session::{Purpose, Session};
use crate::worker_options::WorkerOptions;

const EXAMPLES: &str = "A LIMIT is a clock such as 8+0.08, or N=20000 (nodes), D=8 (depth) or MT=100 (ms a move).

Examples:
  opposition tune --engine ./my-engine --params spsa.txt --for 40+0.4 --hours 100
  opposition tune --engine ./my-engine --params spsa.txt --nodes 20000 --verify-at 8+0.08
  opposition tune --preset eval --for N=2400 --book openings.epd --out tuned.txt
  opposition tune --resume 7 --games 40000";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct TuneArgs {
    #[command(flatten)]
    options: TuneOptions,
    /// Carry on an interrupted run; a larger --games extends it
    #[arg(long, value_name = "RUN", help_heading = "This command")]
    resume: Option<u64>,
    /// Write the tuned values here, as `name, value` lines
    #[arg(long, value_name = "FILE", help_heading = "This command")]
    out: Option<PathBuf>,
    /// Queue it for a fleet, and return
    #[arg(long, conflicts_with_all = ["resume", "out"], help_heading = "This command")]
    detach: bool,
    #[command(flatten, next_help_heading = "This command")]
    worker: WorkerOptions,
    #[command(flatten, next_help_heading = "This command")]
    listen: ListenOptions,
}

pub(crate) async fn tune(globals: &Globals, args: TuneArgs) -> Result<()> {
    let TuneArgs { resume, out, detach, worker, listen, mut options } = args;
    if detach {
        return super::submit::submit(globals, options).await;
    }
    let command = format!("tune{}", path_option("--out", out.as_deref()));
    let out = out.as_deref().map(OutFile::check).transpose()?;
    let listeners = listen.for_tune(globals)?;
    let start = match resume {
        Some(run) => {
            let games = options.run.games.take();
            refuse_options_of_a_new_run(options != TuneOptions::default())?;
            Start::Resume { run, games }
        }
        None => {
            let audience = if listeners.grpc.is_some() { Audience::Fleet } else { audience(globals)? };
            let draft = options.into_draft(audience)?;
            out.iter().try_for_each(|out| out.must_not_replace(draft.input_files()))?;
            Start::New(resolve(globals, draft, &worker)?.into())
        }
    };
    let play = async |session: &mut Session| {
        if let Some(run) = resume.filter(|_| out.is_some())
            && session.run(run).await?.tune().is_none()
        {
            return Err(bad_input(format!("run {run} is no tune, so it has no values for --out; check its number")));
        }
        foreground::run(session, globals, start, &worker, ignore_progress).await
    };
    let status = Session::with(globals, Purpose::listen(listeners), play).await?;

    let ended = foreground::require_end_of(globals, &status, &command);
    // The values are shown even if their file cannot be written.
    let written = out.filter(|_| ended.is_ok()).map(|out| out.write(&export::render(&status, Format::Values)));
    emit_status(globals, &status)?;
    written.transpose().map_err(|error| Unfinished(format!("error: {error:#}")))?;
    ended
}
