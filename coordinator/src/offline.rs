//! Plays a run's plan in this process, with no database and no workers. The study of the optimisers is built on it.

use std::collections::VecDeque;

use opposition_model::stats::Pentanomial;
use opposition_model::{Artefact, Pair, Run, playable};
use opposition_optimiser::{Lesson, Tuner};
use opposition_spec::{Resolved, SpecError};

use crate::plan::{BookTexts, Openings, Optimiser, Plan};

/// It asks the same pairs, with the same openings, as a coordinator would.
pub struct OfflineRun {
    run: Run,
    plan: Plan,
    openings: Openings,
}

impl OfflineRun {
    pub fn new(resolved: &Resolved) -> Result<Self, SpecError> {
        let run = resolved.run.clone();
        let is_the_book = |file: &&Vec<u8>| run.book().is_some_and(|book| book.file == Artefact::of(file));
        let book = resolved.files.iter().find(is_the_book).map(|file| String::from_utf8_lossy(file).into_owned());
        let texts = BookTexts { book: book.unwrap_or_default(), ..BookTexts::default() };
        if !texts.fit(&run) {
            return Err(SpecError::new("the book is not among the run's files"));
        }
        Ok(Self { plan: Plan::new(&run), openings: Openings::new(&run, texts), run })
    }

    /// Tunes with an optimiser that no spec can describe, such as an ablated one. It needs the run's `optimiser_config`.
    #[must_use]
    pub fn with_tuner(self, tuner: Tuner) -> Self {
        let optimiser = Optimiser::AtOneLimit(Box::new(tuner));
        Self { plan: Plan::with_optimiser(&self.run, Some(optimiser)), ..self }
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Plays to the end. `play` gets each pair in turn and returns its half-points.
    pub fn play_out<E>(&mut self, mut play: impl FnMut(&Pair) -> Result<u8, E>) -> Result<(), E> {
        let mut in_flight = VecDeque::new();
        loop {
            in_flight.extend(self.plan.ask(&self.run));
            let Some(job) = in_flight.pop_front() else { return Ok(()) };
            let score = play(&job.into_pair(&self.run, &self.openings))?;
            self.plan.tell(&self.run, score);
            in_flight.truncate((self.plan.asked() - self.plan.told()) as usize);
        }
    }

    /// A tune's answer so far, as engines are given it.
    pub fn values(&self) -> Vec<f64> {
        let Some((optimiser, tune)) = self.plan.optimiser().zip(self.run.tune()) else { return Vec::new() };
        self.playable(optimiser.answer(tune).iter().map(|answer| answer.value))
    }

    /// The values of the last generation's most efficient individual, for an optimiser with a population.
    pub fn best_individual(&self) -> Option<Vec<f64>> {
        let population = self.plan.optimiser()?.snapshot(self.run.tune()?).population;
        let (best, _) = population.into_iter().max_by(|(a, _), (b, _)| a.efficiency.total_cmp(&b.efficiency))?;
        Some(self.playable(best.values))
    }

    fn playable(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        self.run.parameters().iter().zip(values).map(|(parameter, value)| playable(parameter, value)).collect()
    }

    /// Of a match, or of each of a tune's verifications.
    pub fn results(&self) -> Vec<Pentanomial> {
        self.plan.results()
    }

    /// The Elo that as much tuning again would probably add.
    pub fn forecast(&self) -> Option<f64> {
        self.plan.optimiser()?.forecast()
    }

    /// What a later tune may take from this one.
    pub fn lessons(&self) -> Vec<Lesson> {
        self.plan.optimiser().map(Optimiser::lessons).unwrap_or_default()
    }

    /// The tuning pairs of each rung. Empty for a tune at one limit.
    pub fn rung_pairs(&self) -> Vec<u64> {
        self.plan.optimiser().map(Optimiser::rung_pairs).unwrap_or_default()
    }
}
