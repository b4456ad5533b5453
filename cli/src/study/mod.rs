//! `bench optimisers`: gives each optimiser the same start, openings and budget, and rates what it finds.

mod entrant;
mod games;
mod journal;
mod plot;
mod problem;
mod report;

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result};
use opposition_optimiser::simulation::SimulatedEngine;

use self::entrant::Entrant;
use self::games::Arena;
use self::journal::{Journal, Key, Outcome};
use self::problem::{Kind, Problem};
pub use self::report::Report;
use self::report::Row;
use crate::globals::{thread_count, threads_or_all};

const SIMULATED_ENTRANTS: &str = "guided,guided:no-opposites,guided:no-archive,guided:no-history,guided:no-population,\
                                  classic,spsa,spsa:x3,spsa:c=0.15";
const REAL_ENTRANTS: &str = "guided,spsa:x3,spsa:c=0.15";
const MOST_GAMES: u64 = 1_000_000_000;

/// Compares the optimisers, on a simulated engine or on real games.
#[derive(clap::Args, Debug)]
pub struct Args {
    /// Tune the built-in engine instead of a simulated one; this takes most of an hour of CPU time
    #[arg(long)]
    real: bool,
    /// Simulated: bowl-5, bowl-30, bowl-190, tuned, coupled, stepped, flat, cliff.
    /// Real: material, scattered, eval, eval-wide
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    problems: Vec<Problem>,
    /// guided, classic or spsa, each with any settings after colons: x3 (times the games), window=N;
    /// for guided no-opposites, no-archive, no-history or no-population; for classic no-opposites and no-history;
    /// for spsa c=SHARE_OF_INTERVAL and r=RATE
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    optimisers: Vec<Entrant>,
    /// Runs of each optimiser on each problem [default: 8 simulated, 3 real]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=10_000))]
    seeds: Option<u64>,
    /// The first seed
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// Tuning games, in place of each problem's own budget
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(2..=MOST_GAMES))]
    games: Option<u64>,
    /// Fresh games that rate each answer against its start
    #[arg(long, value_name = "N", default_value_t = 4400, value_parser = clap::value_parser!(u64).range(20..=MOST_GAMES))]
    rating_games: u64,
    /// Nodes a move
    #[arg(long, value_name = "N", default_value_t = 250, value_parser = clap::value_parser!(u64).range(1..))]
    nodes: u64,
    /// Openings; the last fifth is kept for rating [default: generated openings]
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// Runs at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<u16>,
    /// Keep each finished run in this file, and skip the runs that it already holds
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,
    /// Draw Elo against games, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

/// One optimiser on one problem with one seed.
struct Run<'a> {
    problem: &'a Problem,
    entrant: &'a Entrant,
    key: Key,
}

pub fn run(args: Args) -> Result<Report> {
    let problems = if args.problems.is_empty() { Problem::usual(args.real) } else { args.problems.clone() };
    let is_real = args.real || problems.iter().any(Problem::is_real);
    let mut entrants = args.optimisers.clone();
    if entrants.is_empty() {
        let usual = if is_real { REAL_ENTRANTS } else { SIMULATED_ENTRANTS };
        entrants = usual.split(',').map(|text| text.parse().expect("the usual entrants are valid")).collect();
    }
    let seeds = args.seeds.unwrap_or(if is_real { 3 } else { 8 });
    let arena = Arena::new(args.nodes, args.book.as_deref(), args.rating_games.div_ceil(2))?;

    let mut runs = Vec::new();
    for problem in &problems {
        for entrant in &entrants {
            let key = |seed| Key {
                problem: problem.name.to_owned(),
                optimiser: entrant.name.clone(),
                games: 2 * entrant.pairs(args.games.unwrap_or(problem.games)),
                seed: u64::from(args.seed) + seed,
                conditions: if problem.is_real() { arena.conditions.clone() } else { "simulated".to_owned() },
            };
            runs.extend((0..seeds).map(|seed| Run { problem, entrant, key: key(seed) }));
        }
    }

    let journal = Mutex::new(Journal::open(args.journal.as_deref())?);
    let threads = threads_or_all(args.threads);
    play_missing(&runs, &arena, &journal, threads)?;

    let journal = journal.into_inner().expect("no run panicked");
    let row = |runs: &[Run]| Row::new(&runs[0].key, runs.iter().filter_map(|run| journal.get(&run.key)));
    let report = Report {
        conditions: is_real.then_some(arena.conditions),
        first_seed: args.seed,
        rows: runs.chunks(seeds as usize).map(row).collect(),
    };
    if let Some(path) = &args.plot {
        let svg = plot::Plot(&report.rows).to_string();
        std::fs::write(path, svg).with_context(|| format!("cannot write the plot to {}", path.display()))?;
    }
    Ok(report)
}

fn play_missing(runs: &[Run], arena: &Arena, journal: &Mutex<Journal>, threads: usize) -> Result<()> {
    let journal = || journal.lock().expect("no run panicked");
    let missing: Vec<&Run> = runs.iter().filter(|run| journal().get(&run.key).is_none()).collect();
    let next = AtomicUsize::new(0);
    let work = || -> Result<()> {
        while let Some(run) = missing.get(next.fetch_add(1, Ordering::Relaxed)) {
            let outcome = run.play(arena)?;
            if run.problem.is_real() {
                let Key { problem, optimiser, games, seed, .. } = &run.key;
                eprintln!("{problem}, {optimiser}, {games} games, seed {seed}: {:+.1} Elo", outcome.elo);
            }
            journal().add(run.key.clone(), outcome)?;
        }
        Ok(())
    };
    let work_or_stop_all = || work().inspect_err(|_| next.store(missing.len(), Ordering::Relaxed));
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads.min(missing.len())).map(|_| scope.spawn(work_or_stop_all)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no run panicked"))
    })
}

impl Run<'_> {
    fn play(&self, arena: &Arena) -> Result<Outcome> {
        let (seed, pairs) = (self.key.seed, self.key.games / 2);
        match self.problem.kind {
            Kind::Real(parameters) => arena.tune_and_rate(self.entrant.tuner(parameters(seed), pairs, seed)),
            Kind::Simulated { landscape, parameters, start_loss } => {
                let engine = SimulatedEngine::new(landscape, parameters, start_loss, seed);
                let mut tuner = self.entrant.tuner(engine.parameters(), pairs, seed);
                let elo = start_loss - engine.tune(&mut tuner);
                Ok(Outcome { elo, elo_error: 0.0, values: Vec::new(), forecast: tuner.forecast(pairs) })
            }
        }
    }
}

#[cfg(test)]
mod tests;
