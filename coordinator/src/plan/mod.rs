//! Which pairs a run plays, as a pure function of its definition and of the results so far.
//!
//! A plan is a list of [`Stage`]s. It numbers their pairs as they are asked, and takes the results in that order, so
//! neither the fleet nor a crash can change a run. Drive it like this: [`Plan::ask`], [`Plan::tell`] one result, repeat.

mod first_release;
mod openings;
mod optimiser;
mod self_play;
mod series;
mod stage;
mod test;
#[cfg(test)]
mod tests;
mod tune;

use std::collections::VecDeque;
use std::ops::Range;

use openings::Opening;
pub(crate) use openings::{BookTexts, Openings};
use opposition_optimiser::stats::Pentanomial;
use opposition_proto::Pair;
use opposition_spec::definition::{Definition, Kind, LimitId};
pub(crate) use optimiser::{Optimiser, Snapshot};
use self_play::SelfPlayStage;
use serde::{Deserialize, Serialize};
pub(crate) use series::SERIES_WINDOW;
pub(crate) use stage::{Milestone, PairScore, Phase};
use stage::{Request, Stage, Supply};
use test::TestStage;
use tune::{Ending, TuneStage};

/// The first release stored plans without a number; see [`first_release`].
const FORMAT: u32 = 2;
/// Unless the spec asks for all, one pair in this many keeps its moves.
const KEPT_GAMES_INTERVAL: u64 = 50;

/// Its serialised form is a complete checkpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    format: u32,
    /// In the order in which they are played. Only the first can be a tune.
    stages: Vec<Stage>,
    told: u64,
    /// Of the told pairs, in pairs at the run's own limit.
    told_cost: f64,
    /// What each pair from `told` on was asked for.
    pending: VecDeque<Purpose>,
    /// How many fresh openings have been given out.
    fresh_openings: u64,
}

/// Why a pair is played, and at which limit. A checkpoint holds thousands, so it is stored as a short array.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(usize, Phase, LimitId)", into = "(usize, Phase, LimitId)")]
pub(crate) struct Purpose {
    stage: usize,
    pub phase: Phase,
    pub limit: LimitId,
}

impl From<(usize, Phase, LimitId)> for Purpose {
    fn from((stage, phase, limit): (usize, Phase, LimitId)) -> Self {
        Self { stage, phase, limit }
    }
}

impl From<Purpose> for (usize, Phase, LimitId) {
    fn from(purpose: Purpose) -> Self {
        (purpose.stage, purpose.phase, purpose.limit)
    }
}

/// How far a stage that is not a tune has come.
pub(crate) struct SeriesState {
    /// The numbers of its told pairs.
    pub pairs: Range<u64>,
    /// Those in which both games were drawn.
    pub drawn_pairs: Option<u64>,
    pub is_over: bool,
}

/// A pair to be played.
pub(crate) struct Job {
    pub number: u64,
    pub purpose: Purpose,
    opening: Opening,
    first_values: Vec<f64>,
    second_values: Vec<f64>,
}

impl Job {
    /// As a worker gets it.
    pub fn to_pair(&self, definition: &Definition, openings: &Openings) -> Pair {
        let pair = Pair {
            number: self.number,
            opening: Some(openings.allot(self.opening)),
            keep_moves: definition.keeps_all_games() || self.number.is_multiple_of(KEPT_GAMES_INTERVAL),
            ..Pair::default()
        };
        pair.with_values(&self.first_values, &self.second_values)
    }
}

impl Plan {
    pub fn new(definition: &Definition) -> Self {
        Self::with_optimiser(definition, definition.tune().map(Optimiser::new))
    }

    /// A plan that takes over the answer and the history of the tune `earlier`.
    pub fn continuing(
        definition: &Definition,
        earlier: &Self,
        earlier_definition: &Definition,
    ) -> Result<Self, String> {
        let (tune, earlier) = definition.tune().zip(earlier.optimiser()).ok_or("it is not a tune")?;
        let has_same_target = definition.limit(LimitId::OWN).label == earlier_definition.limit(LimitId::OWN).label;
        let optimiser = Optimiser::continuing(tune, earlier, has_same_target).map_err(|error| error.to_string())?;
        Ok(Self::with_optimiser(definition, Some(optimiser)))
    }

    /// A tune needs an optimiser, and no other run has one.
    pub fn with_optimiser(definition: &Definition, optimiser: Option<Optimiser>) -> Self {
        let mut stages: Vec<Stage> = optimiser.map(TuneStage::new).map(Stage::Tune).into_iter().collect();
        if let Kind::SelfPlay = definition.kind {
            stages.push(Stage::SelfPlay(SelfPlayStage::new(definition.games() / 2)));
        }
        stages.extend(definition.tests().iter().map(TestStage::new).map(Stage::Test));
        Self { format: FORMAT, stages, told: 0, told_cost: 0.0, pending: VecDeque::new(), fresh_openings: 0 }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a plan is plain data")
    }

    pub fn from_json(text: &str, definition: &Definition) -> Result<Self, serde_json::Error> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<u32>,
        }
        match serde_json::from_str::<Header>(text)?.format {
            None => first_release::read(text, definition),
            Some(FORMAT) => serde_json::from_str(text),
            Some(other) => Err(serde::de::Error::custom(format!(
                "it has format {other} and this build reads format {FORMAT}; upgrade opposition"
            ))),
        }
    }

    /// How many results it has taken.
    pub fn told(&self) -> u64 {
        self.told
    }

    /// The number that the next pair will get.
    pub fn asked(&self) -> u64 {
        self.told + self.pending.len() as u64
    }

    /// Of a pair that is asked and not yet told.
    pub fn purpose(&self, number: u64) -> Option<Purpose> {
        self.pending.get(usize::try_from(number.checked_sub(self.told)?).ok()?).copied()
    }

    pub fn optimiser(&self) -> Option<&Optimiser> {
        match &self.stages[0] {
            Stage::Tune(tune) => Some(tune.optimiser()),
            Stage::Test(_) | Stage::SelfPlay(_) => None,
        }
    }

    /// The pairs that the first stage may play, which is what an extension raises.
    pub fn budget(&self) -> u64 {
        self.stages[0].budget()
    }

    /// How much of [`Self::budget`] the told pairs have used.
    pub fn spent(&self) -> u64 {
        self.stages[0].spent()
    }

    /// Of the told pairs, in pairs at the run's own limit.
    pub fn told_cost(&self) -> f64 {
        self.told_cost
    }

    /// Of the pairs that may still be told, in pairs at the run's own limit.
    pub fn cost_left(&self, definition: &Definition) -> f64 {
        self.stages.iter().map(|stage| stage.cost_left(definition)).sum()
    }

    /// The results of each stage that is not a tune.
    pub fn results(&self) -> Vec<Pentanomial> {
        self.stages.iter().filter_map(Stage::series).map(|series| series.results).collect()
    }

    /// Of the same stages.
    pub fn series_states(&self) -> impl Iterator<Item = SeriesState> {
        let mut next = self.told - self.results().iter().map(Pentanomial::pairs).sum::<u64>();
        self.stages.iter().filter_map(move |stage| {
            let series = stage.series()?;
            let pairs = next..next + series.results.pairs();
            next = pairs.end;
            Some(SeriesState { pairs, drawn_pairs: series.drawn_pairs, is_over: stage.is_finished() })
        })
    }

    /// Whether the first stage is over, and later ones are being played.
    pub fn is_verifying(&self) -> bool {
        self.stages.len() > 1 && self.stages[0].is_finished()
    }

    pub fn is_finished(&self) -> bool {
        self.pending.is_empty() && self.stages.iter().all(Stage::is_finished)
    }

    /// Every pair that can be asked before another result is told. A stage begins once those before it have finished.
    pub fn ask(&mut self, definition: &Definition) -> impl Iterator<Item = Job> {
        std::iter::repeat_with(|| self.ask_some(definition)).take_while(|jobs| !jobs.is_empty()).flatten()
    }

    fn ask_some(&mut self, definition: &Definition) -> Vec<Job> {
        let Some(index) = self.stages.iter().position(|stage| !stage.is_finished()) else { return Vec::new() };
        let (earlier, from_current) = self.stages.split_at_mut(index);
        let answer_and_start = || match earlier.first() {
            Some(Stage::Tune(tune)) => tune.answer_and_start(definition),
            _ => Default::default(),
        };
        let requests = match &mut from_current[0] {
            Stage::Tune(tune) => tune.ask(definition),
            Stage::Test(test) => test.ask(self.pending.len(), answer_and_start),
            Stage::SelfPlay(self_play) => self_play.ask(self.pending.len()),
        };
        requests.into_iter().map(|request| self.number(index, request)).collect()
    }

    fn number(&mut self, stage: usize, request: Request) -> Job {
        let opening = match request.supply {
            Supply::Tuning(nth) => Opening::Tuning(nth),
            Supply::NextFresh => {
                self.fresh_openings += 1;
                Opening::Fresh(self.fresh_openings - 1)
            }
        };
        let number = self.asked();
        let purpose = Purpose { stage, phase: request.phase, limit: request.limit };
        self.pending.push_back(purpose);
        let (first_values, second_values) = request.values;
        Job { number, purpose, opening, first_values, second_values }
    }

    /// Takes the score of the oldest pair in flight. A stage that it ends early gives up all later ones.
    pub fn tell(&mut self, definition: &Definition, score: impl Into<PairScore>) -> Option<Milestone> {
        let purpose = self.pending.pop_front().expect("only a pair that was asked has a result");
        self.told += 1;
        self.told_cost += definition.limit(purpose.limit).cost;
        let score = score.into();
        let mut milestone = None;
        let ends_early = match &mut self.stages[purpose.stage] {
            Stage::Tune(tune) => {
                milestone = tune.tell(definition, purpose.phase, score.half_points);
                tune.ending == Ending::CutShort
            }
            Stage::Test(test) => {
                test.tell(score);
                test.is_finished()
            }
            Stage::SelfPlay(self_play) => {
                self_play.tell(score);
                false
            }
        };
        if ends_early {
            self.pending.clear();
        }
        milestone
    }

    /// Has a tune's tuning end with the generation that is being played. Returns whether that is news.
    pub fn cut_short(&mut self) -> bool {
        let is_tuning = !self.stages[0].is_finished();
        match &mut self.stages[0] {
            Stage::Tune(tune) if is_tuning && tune.ending == Ending::WithItsBudget => {
                tune.ending = Ending::WithThisGeneration;
                true
            }
            _ => false,
        }
    }

    /// Takes a match, or a tune's verifications, back to the start. They ask for the same pairs again, by the same numbers.
    pub fn restart_tests(&mut self, definition: &Definition) {
        for (index, stage) in self.stages.iter_mut().enumerate() {
            let Stage::Test(test) = stage else { continue };
            let dropped = test.restart();
            self.told -= dropped.results.pairs();
            self.told_cost -= dropped.results.pairs() as f64 * definition.limit(test.limit).cost;
            self.fresh_openings -= dropped.asked;
            self.pending.retain(|purpose| purpose.stage != index);
        }
    }

    /// Raises the first stage's budget. The later ones begin again, since the answer that they test will change.
    pub fn extend(&mut self, definition: &Definition, pairs: u64) {
        match &mut self.stages[0] {
            Stage::Test(test) => test.extend(pairs),
            Stage::SelfPlay(self_play) => self_play.extend(pairs),
            Stage::Tune(tune) => {
                tune.extend(pairs);
                self.stages.truncate(1);
                self.stages.extend(definition.tests().iter().map(TestStage::new).map(Stage::Test));
                self.pending.retain(|purpose| purpose.stage == 0);
            }
        }
    }
}
