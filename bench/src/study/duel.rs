//! Plays two answers against each other. That finds a lead from a quarter of the games that rating each would take.

use anyhow::Result;

use super::arena::Arena;
use super::journal::{Journal, Key, Measurement};
use super::problem::Problem;
use super::referee::Subject;

/// Between the answers of two runs that share their problem and seed.
pub(super) struct Duel<'a> {
    problem: &'a Problem,
    values: [Vec<f64>; 2],
    pairs: u64,
    pub key: Key,
}

impl<'a> Duel<'a> {
    /// `journal` must hold both runs.
    pub(super) fn new(problem: &'a Problem, runs: [&Key; 2], games: u64, journal: &Journal) -> Self {
        let [first, second] = runs;
        let pairs = games.div_ceil(2);
        let key = Key {
            optimiser: format!("{} of {} games against {}", first.optimiser, first.games, second.optimiser),
            conditions: format!("a duel of {} games: {}; {}", 2 * pairs, first.conditions, second.conditions),
            ..second.clone()
        };
        let values = runs.map(|run| journal.get(run).expect("it has been played").values.clone());
        Self { problem, values, pairs, key }
    }

    /// The first answer's lead.
    pub(super) fn play(&self, arena: &Arena) -> Result<Measurement> {
        let subject = Subject::new(self.problem, arena, self.key.seed)?;
        let [first, second] = &self.values;
        let lead = subject.referee(self.key.seed)?.compare(first, second, self.pairs)?;
        Ok(Measurement { elo: lead.elo, elo_error: lead.elo_error, ..Measurement::default() })
    }
}
