//! `bench optimisers`: gives each optimiser the same start, openings and cost, and rates what it finds.

mod arena;
mod calibration;
mod duel;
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

use anyhow::{Context, Result};
use opposition_model::Artefact;
use opposition_optimiser::{Lesson, Method, VERSION};

use self::arena::Arena;
pub use self::arena::{RealGames, UciEngine};
pub use self::calibration::Calibration;
use self::duel::Duel;
pub use self::entrant::Entrant;
use self::journal::{Journal, Key, Measurement};
use self::problem::Kind;
pub use self::problem::Problem;
pub use self::report::Report;
use self::report::{Mean, Row};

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
    /// The games that each real problem's first answer plays against each other one, to find its lead.
    pub duel_games: Option<u64>,
    /// The journal of the study whose tunes are remembered.
    pub earlier: Option<PathBuf>,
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
    lessons: Vec<Lesson>,
}

impl Study {
    /// Plays the runs that the journal lacks. `announce` gets a line for each real one as it ends.
    pub fn run(&self, announce: impl Fn(&str) + Sync) -> Result<Report> {
        let problems = self.problems();
        let is_real = self.prefers_real || problems.iter().any(Problem::is_real);
        let entrants = self.entrants(&problems, is_real);
        let seeds = self.seeds.unwrap_or(if is_real { 3 } else { 8 });
        let arena = Arena(&self.real_games);
        let earlier = self.earlier.as_deref().map(Journal::read).transpose()?;

        let mut runs = Vec::new();
        let mut real_conditions: Vec<String> = Vec::new();
        for problem in &problems {
            let conditions = arena.conditions(problem)?;
            if problem.is_real() && !real_conditions.contains(&conditions) {
                real_conditions.push(conditions.clone());
            }
            for entrant in &entrants {
                for seed in (0..seeds).map(|nth| u64::from(self.first_seed) + nth) {
                    runs.push(self.plan(problem, entrant, seed, &conditions, earlier.as_ref())?);
                }
            }
        }

        let mut journal = Journal::open(self.journal.as_deref())?;
        let tune = |run: &Run| {
            let outcome = run.play(&arena)?;
            if run.problem.is_real() {
                announce(&format!("{}: {:+.1} Elo", run.key, outcome.elo));
            }
            Ok(outcome)
        };
        journal.complete(&runs, |run| &run.key, self.threads, tune)?;

        let mut rows = Vec::new();
        for runs in runs.chunks(entrants.len() * seeds as usize) {
            rows.extend(self.rows(runs.chunks(seeds as usize).collect(), &mut journal, &announce)?);
        }
        let conditions = (!real_conditions.is_empty()).then(|| real_conditions.join("; "));
        let report = Report { conditions, first_seed: self.first_seed, duel_games: self.duel_games, rows };
        if let Some(path) = &self.plot {
            let svg = plot::Plot(&report.rows).to_string();
            std::fs::write(path, svg).with_context(|| format!("cannot write the plot to {}", path.display()))?;
        }
        Ok(report)
    }

    fn plan<'a>(
        &self,
        problem: &'a Problem,
        entrant: &'a Entrant,
        seed: u64,
        conditions: &str,
        earlier: Option<&Journal>,
    ) -> Result<Run<'a>> {
        let mut conditions = conditions.to_owned();
        // SPSA has no versions.
        if entrant.method != Method::Spsa {
            conditions += &format!(", version {VERSION}");
        }
        let mut lessons = Vec::new();
        if entrant.memory.is_some() {
            let earlier = earlier.with_context(|| format!("{} needs --earlier JOURNAL", entrant.name))?;
            let optimiser = entrant.optimiser();
            lessons = earlier.lessons(problem.name, optimiser, seed).with_context(|| {
                format!("--earlier has no real tune of {} by {optimiser} with seed {seed}; play it first", problem.name)
            })?;
            conditions += &format!(", remembering {:.12}", Artefact::of(&serde_json::to_vec(&lessons)?).sha256);
        }
        let games = 2 * entrant.pairs(self.games.unwrap_or(problem.games));
        let key = Key { problem: problem.name.to_owned(), optimiser: entrant.name.clone(), games, seed, conditions };
        Ok(Run { problem, entrant, key, lessons })
    }

    /// Those of one problem, from the runs of each entrant. It plays the duels that the journal lacks.
    fn rows(&self, entrants: Vec<&[Run]>, journal: &mut Journal, announce: impl Fn(&str) + Sync) -> Result<Vec<Row>> {
        let row = |runs: &&[Run]| Row::new(&runs[0].key, runs.iter().filter_map(|run| journal.get(&run.key)));
        let mut rows: Vec<Row> = entrants.iter().map(row).collect();
        let (first, problem) = (entrants[0], entrants[0][0].problem);
        let leads: Vec<Mean> = match self.duel_games.filter(|_| problem.is_real()) {
            None => rows[1..].iter().map(|row| rows[0].lead_over(row)).collect(),
            Some(games) => {
                let duel = |(ours, theirs): (&Run, &Run)| Duel::new(problem, [&ours.key, &theirs.key], games, journal);
                let duels: Vec<Duel> =
                    entrants[1..].iter().flat_map(|runs| first.iter().zip(*runs)).map(duel).collect();
                let play = |duel: &Duel| {
                    let outcome = duel.play(&Arena(&self.real_games));
                    outcome.inspect(|outcome| announce(&format!("{}: {:+.1} Elo", duel.key, outcome.elo)))
                };
                journal.complete(&duels, |duel| &duel.key, self.threads, play)?;
                let lead = |duel: &Duel| journal.get(&duel.key).map(|outcome| (outcome.elo, outcome.elo_error));
                duels.chunks(first.len()).map(|duels| Mean::of(duels.iter().filter_map(lead))).collect()
            }
        };
        rows[1..].iter_mut().zip(leads).for_each(|(row, lead)| row.lead_of_first = Some(lead));
        Ok(rows)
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

impl Run<'_> {
    fn play(&self, arena: &Arena) -> Result<Measurement> {
        let Key { seed, games, .. } = self.key;
        match self.problem.kind {
            Kind::Simulated(simulated) => Ok(simulated.tune(self.entrant, games / 2, seed)),
            Kind::BuiltIn(_) | Kind::Uci => arena.tune(self.problem, self.entrant, games, seed, &self.lessons),
        }
    }
}
