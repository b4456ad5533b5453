//! `match`: a match, a gauntlet or a round robin, from its submission to its result.

mod ratings;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_model::status::Status;
use opposition_spec::{Draft, EngineDraft, Resolved, RoundRobin};
use serde_json::{Value, json};

use super::export::write_games;
use super::submit::{queue, queue_family};
use crate::foreground::{self, FamilyStart, Start, ignore_progress, path_option};
use crate::globals::Globals;
use crate::out_file::OutFile;
use crate::output::{emit, emit_status, remark};
use crate::render;
use crate::resolve::resolve_all;
use crate::run_options::{RunOptions, refuse_options_of_a_new_run};
use crate::session::{Purpose, Session, Succession};
use crate::worker_options::WorkerOptions;

const EXAMPLES: &str =
    "A player is builtin, policy, cmd=PATH or git=URL, then settings after commas: name=, option.NAME=,
values=FILE, net=FILE, eval=, args=, dir=, restart, nps=, nodes=, depth=, movetime=, tc=; for git, rev=, bench=, make=.
A value in double quotes may hold commas.

Examples:
  opposition match cmd=./dev cmd=./base --tc 8+0.08 --option Hash=16 --sprt 0,5
  opposition match git=URL,rev=dev,dir=src git=URL,rev=main,dir=src --tc 8+0.08 --sprt 0,5 --coordinator HOST:7171
  opposition match cmd=./dev cmd=./rival cmd=./another --tc 8+0.08 --games 1000
  opposition match cmd=./v1 cmd=./v2 cmd=./v3 --round-robin --tc 8+0.08 --games 1000
  opposition match builtin,values=tuned.txt builtin --tc N=1000 --games 2000";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct MatchArgs {
    /// The player whose Elo is reported
    #[arg(value_name = "A", required_unless_present = "resume")]
    first: Option<String>,
    /// Its opponent. With several, it plays a match against each
    #[arg(value_name = "B", required_unless_present = "resume")]
    opponents: Vec<String>,
    /// Every player meets every other for --games games, and gets a rating
    #[arg(long, conflicts_with = "exit_status")]
    round_robin: bool,
    /// Carry on an interrupted match; a larger --games extends it
    #[arg(long, value_name = "RUN")]
    resume: Option<u64>,
    /// Write the games here. Games that the file holds already are kept beside it
    #[arg(long, value_name = "FILE")]
    pgn: Option<PathBuf>,
    /// Add the games to the end of the --pgn file instead
    #[arg(long, requires = "pgn")]
    append: bool,
    /// Queue it for a fleet, and return
    #[arg(long, conflicts_with_all = ["resume", "pgn"])]
    detach: bool,
    /// Exit with 3 if the verdict is H0, and with 4 if it is undecided
    #[arg(long, conflicts_with = "detach")]
    exit_status: bool,
    #[command(flatten)]
    worker: WorkerOptions,
    #[command(flatten)]
    options: RunOptions,
}

pub(crate) async fn play_match(globals: &Globals, args: MatchArgs) -> Result<()> {
    let MatchArgs { first, opponents, round_robin, resume, pgn, append, detach, exit_status, worker, mut options } =
        args;
    let command = format!("match{}{}", path_option("--pgn", pgn.as_deref()), if append { " --append" } else { "" });
    let pgn = pgn.as_deref().map(OutFile::check).transpose()?;
    let larger_budget = resume.and_then(|_| options.games.take());
    let mut matches = Vec::new();
    if resume.is_some() {
        refuse_options_of_a_new_run(first.is_some() || options != RunOptions::default())?;
    } else {
        let first = first.expect("clap requires it without --resume");
        let players: Vec<EngineDraft> =
            [first].iter().chain(&opponents).map(|player| player.parse()).collect::<Result<_, _>>()?;
        let set_up = |draft: &mut Draft| {
            options.clone().apply(draft)?;
            pgn.iter().try_for_each(|pgn| pgn.must_not_replace(draft.input_files()))
        };
        matches = if round_robin {
            let tournament = RoundRobin::new(players, set_up)?;
            let mut matches = resolve_all(globals, tournament.matches(), &worker)?;
            tournament.unite(&mut matches)?;
            matches
        } else {
            resolve_all(globals, gauntlet(&players, set_up)?, &worker)?
        };
    }
    if detach {
        return match &matches[..] {
            [single] => queue(globals, single).await,
            several => queue_family(globals, several, Succession::SideBySide).await,
        };
    }

    let play = async |session: &mut Session| {
        let statuses = match resume {
            Some(run) => carry_on(session, globals, run, larger_budget, &worker).await?,
            None => play_anew(session, globals, matches, &worker).await?,
        };
        let have_ended = statuses.iter().all(|status| foreground::require_end(globals, status).is_ok());
        // The command that resumes a match writes all of its games, so to append some now would double them.
        if let Some(pgn) = pgn.as_ref().filter(|_| have_ended || !append) {
            save_games(session, &statuses, pgn, append).await?;
        }
        Ok(statuses)
    };
    let statuses = Session::with(globals, Purpose::play(), play).await?;
    let is_one_of_several = statuses.len() == 1 && statuses[0].family().len() > 1;
    if statuses[0].tested.is_round_robin && !is_one_of_several {
        ratings::emit_ratings(globals, &statuses)?;
    } else if let [single] = &statuses[..] {
        emit_status(globals, single)?;
    } else {
        let matches: Value = statuses.iter().map(Status::to_json).collect();
        emit(globals, &json!({ "matches": matches }), |_| render::gauntlet(&statuses))?;
    }
    statuses.iter().try_for_each(|status| foreground::require_end_of(globals, status, &command))?;
    let worst = statuses.iter().map(Status::verdict_of_match).min();
    worst.filter(|_| exit_status).map_or(Ok(()), foreground::require_pass)
}

/// The first player against each of the others.
fn gauntlet(players: &[EngineDraft], set_up: impl Fn(&mut Draft) -> Result<()>) -> Result<Vec<Draft>> {
    let against = |opponent: &EngineDraft| {
        let mut draft = Draft::of_match(players[0].clone(), opponent.clone());
        set_up(&mut draft).map(|()| draft)
    };
    players[1..].iter().map(against).collect()
}

async fn play_anew(
    session: &mut Session,
    globals: &Globals,
    mut matches: Vec<Resolved>,
    worker: &WorkerOptions,
) -> Result<Vec<Status>> {
    if matches.len() > 1 {
        return foreground::run_family(session, globals, FamilyStart::New(matches, Succession::SideBySide), worker)
            .await;
    }
    let start = Start::New(matches.remove(0).into());
    Ok(vec![foreground::run(session, globals, start, worker, ignore_progress).await?])
}

/// A larger budget is for that one match. Without it, the rest of its gauntlet or round robin is played too.
async fn carry_on(
    session: &mut Session,
    globals: &Globals,
    run: u64,
    games: Option<u64>,
    worker: &WorkerOptions,
) -> Result<Vec<Status>> {
    let status = session.status(run).await?;
    if games.is_none() && status.family().len() > 1 && status.tested.stage.is_none() {
        return foreground::run_family(session, globals, FamilyStart::Resume(run), worker).await;
    }
    Ok(vec![foreground::run(session, globals, Start::Resume { run, games }, worker, ignore_progress).await?])
}

async fn save_games(session: &mut Session, statuses: &[Status], pgn: &OutFile, append: bool) -> Result<()> {
    let mut writer = if append { pgn.open_to_append()? } else { pgn.open()? };
    for status in statuses {
        write_games(session, status.run, |games| writer.append(games)).await?;
    }
    if let Some(kept) = writer.finish_keeping_what_is_lost()? {
        remark(format!("warning: {} held other games, which are now in {}", pgn.path().display(), kept.display()));
    }
    Ok(())
}
