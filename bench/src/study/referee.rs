//! Plays a problem's games between any two points, for checks that no run's plan describes.

use std::collections::VecDeque;

use anyhow::Result;
use opposition_core::book::Book;
use opposition_model::stats::{Estimate, Pentanomial};
use opposition_model::{MatchupId, Opening, Pair, Run, playable};
use opposition_optimiser::simulation::SimulatedEngine;
use opposition_optimiser::{Parameter, Trial, Tuner};
use opposition_play::{LocalFiles, PairPlayer};

use super::arena::Arena;
use super::problem::{Kind, Problem};

/// A problem as one seed makes it.
pub(super) enum Subject {
    Simulated(SimulatedEngine),
    Real { run: Box<Run>, files: Box<LocalFiles>, book: Vec<String> },
}

impl Subject {
    pub(crate) fn new(problem: &Problem, arena: &Arena, seed: u64) -> Result<Self> {
        if let Kind::Simulated(simulated) = problem.kind {
            return Ok(Self::Simulated(simulated.engine(seed)));
        }
        let (run, files) = arena.conditions_of_play(problem, seed)?;
        let book = arena.0.book.as_deref().map(Book::read).transpose()?;
        let book = book.iter().flat_map(|book| &book.openings).map(|board| board.fen()).collect();
        Ok(Self::Real { run: Box::new(run), files: Box::new(files), book })
    }

    pub(crate) fn coordinates(&self) -> Vec<Parameter> {
        match self {
            Self::Simulated(engine) => engine.parameters(),
            Self::Real { run, .. } => run.optimiser_config().expect("it is a tune").parameters,
        }
    }

    /// Referees with different `series` play different openings, or with a book different stretches of it.
    pub(crate) fn referee(&self, series: u64) -> Result<Referee<'_>> {
        let player = match self {
            Self::Simulated(_) => None,
            Self::Real { run, files, .. } => Some(PairPlayer::new(&run.matchup(MatchupId::FIRST), files)?),
        };
        Ok(Referee { subject: self, player, next_pair: series.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 8 })
    }
}

pub(super) struct Referee<'a> {
    subject: &'a Subject,
    player: Option<PairPlayer>,
    next_pair: u64,
}

impl Referee<'_> {
    /// Plays out `tuner`'s budget with its window always full, and returns its values as they can be played.
    pub(crate) fn tune(&mut self, tuner: &mut Tuner) -> Result<Vec<f64>> {
        let mut in_flight = VecDeque::new();
        loop {
            in_flight.extend(std::iter::from_fn(|| tuner.ask()));
            let Some(trial) = in_flight.pop_front() else { break };
            tuner.tell(trial.pair, self.play(&trial.first, &trial.second)?)?;
        }
        let answers = tuner.config().parameters.iter().zip(tuner.answer());
        Ok(answers.map(|(parameter, answer)| playable(parameter, answer.value)).collect())
    }

    /// The Elo by which `first` is ahead.
    pub(crate) fn rate(&mut self, first: &[f64], second: &[f64], pairs: u64) -> Result<f64> {
        if let Subject::Simulated(engine) = self.subject {
            return Ok(engine.loss(second) - engine.loss(first));
        }
        if first == second {
            return Ok(0.0);
        }
        Ok(self.compare(first, second, pairs)?.elo)
    }

    pub(crate) fn compare(&mut self, first: &[f64], second: &[f64], pairs: u64) -> Result<Estimate> {
        let mut results = Pentanomial::default();
        for _ in 0..pairs {
            results.add(self.play(first, second)?);
        }
        Ok(results.estimate())
    }

    fn play(&mut self, first: &[f64], second: &[f64]) -> Result<u8> {
        self.next_pair += 1;
        let (run, book) = match self.subject {
            Subject::Simulated(engine) => {
                return Ok(engine.play(&Trial { pair: self.next_pair, first: first.into(), second: second.into() }));
            }
            Subject::Real { run, book, .. } => (run, book),
        };
        let opening = match book.len() as u64 {
            0 => Opening::Generated { seed: run.seed, index: self.next_pair },
            openings => Opening::Fen(book[(self.next_pair % openings) as usize].clone()),
        };
        let space = run.tune().expect("it is a tune").parameters.space();
        let pair = Pair { values: [space.values(first), space.values(second)], ..Pair::new(0, opening) };
        Ok(self.player.as_mut().expect("a real subject has players").play(&pair)?.score())
    }
}
