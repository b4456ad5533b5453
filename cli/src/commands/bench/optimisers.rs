//! `bench optimisers`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use opposition_bench::study::{Entrant, Problem, RealGames, Study, UciEngine};
use opposition_model::MAX_GAMES;

use crate::globals::{Globals, thread_count, threads_or_all};
use crate::output::{emit, remark};
use crate::run_options::split_option;

#[derive(Args)]
pub(crate) struct OptimisersArgs {
    /// Tune the built-in engine instead of a simulated one; this takes most of an hour of CPU time
    #[arg(long)]
    real: bool,
    /// Simulated: bowl-5, bowl-30, bowl-190, tuned, coupled, stepped, flat, cliff; with best values that depend on the
    /// limit, drift-none, drift-few, drift-all, drift-against, drift-further, drift-far.
    /// Real: material, scattered, eval, eval-wide, eval-off, search-off, and uci with --engine; with few parameters,
    /// for --calibrate, low-pieces, queen, terms, margins
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    problems: Vec<Problem>,
    /// guided, ladder (as `tune --for`), classic or spsa, each with any settings after colons: x3 (times the cost),
    /// window=N; for guided and ladder memory or wrong-memory, with --earlier; for guided no-opposites, no-archive, no-history or no-population; for classic no-opposites and
    /// no-history; for spsa c=SHARE_OF_INTERVAL and r=RATE
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    optimisers: Vec<Entrant>,
    /// Runs of each optimiser on each problem [default: 8, or 3 to compare on real games]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=10_000))]
    seeds: Option<u64>,
    /// The first seed
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// The cost of each tune in games at --nodes, in place of each problem's own budget
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(2..=MAX_GAMES))]
    games: Option<u64>,
    /// Fresh games that rate each answer against its start
    #[arg(long, value_name = "N", default_value_t = 4400, value_parser = value_parser!(u64).range(20..=MAX_GAMES))]
    rating_games: u64,
    /// Find the first optimiser's lead by playing its answer against each other one, for this many games
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(20..=MAX_GAMES))]
    duel_games: Option<u64>,
    /// Nodes a move
    #[arg(long, value_name = "N", default_value_t = 250, value_parser = value_parser!(u64).range(1..))]
    nodes: u64,
    /// Rate each answer at these nodes too; may be repeated
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    rate_at: Vec<u64>,
    /// Openings; some are kept for rating [default: generated openings]
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// Tune this UCI engine
    #[arg(long, value_name = "PATH", requires = "params")]
    engine: Option<PathBuf>,
    /// Its parameters, as for `tune`
    #[arg(long, value_name = "FILE", requires = "engine")]
    params: Option<PathBuf>,
    /// Set one of its options; may be repeated
    #[arg(long = "option", value_name = "NAME=VALUE", requires = "engine")]
    options: Vec<String>,
    /// Runs at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<u16>,
    /// Keep each finished run in this file, and skip the runs that it already holds
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,
    /// The journal of an earlier study; `memory` draws on its tune of the same problem, optimiser and seed
    #[arg(long, value_name = "FILE")]
    earlier: Option<PathBuf>,
    /// Compare no optimisers, but check guided's importance, uncertainty and forecast against further games
    #[arg(long, conflicts_with_all = ["optimisers", "journal", "earlier", "plot", "rate_at", "duel_games"])]
    calibrate: bool,
    /// Draw Elo against cost, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

pub(crate) fn run(globals: &Globals, args: OptimisersArgs) -> Result<()> {
    if let Some(plot) = &args.plot {
        let inputs = [&args.book, &args.engine, &args.params, &args.journal, &args.earlier].into_iter().flatten();
        crate::out_file::OutFile::check(plot)?.must_not_replace(inputs.map(PathBuf::as_path))?;
    }
    let options = args.options.iter().map(|option| split_option(option)).collect::<Result<_>>()?;
    let engine = args.engine.zip(args.params);
    let real_games = RealGames {
        nodes: args.nodes,
        rating_games: args.rating_games,
        further_nodes: args.rate_at,
        book: args.book,
        engine: engine.map(|(program, parameter_file)| UciEngine { program, parameter_file, options }),
        cache_folder: globals.cache_folder().unwrap_or_else(|_| std::env::temp_dir()),
    };
    let study = Study {
        prefers_real: args.real,
        problems: args.problems,
        entrants: args.optimisers,
        first_seed: args.seed,
        seeds: args.seeds,
        games: args.games,
        real_games,
        duel_games: args.duel_games,
        earlier: args.earlier,
        threads: threads_or_all(args.threads),
        journal: args.journal,
        plot: args.plot,
    };
    if args.calibrate {
        return emit(globals, &study.calibrate(|line: &str| remark(line))?, ToString::to_string);
    }
    emit(globals, &study.run(|line: &str| remark(line))?, ToString::to_string)
}
