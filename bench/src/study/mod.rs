//! `bench optimisers`: gives each optimiser the same start, openings and cost, and rates what it finds.

mod arena;
mod calibration;
mod entrant;
mod journal;
mod plot;
mod pool;
mod problem;
mod referee;
mod report;
mod simulated;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};
use opposition_optimiser::{Method, VERSION};

use self::arena::Arena;
pub use self::arena::{RealGames, UciEngine};
pub use self::calibration::Calibration;
pub use self::entrant::Entrant;
use self::journal::{Journal, Key, Measurement};
use self::problem::Kind;
pub use self::problem::Problem;
pub use self::report::Report;
use self::report::Row;

const SIMULATED_ENTRANTS: &str = "guided,guided:no-opposites,guided:no-archive,guided:no-history,guided:no-population,\
                                  classic,spsa,spsa:x3,spsa:c=0.15";
const REAL_ENTRANTS: &str = "guided,spsa:x3,spsa:c=0.15";
const LADDER_ENTRANTS: &str = "ladder,guided:x0.75,guided,guided:x2,spsa";

/// What to compare. An empty list or `None` stands for the usual choice.
#[derive(Clone, Debug)]
pub struct Study {
    /// Whether the usual problems are the real ones.
    pub prefers_real: bool,
    pub problems: Vec<Problem>,
    pub entrants: Vec<Entrant>,
    pub first_seed: u32,
    pub seeds: Option<u64>,
    /// The budget, as a cost in games at the full limit.
    pub games: Option<u64>,
    pub real_games: RealGames,
    /// Runs at a time.
    pub threads: usize,
    pub journal: Option<PathBuf>,
    pub plot: Option<PathBuf>,
}

/// One optimiser on one problem with one seed.
struct Run<'a> {
    problem: &'a Problem,
    entrant: &'a Entrant,
    key: Key,
}

impl Study {
    /// Plays the runs that the journal lacks. `announce` gets a line for each real one as it ends.
    pub fn run(&self, announce: impl Fn(&str) + Sync) -> Result<Report> {
        let problems = self.problems();
        let is_real = self.prefers_real || problems.iter().any(Problem::is_real);
        let entrants = self.entrants(&problems, is_real);
        let seeds = self.seeds.unwrap_or(if is_real { 3 } else { 8 });
        let arena = Arena(&self.real_games);

        let mut runs = Vec::new();
        let mut real_conditions: Vec<String> = Vec::new();
        for problem in &problems {
            let conditions = arena.conditions(problem)?;
            if problem.is_real() && !real_conditions.contains(&conditions) {
                real_conditions.push(conditions.clone());
            }
            for entrant in &entrants {
                // SPSA has no versions.
                let has_version = !problem.is_real() && entrant.method != Method::Spsa;
                let version = if has_version { format!(", version {VERSION}") } else { String::new() };
                let key = |seed| Key {
                    problem: problem.name.to_owned(),
                    optimiser: entrant.name.clone(),
                    games: 2 * entrant.pairs(self.games.unwrap_or(problem.games)),
                    seed: u64::from(self.first_seed) + seed,
                    conditions: format!("{conditions}{version}"),
                };
                runs.extend((0..seeds).map(|seed| Run { problem, entrant, key: key(seed) }));
            }
        }

        let journal = Mutex::new(Journal::open(self.journal.as_deref())?);
        play_missing(&runs, &arena, &journal, self.threads, announce)?;

        let journal = journal.into_inner().expect("no run panicked");
        let row = |runs: &[Run]| Row::new(&runs[0].key, runs.iter().filter_map(|run| journal.get(&run.key)));
        let conditions = (!real_conditions.is_empty()).then(|| real_conditions.join("; "));
        let report = Report::new(conditions, self.first_seed, runs.chunks(seeds as usize).map(row).collect());
        if let Some(path) = &self.plot {
            let svg = plot::Plot(&report.rows).to_string();
            std::fs::write(path, svg).with_context(|| format!("cannot write the plot to {}", path.display()))?;
        }
        Ok(report)
    }

    fn problems(&self) -> Vec<Problem> {
        if !self.problems.is_empty() {
            self.problems.clone()
        } else if self.real_games.engine.is_some() {
            vec![Problem::UCI]
        } else {
            Problem::usual(self.prefers_real)
        }
    }

    fn entrants(&self, problems: &[Problem], is_real: bool) -> Vec<Entrant> {
        if !self.entrants.is_empty() {
            return self.entrants.clone();
        }
        let usual = if problems.iter().any(Problem::is_for_the_ladder) {
            LADDER_ENTRANTS
        } else if is_real {
            REAL_ENTRANTS
        } else {
            SIMULATED_ENTRANTS
        };
        usual.split(',').map(|text| text.parse().expect("the usual entrants are valid")).collect()
    }
}

fn play_missing(
    runs: &[Run],
    arena: &Arena,
    journal: &Mutex<Journal>,
    threads: usize,
    announce: impl Fn(&str) + Sync,
) -> Result<()> {
    let journal = || journal.lock().expect("no run panicked");
    let missing: Vec<&Run> = runs.iter().filter(|run| journal().get(&run.key).is_none()).collect();
    let play = |run: &&Run| {
        let outcome = run.play(arena)?;
        if run.problem.is_real() {
            let Key { problem, optimiser, games, seed, .. } = &run.key;
            announce(&format!("{problem}, {optimiser}, {games} games, seed {seed}: {:+.1} Elo", outcome.elo));
        }
        journal().add(run.key.clone(), outcome)
    };
    pool::map(&missing, threads, play).map(drop)
}

impl Run<'_> {
    fn play(&self, arena: &Arena) -> Result<Measurement> {
        let Key { seed, games, .. } = self.key;
        match self.problem.kind {
            Kind::Simulated(simulated) => Ok(simulated.tune(self.entrant, games / 2, seed)),
            Kind::BuiltIn(_) | Kind::Uci => arena.tune(self.problem, self.entrant, games, seed),
        }
    }
}
