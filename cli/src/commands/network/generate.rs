//! `data generate`: a self-play run, whose games move from the database into files as they come in.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use opposition_proto::Shard;
use opposition_spec::Draft;
use opposition_spec::status::{KindName, Progress, State};
use opposition_trainer::evaluator::{ShardFile, shard_path};
use serde_json::json;

use super::{USUAL_NODES, from_trainer};
use crate::failure::bad_input;
use crate::foreground::{self, Start, path_option, require_end_of};
use crate::globals::Globals;
use crate::output::{emit, remark};
use crate::render;
use crate::run_options::resolve;
use crate::session::{Purpose, Session};
use crate::worker::WorkerOptions;

const USUAL_GAMES: u64 = 10_000;

const EXAMPLES: &str = "Examples:
  opposition data generate --games 100000 --out shards
  opposition data generate --player builtin,net=mine.safetensors --out shards --seed 2 --coordinator HOST:7171
  opposition train eval shards/*.data --out next.safetensors";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct GenerateArgs {
    /// The folder for the files of records
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// [default: 10000]
    #[arg(long, value_name = "N")]
    games: Option<u64>,
    /// Carry on an interrupted run; a larger --games extends it
    #[arg(long, value_name = "RUN", conflicts_with_all = ["player", "nodes", "book", "seed", "priority", "name"])]
    resume: Option<u64>,
    /// Who plays and scores, written as for `match`
    #[arg(long, value_name = "PLAYER", default_value = "builtin")]
    player: String,
    /// Nodes a move
    #[arg(long, value_name = "N", default_value_t = USUAL_NODES, value_parser = value_parser!(u64).range(1..))]
    nodes: u64,
    /// Openings as EPD, FEN or PGN; without it they are made from the seed
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// The same seed gives the same games, so give each run its own [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// On a fleet, higher goes first [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<i32>,
    /// What status and SQL call the run
    #[arg(long)]
    name: Option<String>,
    /// The games in each file
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = value_parser!(u64).range(2..=100_000))]
    shard_games: u64,
    #[command(flatten)]
    worker: WorkerOptions,
}

impl GenerateArgs {
    fn start(&self, globals: &Globals) -> Result<Start> {
        if let Some(run) = self.resume {
            return Ok(Start::Resume { run, games: self.games });
        }
        let mut draft = Draft::self_play(&self.player.parse()?, self.nodes);
        draft.games = self.games.or(Some(USUAL_GAMES));
        draft.seed = self.seed;
        draft.priority = self.priority;
        draft.book.clone_from(&self.book);
        draft.name.clone_from(&self.name);
        Ok(Start::New(resolve(globals, draft, &self.worker)?.into()))
    }
}

pub async fn generate(globals: &Globals, args: GenerateArgs) -> Result<()> {
    let (start, folder) = (args.start(globals)?, args.out.as_path());
    let usable = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    usable.map_err(|error| bad_input(format!("cannot write in {}: {error}; give another --out", folder.display())))?;
    let work = async |session: &mut Session| {
        if let Some(run) = args.resume
            && session.summary(run).await?.progress.kind_name() != KindName::Data
        {
            return Err(bad_input(format!("run {run} is no self-play; `opposition status` lists the runs")));
        }
        let mut collector = Collector { folder, shard_pairs: args.shard_games.div_ceil(2), collected: 0 };
        let collect = async |session: &mut Session, progress: &Progress| collector.collect(session, progress).await;
        let status = foreground::run(session, globals, start, &args.worker, collect).await?.status;
        Ok((session.shards(status.progress.run).await?, status))
    };
    let (shards, status) = Session::with(globals, Purpose::play(), work).await?;

    let files: Vec<_> = shards.iter().flat_map(|shard| &shard.file).map(|file| shard_path(folder, file)).collect();
    if let Some(missing) = files.iter().find(|file| !file.exists()) {
        remark(format!(
            "warning: {} is missing; an earlier command may have written it to another folder",
            missing.display()
        ));
    }
    let Progress { run, state, games, .. } = status.progress;
    let records = shards.iter().map(|shard| shard.records).sum();
    let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    emit(globals, &json!({ "run": run, "state": state, "games": games, "records": records, "files": names }), |_| {
        let (records, files) = (render::count(records, "record"), render::count(files.len() as u64, "file"));
        format!("run {run}: {state}, {games} games; {records} in {files} in {}\n", folder.display())
    })?;
    require_end_of(globals, &status.progress, &format!("data generate{}", path_option("--out", Some(folder))))
}

struct Collector<'a> {
    folder: &'a Path,
    shard_pairs: u64,
    /// The pairs that were in files when it last looked.
    collected: u64,
}

impl Collector<'_> {
    /// Writes every shard that is full, and at the end of the run the rest.
    async fn collect(&mut self, session: &mut Session, progress: &Progress) -> Result<()> {
        let (run, played) = (progress.run, progress.games / 2);
        let least = if matches!(progress.state, State::Finished | State::Stopped) { 1 } else { self.shard_pairs };
        // The count of played pairs falls after a `redo`.
        while played < self.collected || played - self.collected >= least {
            self.collected = session.shards(run).await?.last().map_or(0, |shard| shard.end_pair);
            if played < self.collected + least {
                break;
            }
            let end_pair = played.min(self.collected + self.shard_pairs);
            self.write(session, Shard { run, first_pair: self.collected, end_pair, ..Shard::default() }).await?;
            self.collected = end_pair;
        }
        Ok(())
    }

    /// The file comes first. If the command dies before it is listed, the next one writes the same file again.
    async fn write(&self, session: &mut Session, shard: Shard) -> Result<()> {
        let (mut file, mut next) = (ShardFile::default(), shard.first_pair);
        while next < shard.end_pair {
            let page = session.games(shard.run, next).await?;
            ensure!(
                page.first().is_some_and(|pair| pair.number == next),
                "another command is collecting run {}",
                shard.run
            );
            for (pair, _) in page.iter().zip(next..shard.end_pair).take_while(|(pair, number)| pair.number == *number) {
                file.add(pair);
                next += 1;
            }
        }
        let saved = file.save(self.folder).map_err(from_trainer)?;
        session.add_shard(&Shard { records: file.records(), file: Some(saved), ..shard }).await
    }
}
