//! `data label` and `data export`.

use std::cell::Cell;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result};
use clap::{Args, Subcommand, value_parser};
use opposition_core::record::Record;
use opposition_core::{Evaluator, Limits};
use opposition_trainer::evaluator::{self, DataFile, LabelJob, Teacher};
use serde_json::json;

use super::generate::{GenerateArgs, generate};
use super::{NetworkOption, USUAL_NODES, from_trainer};
use crate::failure::bad_input;
use crate::globals::{Globals, thread_count, threads_or_all};
use crate::out_file::{OutFile, must_not_replace};
use crate::output::{emit, remark};
use crate::progress::{Progress, interrupted};
use crate::render;

#[derive(Subcommand)]
pub enum DataCommand {
    /// Play self-play games here or on a fleet, and write them as training data
    Generate(Box<GenerateArgs>),
    /// Score quiet positions from games or books, for `train eval`
    Label(LabelArgs),
    /// Write records as `FEN | score | result` lines, from White's side; an unknown result is left out
    Export(ExportArgs),
}

#[derive(Args)]
pub struct LabelArgs {
    /// PGN, EPD or FEN files
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// The file of records; the same command carries on an unfinished one
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// A UCI engine to score with [default: the built-in engine]
    #[arg(long, value_name = "PATH", conflicts_with = "net")]
    teacher: Option<PathBuf>,
    #[command(flatten)]
    network: NetworkOption,
    /// Nodes for each position [default: 5000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    nodes: Option<u64>,
    /// Search each position to this depth instead
    #[arg(long, value_name = "N", conflicts_with = "nodes", value_parser = value_parser!(u8).range(1..=100))]
    depth: Option<u8>,
    /// Take one position in this many from a game
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u32).range(1..))]
    every: u32,
    /// Label not each position but up to this many of those one move later, all in one MultiPV search
    #[arg(long, value_name = "N", requires = "teacher", value_parser = value_parser!(u8).range(1..))]
    successors: Option<u8>,
    /// Stop after this many positions [default: at the end of the input]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    positions: Option<u64>,
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// [default: every core]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<u16>,
}

#[derive(Args)]
pub struct ExportArgs {
    /// Files that `data label` or `data generate` has made
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Leave out the positions that no game went through, which have no result
    #[arg(long)]
    only_with_results: bool,
}

pub async fn run(globals: &Globals, command: DataCommand) -> Result<()> {
    match command {
        DataCommand::Generate(args) => generate(globals, *args).await,
        DataCommand::Label(args) => label(globals, args),
        DataCommand::Export(args) => export(globals, &args),
    }
}

fn label(globals: &Globals, args: LabelArgs) -> Result<()> {
    must_not_replace(
        &args.out,
        args.inputs.iter().chain(&args.teacher).chain(&args.network.net).map(PathBuf::as_path),
    )?;
    let teacher = match args.teacher {
        // A bare name is looked up on the PATH, unless such a file is right here.
        Some(program) if program.is_file() => Teacher::Uci(Path::new(".").join(program)),
        Some(program) => Teacher::Uci(program),
        None => Teacher::Builtin(Evaluator::Moe(args.network.load()?)),
    };
    let nodes = args.depth.is_none().then(|| args.nodes.unwrap_or(USUAL_NODES));
    let job = LabelJob {
        inputs: args.inputs,
        out: args.out,
        teacher,
        limits: Limits { nodes, depth: args.depth, ..Limits::default() },
        every: args.every,
        successors: args.successors.map_or(0, usize::from),
        positions: args.positions,
        seed: args.seed,
        threads: threads_or_all(args.threads),
    };
    let mut progress = Progress::new("positions")?;
    let done = evaluator::label(&job, |now| progress.show(now.positions, job.positions, "")).map_err(from_trainer)?;
    if progress.flow().is_break() {
        return Err(interrupted());
    }
    drop(progress);
    if let Some(problem) = &done.first_problem {
        remark(format!("skipped {}; the first: {problem}", render::count(done.broken_games, "broken game")));
    }
    let name = job.out.display().to_string();
    let object =
        json!({ "file": name, "positions": done.positions, "records": done.records, "skipped": done.broken_games });
    emit(globals, &object, |_| format!("{name} holds {}\n", render::count(done.records, "record")))
}

fn export(globals: &Globals, args: &ExportArgs) -> Result<()> {
    const BUFFER_BYTES: usize = 1 << 16;
    static WITHOUT_RESULTS: Once = Once::new();
    let files: Vec<_> =
        args.inputs.iter().map(|path| DataFile::open(path).map_err(from_trainer)).collect::<Result<_>>()?;
    let records = Cell::new(0);
    let is_wanted = |record: &Record| {
        if record.outcome.is_none() && args.only_with_results {
            return false;
        }
        if record.outcome.is_none() {
            WITHOUT_RESULTS.call_once(|| {
                remark("warning: some positions have no result, so their lines have two fields; --only-with-results leaves them out");
            });
        }
        records.set(records.get() + 1);
        true
    };
    let all = files.iter().flat_map(DataFile::iter).map(|record| record.map_err(from_trainer));
    let mut lines = all.filter(|record| record.as_ref().map_or(true, is_wanted));
    let Some(path) = &args.out else {
        if globals.json {
            return Err(bad_input("the records are not JSON; with --json, name a file for them with --out"));
        }
        let mut out = BufWriter::new(std::io::stdout().lock());
        let written =
            lines.try_for_each(|record| Ok(writeln!(out, "{}", record?)?)).and_then(|()| anyhow::Ok(out.flush()?));
        // A reader that has seen enough, such as `head`, is no error.
        let is_closed = |error: &std::io::Error| error.kind() == ErrorKind::BrokenPipe;
        return written.or_else(|error| if error.downcast_ref().is_some_and(is_closed) { Ok(()) } else { Err(error) });
    };
    must_not_replace(path, args.inputs.iter().map(PathBuf::as_path))?;
    let file = OutFile::check(path)?;
    let (mut writer, mut text) = (file.open()?, String::new());
    for record in lines {
        text += &format!("{}\n", record?);
        if text.len() >= BUFFER_BYTES {
            writer.append(&std::mem::take(&mut text))?;
        }
    }
    writer.append(&text).and_then(|()| writer.finish()).context("the export is not complete")?;
    let (name, records) = (path.display().to_string(), records.get());
    emit(globals, &json!({ "file": name, "records": records }), |_| {
        format!("wrote {} to {name}\n", render::count(records, "record"))
    })
}
