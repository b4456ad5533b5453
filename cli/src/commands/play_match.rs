//! `match`: a match from its submission to its result.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_coordinator::Listeners;
use opposition_spec::Draft;

use super::export::write_games;
use crate::foreground::{self, Start, ignore_progress, path_option};
use crate::globals::Globals;
use crate::out_file::OutFile;
use crate::output::emit;
use crate::render;
use crate::run_options::{RunOptions, resolve, warn_of_ignored_options};
use crate::session::{Purpose, Session};
use crate::worker::WorkerOptions;

const EXAMPLES: &str =
    "A player is builtin, policy, cmd=PATH or git=URL, then settings after commas: name=, option.NAME=,
values=FILE, net=FILE, eval=, args=, dir=, restart, nps=, nodes=, depth=, movetime=, tc=; for git, rev=, bench=, make=.
A value in double quotes may hold commas.

Examples:
  opposition match cmd=./dev cmd=./base --tc 8+0.08 --option Hash=16 --sprt 0,5
  opposition match git=URL,rev=dev,dir=src git=URL,rev=main,dir=src --tc 8+0.08 --sprt 0,5 --coordinator HOST:7171
  opposition match builtin,values=tuned.txt builtin --tc N=1000 --games 2000";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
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
    /// Write the games here. Games that the file holds already are kept beside it
    #[arg(long, value_name = "FILE")]
    pgn: Option<PathBuf>,
    /// Add the games to the end of the --pgn file instead
    #[arg(long, requires = "pgn")]
    append: bool,
    #[command(flatten)]
    worker: WorkerOptions,
    #[command(flatten)]
    options: RunOptions,
}

pub async fn play_match(globals: &Globals, args: MatchArgs) -> Result<()> {
    let MatchArgs { first, second, resume, pgn, append, worker, mut options } = args;
    let command = format!("match{}{}", path_option("--pgn", pgn.as_deref()), if append { " --append" } else { "" });
    let pgn = pgn.as_deref().map(OutFile::check).transpose()?;
    let start = match resume {
        Some(run) => {
            let games = options.games.take();
            warn_of_ignored_options(first.is_some() || options != RunOptions::default());
            Start::Resume { run, games }
        }
        None => {
            let mut draft = Draft::default();
            draft.engine = first.unwrap_or_default().parse()?;
            draft.opponent = Some(second.unwrap_or_default().parse()?);
            options.apply(&mut draft)?;
            pgn.iter().try_for_each(|pgn| pgn.must_not_replace(draft.input_files()))?;
            Start::New(resolve(globals, draft, &worker)?.into())
        }
    };
    let play = async |session: &mut Session| {
        let report = foreground::run(session, globals, start, &worker, ignore_progress).await?;
        let progress = &report.status.progress;
        let has_ended = foreground::require_end(globals, progress).is_ok();
        // The command that resumes a match writes all of its games, so to append some now would double them.
        if let Some(pgn) = pgn.as_ref().filter(|_| has_ended || !append) {
            let mut writer = if append { pgn.open_to_append()? } else { pgn.open()? };
            write_games(session, progress.run, |games| writer.append(games)).await?;
            if let Some(kept) = writer.finish_keeping_what_is_lost()? {
                eprintln!("warning: {} held other games, which are now in {}", pgn.path().display(), kept.display());
            }
        }
        Ok(report)
    };
    let report = Session::with(globals, Purpose::Schedule(Listeners::default()), play).await?;
    emit(globals, &report, render::report)?;
    foreground::require_end_of(globals, &report.status.progress, &command)
}
