//! `data label`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, value_parser};
use opposition_core::{Evaluator, Limits};
use opposition_trainer::evaluator::{self, LabelJob, Teacher};
use serde_json::json;

use super::{NetworkOption, USUAL_NODES};
use crate::globals::{Globals, thread_count, threads_or_all};
use crate::out_file::must_not_replace;
use crate::output::{emit, remark};
use crate::progress::{Progress, interrupted};
use crate::render;

#[derive(Args)]
pub(crate) struct LabelArgs {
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

pub(crate) fn label(globals: &Globals, args: LabelArgs) -> Result<()> {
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
    let done = evaluator::label(&job, |now| progress.show(now.positions, job.positions, ""))?;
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
