//! `tune` and `match`: a run from its submission to its result.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_coordinator::Listeners;
use opposition_coordinator::export::{self, Format};
use opposition_coordinator::spec::{Draft, Resolved};
use opposition_coordinator::status::RunStatus;
use opposition_proto::steer_request::Action;

use super::export::write_games;
use super::serve::{ListenOptions, announce};
use crate::args::Globals;
use crate::foreground::{self, Chore, no_chore};
use crate::out_file::OutFile;
use crate::output::emit;
use crate::render;
use crate::run_options::{RunOptions, TuneOptions, resolve};
use crate::session::{Purpose, Session};
use crate::signals::Signals;
use crate::worker::WorkerOptions;

const TUNE_EXAMPLES: &str = "Examples:
  opposition tune --preset eval --book openings.epd --out tuned.txt
  opposition tune --engine ./my-engine --params spsa.txt --tc 8+0.08
  opposition tune --resume 7 --games 40000";

const MATCH_EXAMPLES: &str = "A player is builtin, policy, cmd=PATH or git=URL, then settings after commas:
name=, eval=, values=FILE, net=FILE, option.NAME=, nodes=, depth=, movetime=, tc=, restart, rev=, bench=.

Examples:
  opposition match builtin,values=tuned.txt builtin --games 2000
  opposition match cmd=./dev,option.Hash=16 cmd=./base --tc 8+0.08 --sprt 0,5
  opposition match git=URL,rev=dev git=URL,rev=main --sprt 0,5 --coordinator HOST:7171";

#[derive(Args)]
#[command(after_help = TUNE_EXAMPLES)]
pub struct TuneArgs {
    /// Carry on an interrupted run; a larger --games extends it
    #[arg(long, value_name = "RUN")]
    resume: Option<u64>,
    /// Write the tuned values here, as `name, value` lines
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    worker: WorkerOptions,
    #[command(flatten)]
    listen: ListenOptions,
    #[command(flatten)]
    options: TuneOptions,
}

#[derive(Args)]
#[command(after_help = MATCH_EXAMPLES)]
pub struct MatchArgs {
    /// The player whose Elo is reported
    #[arg(value_name = "A", required_unless_present = "resume")]
    first: Option<String>,
    /// Its opponent
    #[arg(value_name = "B", required_unless_present = "resume")]
    second: Option<String>,
    /// Carry on an interrupted match; a larger --games extends it
    #[arg(long, value_name = "RUN")]
    resume: Option<u64>,
    /// Write the games here
    #[arg(long, value_name = "FILE")]
    pgn: Option<PathBuf>,
    #[command(flatten)]
    worker: WorkerOptions,
    #[command(flatten)]
    options: RunOptions,
}

pub enum Start {
    New(Box<Resolved>),
    Resume { run: u64, games: Option<u64> },
}

impl Start {
    fn resume(run: u64, games: Option<u64>, has_other_options: bool) -> Self {
        if has_other_options {
            eprintln!("warning: a resumed run keeps its spec; of the run options, only --games applies");
        }
        Self::Resume { run, games }
    }
}

pub async fn tune(globals: &Globals, args: TuneArgs) -> Result<()> {
    let TuneArgs { resume, out, worker, listen, mut options } = args;
    let out = out.as_deref().map(OutFile::check).transpose()?;
    let listeners = listen.for_tune(globals)?;
    let start = match resume {
        Some(run) => Start::resume(run, options.run.games.take(), options != TuneOptions::default()),
        None => Start::New(resolve(globals, options.into_draft()?, worker.threads)?.into()),
    };
    let play = async |session: &mut Session| run(session, globals, start, &worker, no_chore).await;
    let status = Session::with(globals, Purpose::Schedule(listeners), play).await?;

    let ended = foreground::require_end(globals, &status);
    // The values are shown even if their file cannot be written.
    let written = out.filter(|_| ended.is_ok()).map(|out| out.write(&export::render(&status, Format::Values)));
    emit(globals, &status, render::status)?;
    written.transpose().map_err(|error| crate::failure::Unfinished(format!("error: {error:#}")))?;
    ended
}

pub async fn play_match(globals: &Globals, args: MatchArgs) -> Result<()> {
    let MatchArgs { first, second, resume, pgn, worker, mut options } = args;
    let pgn = pgn.as_deref().map(OutFile::check).transpose()?;
    let start = match resume {
        Some(run) => Start::resume(run, options.games.take(), first.is_some() || options != RunOptions::default()),
        None => {
            let mut draft = Draft::default();
            draft.engine = first.unwrap_or_default().parse()?;
            draft.opponent = Some(second.unwrap_or_default().parse()?);
            options.apply(&mut draft);
            Start::New(resolve(globals, draft, worker.threads)?.into())
        }
    };
    let play = async |session: &mut Session| {
        let status = run(session, globals, start, &worker, no_chore).await?;
        if let Some(pgn) = &pgn {
            let mut writer = pgn.open()?;
            write_games(session, status.progress.run, |games| writer.append(games)).await?;
            writer.finish()?;
        }
        Ok(status)
    };
    let status = Session::with(globals, Purpose::Schedule(Listeners::default()), play).await?;
    emit(globals, &status, render::status)?;
    foreground::require_end(globals, &status)
}

pub async fn run(
    session: &mut Session,
    globals: &Globals,
    start: Start,
    worker: &WorkerOptions,
    chore: impl Chore,
) -> Result<RunStatus> {
    let signals = Signals::listen()?;
    let run = match start {
        Start::New(resolved) => session.submit(&resolved).await?,
        Start::Resume { run, games } => session.steer(run, Action::Resume, games).await.map(|()| run)?,
    };
    eprintln!("run {run}: {}", session.progress(run).await?.name);
    if let Some(coordinator) = session.own_coordinator() {
        announce(coordinator);
    }
    let status = foreground::play(session, globals, run, worker, &signals, chore).await?;
    if let Some(coordinator) = session.own_coordinator() {
        signals.first.run_until_cancelled(coordinator.let_pages_catch_up()).await;
    }
    Ok(status)
}
