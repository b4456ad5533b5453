//! `data generate`: a self-play run, whose games become files of training data.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use opposition_spec::project::Project;
use opposition_spec::status::{KindName, Progress, RunStatus, State};
use opposition_spec::{DataFormat, Draft, DraftLimit, EngineDraft};
use serde_json::json;

use super::USUAL_NODES;
use super::collect::{Collection, Collector};
use crate::failure::bad_input;
use crate::foreground::{self, Start, path_option, require_end_of};
use crate::globals::Globals;
use crate::output::{emit, remark, warn};
use crate::render;
use crate::resolve::{audience, current_project, resolve};
use crate::run_options::split_option;
use crate::session::{Purpose, Session};
use crate::worker::WorkerOptions;

const USUAL_GAMES: u64 = 10_000;

const EXAMPLES: &str = "Examples:
  opposition data generate --games 100000 --out data    # beside a project file, its engine plays
  opposition data generate --player cmd=./my-engine --nodes 5000 --format viriformat --games 100000 --out data
  opposition data generate --player git=URL --genfens --format viriformat --out data --coordinator HOST:7171
  opposition data generate --player builtin --games 100000 --out shards
  opposition train eval shards/*.data --out next.safetensors";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct GenerateArgs {
    /// The folder for the files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// [default: 10000]
    #[arg(long, value_name = "N")]
    games: Option<u64>,
    /// Carry on an interrupted run; a larger --games extends it
    #[arg(long, value_name = "RUN", conflicts_with = "NewRun")]
    resume: Option<u64>,
    /// [default: viriformat beside a project file unless --player is given, else records; a resumed run keeps its own]
    #[arg(long, value_enum)]
    format: Option<DataFormat>,
    /// The games in each file
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = value_parser!(u64).range(2..=100_000))]
    shard_games: u64,
    #[command(flatten)]
    new_run: NewRun,
    #[command(flatten)]
    worker: WorkerOptions,
}

/// What a resumed run has already.
#[derive(Args)]
struct NewRun {
    /// Who plays and scores, written as for `match`; or `project`, for the commit that is checked out [default: project
    /// beside a project file, else builtin]
    #[arg(long, value_name = "PLAYER")]
    player: Option<String>,
    /// Set one of its options, such as the one that makes its node limit soft; may be repeated
    #[arg(long = "option", value_name = "NAME=VALUE")]
    options: Vec<String>,
    /// Nodes a move [default: 5000]
    #[arg(long, value_name = "N", group = "limit", value_parser = value_parser!(u64).range(1..))]
    nodes: Option<u64>,
    /// Plies of search a move
    #[arg(long, value_name = "N", group = "limit")]
    depth: Option<u32>,
    /// Milliseconds a move
    #[arg(long, value_name = "MS", group = "limit")]
    movetime: Option<u32>,
    /// A clock, as [moves/]seconds[+increment]; or N=20000, D=8 or MT=100
    #[arg(long, value_name = "LIMIT", group = "limit")]
    tc: Option<DraftLimit>,
    /// End games that are won or drawn early, as a match does
    #[arg(long)]
    adjudicate: bool,
    /// End games by Syzygy tables with up to this many pieces
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(3..=7))]
    syzygy_pieces: Option<u32>,
    /// Have the engine make the openings by its `genfens` command, with these further words
    #[arg(long, value_name = "ARGS", num_args = 0..=1, default_missing_value = "", conflicts_with = "book")]
    genfens: Option<String>,
    /// Openings as EPD, FEN or PGN; without it they are made from the seed
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// Without a clock, the same seed gives the same games [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Among one owner's runs, higher goes first [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<i32>,
    /// What status and SQL call the run
    #[arg(long)]
    name: Option<String>,
}

impl NewRun {
    /// Also returns the format that suits it, if none is asked for.
    fn player(&self, globals: &Globals) -> Result<(EngineDraft, Option<DataFormat>)> {
        let (project, format) = match self.player.as_deref() {
            Some("project") => (current_project()?, None),
            Some(player) => return Ok((player.parse()?, None)),
            None => match Project::find(&std::env::current_dir()?)? {
                Some(project) => (project, Some(DataFormat::Viriformat)),
                None => return Ok((EngineDraft::default(), None)),
            },
        };
        remark(format!("playing the engine of {}", project.path().display()));
        let (player, warnings) = project.player(audience(globals)?)?;
        warn(&warnings);
        Ok((player, format))
    }

    fn draft(&self, globals: &Globals) -> Result<Draft> {
        let by_flags = DraftLimit { nodes: self.nodes, depth: self.depth, move_time_ms: self.movetime, clock: None };
        let limit = self.tc.unwrap_or(by_flags);
        let (mut player, format) = self.player(globals)?;
        if ![limit, player.limit].contains(&DraftLimit::default()) {
            return Err(bad_input("the player has a limit of its own, so the run's would have no effect; remove one"));
        }
        player.limit = player.limit.or(limit);
        for option in &self.options {
            let (name, value) = split_option(option)?;
            player.set_option(&name, &value);
        }
        let mut draft = Draft::self_play(&player, USUAL_NODES);
        draft.data_format = format;
        let mut adjudication = if self.adjudicate { Draft::USUAL_ADJUDICATION } else { Default::default() };
        adjudication.syzygy_pieces = self.syzygy_pieces.unwrap_or(0);
        draft.adjudication = Some(adjudication);
        draft.seed = self.seed;
        draft.priority = self.priority;
        draft.book.clone_from(&self.book);
        draft.genfens.clone_from(&self.genfens);
        draft.name.clone_from(&self.name);
        Ok(draft)
    }
}

impl GenerateArgs {
    fn start(&self, globals: &Globals) -> Result<Start> {
        if let Some(run) = self.resume {
            return Ok(Start::Resume { run, games: self.games });
        }
        let mut draft = self.new_run.draft(globals)?;
        draft.games = self.games.or(Some(USUAL_GAMES));
        draft.data_format = self.format.or(draft.data_format);
        if draft.genfens.is_some() {
            remark("the engine makes its openings first, on this machine");
        }
        Ok(Start::New(resolve(globals, draft, &self.worker)?.into()))
    }

    /// Writes what a resumed run has waiting, which might else have it paused again at once. Returns its state too.
    async fn resume_collecting(&self, session: &mut Session, run: u64) -> Result<(Collector, State)> {
        let progress = session.summary(run).await?.progress;
        if progress.kind_name() != KindName::Data {
            return Err(bad_input(format!("run {run} is no self-play; `opposition status` lists the runs")));
        }
        let format = session.definition(run).await?.data_format();
        if self.format.is_some_and(|asked| asked != format) {
            return Err(bad_input(format!("run {run} began in the other format, and keeps it; leave out --format")));
        }
        let mut collector = Collector::open(session, run, &self.out, self.shard_games).await?;
        let state = progress.state;
        // The rest of a run that is about to be extended would make a short file.
        let coming_state = if state == State::Stopped { state } else { State::Queued };
        collector.collect(session, &Progress { state: coming_state, ..progress }).await?;
        Ok((collector, state))
    }

    /// Returns when the run has ended or a signal has come.
    async fn play(&self, session: &mut Session, globals: &Globals, mut start: Start) -> Result<(RunStatus, Collector)> {
        let mut collector = None;
        if let Some(run) = self.resume {
            let (resumed, state) = self.resume_collecting(session, run).await?;
            if state == State::Stopped && self.games.is_none() {
                return Ok((session.status(run).await?, resumed));
            }
            collector = Some(resumed);
        }
        loop {
            let mut is_reopened = false;
            let collect = async |session: &mut Session, progress: &Progress| {
                let collector = self.collector_of(session, progress.run, &mut collector).await?;
                is_reopened = collector.collect(session, progress).await? && !progress.state.is_active();
                Ok(())
            };
            let status = foreground::run(session, globals, start, &self.worker, collect).await?.status;
            let run = status.progress.run;
            if !is_reopened {
                self.collector_of(session, run, &mut collector).await?;
                return Ok((status, collector.expect("it has just been opened")));
            }
            start = Start::Resume { run, games: None };
        }
    }

    /// A new run's collector is opened as soon as the run has a number.
    async fn collector_of<'a>(
        &self,
        session: &mut Session,
        run: u64,
        collector: &'a mut Option<Collector>,
    ) -> Result<&'a mut Collector> {
        match collector {
            Some(collector) => Ok(collector),
            None => Ok(collector.insert(Collector::open(session, run, &self.out, self.shard_games).await?)),
        }
    }
}

pub async fn generate(globals: &Globals, args: GenerateArgs) -> Result<()> {
    let (start, folder) = (args.start(globals)?, args.out.as_path());
    let usable = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    usable.map_err(|error| bad_input(format!("cannot write in {}: {error}; give another --out", folder.display())))?;
    let work = async |session: &mut Session| {
        let (status, collector) = args.play(session, globals, start).await?;
        let replayed_for = session.summary(status.progress.run).await?.background.replayed_for;
        if !replayed_for.is_empty() {
            remark(format!("the games of the quarantined {} were played again", replayed_for.join(", ")));
        }
        Ok((collector.finish(session, &status.progress).await?, status))
    };
    let (collection, status) = Session::with(globals, Purpose::play(), work).await?;

    report_gaps(&collection, &status);
    let Progress { run, state, games, .. } = status.progress;
    let Collection { files, records, .. } = collection;
    let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    emit(globals, &json!({ "run": run, "state": state, "games": games, "records": records, "files": names }), |_| {
        let (records, files) = (render::count(records, "position"), render::count(files.len() as u64, "file"));
        format!("run {run}: {state}, {games} games; {records} in {files} in {}\n", folder.display())
    })?;
    require_end_of(globals, &status.progress, &format!("data generate{}", path_option("--out", Some(folder))))
}

/// Names the games of the run that are not in the folder.
fn report_gaps(collection: &Collection, status: &RunStatus) {
    if !status.tainted_by.is_empty() {
        remark(format!(
            "warning: {} are left out, since the quarantined {} played them or others in their files; such files are in {}",
            render::count(collection.withheld_games, "game"),
            status.tainted_by.join(", "),
            collection.hidden_path.display()
        ));
    }
    if let Some(missing) = collection.files.iter().find(|file| !file.exists()) {
        remark(format!(
            "warning: {} is missing; an earlier command may have written it to another folder",
            missing.display()
        ));
    }
}
