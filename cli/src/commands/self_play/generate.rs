//! The command itself: plays the run, and collects its games meanwhile.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use opposition_model::DataFormat;
use opposition_model::status::{State, Status};
use serde_json::json;

use super::collector::{Collection, Collector};
use super::new_run::NewRun;
use crate::failure::bad_input;
use crate::foreground::{self, Start, path_option, require_end_of};
use crate::globals::Globals;
use crate::output::{emit, remark};
use crate::render;
use crate::resolve::resolve;
use crate::run_options::refuse_options_of_a_new_run;
use crate::session::{Purpose, Session};
use crate::worker_options::WorkerOptions;

const USUAL_GAMES: u64 = 10_000;

const EXAMPLES: &str = "Examples:
  opposition data generate --games 100000 --out data    # beside a project file, its engine plays
  opposition data generate --player cmd=./my-engine --nodes 5000 --format viriformat --games 100000 --out data
  opposition data generate --player git=URL --genfens --format viriformat --out data --coordinator HOST:7171
  opposition data generate --player builtin --games 100000 --out shards
  opposition train eval shards/*.data --out next.safetensors";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("nodes", |flag| flag.help("Nodes a move [default: 5000]")))]
pub(crate) struct GenerateArgs {
    /// The folder for the files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// [default: 10000]
    #[arg(long, value_name = "N")]
    games: Option<u64>,
    /// Carry on an interrupted run; a larger --games extends it
    #[arg(long, value_name = "RUN")]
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

impl GenerateArgs {
    fn start(&self, globals: &Globals) -> Result<Start> {
        if let Some(run) = self.resume {
            refuse_options_of_a_new_run(self.new_run != NewRun::default())?;
            return Ok(Start::Resume { run, games: self.games });
        }
        let mut draft = self.new_run.clone().into_draft(globals, self.format)?;
        draft.set_games(self.games.unwrap_or(USUAL_GAMES));
        Ok(Start::New(resolve(globals, draft, &self.worker)?.into()))
    }

    /// Writes what a resumed run has waiting, which might else have it paused again at once. Returns its state too.
    async fn resume_collecting(&self, session: &mut Session, run: u64) -> Result<(Collector, State)> {
        let mut collector = Collector::open(session, run, &self.out, self.shard_games).await?;
        if self.format.is_some_and(|asked| asked != collector.format()) {
            return Err(bad_input(format!("run {run} began in the other format, and keeps it; leave out --format")));
        }
        let status = session.summary(run).await?;
        let state = status.state;
        let is_unplayable = session.run(run).await?.why_unplayable(opposition_play::core().signature).is_some();
        // The rest of a run that is about to go on would make a short file.
        let coming_state = if state == State::Stopped || is_unplayable { State::Stopped } else { State::Queued };
        collector.collect(session, &Status { state: coming_state, ..status }).await?;
        Ok((collector, state))
    }

    /// Returns when the run has ended or a signal has come.
    async fn play(&self, session: &mut Session, globals: &Globals, mut start: Start) -> Result<(Status, Collector)> {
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
            let collect = async |session: &mut Session, status: &Status| {
                let collector = self.collector_of(session, status.run, &mut collector).await?;
                is_reopened = collector.collect(session, status).await? && !status.state.is_active();
                Ok(())
            };
            let status = foreground::run(session, globals, start, &self.worker, collect).await?;
            let run = status.run;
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

pub(crate) async fn generate(globals: &Globals, args: GenerateArgs) -> Result<()> {
    let start = args.start(globals)?;
    let folder = args.out.as_path();
    let usable = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    usable.map_err(|error| bad_input(format!("cannot write in {}: {error}; give another --out", folder.display())))?;
    let work = async |session: &mut Session| {
        let (status, collector) = args.play(session, globals, start).await?;
        Ok((collector.finish(session, &status).await?, status))
    };
    let (collection, status) = Session::with(globals, Purpose::play(), work).await?;

    remark_on_games(&collection, &status);
    let Status { run, state, games, .. } = status;
    let Collection { files, records, .. } = collection;
    let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    emit(globals, &json!({ "run": run, "state": state, "games": games, "records": records, "files": names }), |_| {
        let (records, files) = (render::count(records, "position"), render::count(files.len() as u64, "file"));
        format!("run {run}: {state}, {games} games; {records} in {files} in {}\n", folder.display())
    })?;
    require_end_of(globals, &status, &format!("data generate{}", path_option("--out", Some(folder))))
}

/// Names the games of the run that are not in the folder, or that were played twice.
fn remark_on_games(collection: &Collection, status: &Status) {
    if !status.replayed_for.is_empty() {
        remark(format!("the games of the quarantined {} were played again", status.replayed_for.join(", ")));
    }
    let tainted_by = status.detail.as_ref().map_or(&[][..], |detail| &detail.tainted_by);
    if !tainted_by.is_empty() {
        remark(format!(
            "warning: {} are left out, since the quarantined {} played them or others in their files; \
             such files are in {}",
            render::count(collection.withheld_games, "game"),
            tainted_by.join(", "),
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
