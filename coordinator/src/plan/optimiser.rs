//! One face for the optimisers that play at one limit and for the ladder, whose rung `n` is the run's matchup `n`.

use opposition_model::{MatchupId, Run, Tune};
use opposition_optimiser::{Answer, Archived, Config, Ladder, Lesson, Member, Trial, Tuner};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Optimiser {
    AtOneLimit(Box<Tuner>),
    Ladder(Box<Ladder>),
}

/// Calls what both have under one name.
macro_rules! either {
    ($optimiser:expr, $inner:ident => $call:expr) => {
        match $optimiser {
            Optimiser::AtOneLimit($inner) => $call,
            Optimiser::Ladder($inner) => $call,
        }
    };
}

/// What is stored of a generation.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub generation: u64,
    /// The cost so far, in games at the run's own limit.
    pub games: u64,
    pub answer: Vec<Answer>,
    /// For each parameter; see [`Ladder::drifts`]. Empty at one limit.
    pub drifts: Vec<Option<f64>>,
    pub population: Vec<(Member, MatchupId)>,
    pub archive: Vec<(Archived, MatchupId)>,
    pub forecast: Option<f64>,
}

impl Optimiser {
    /// `None` unless the run is a tune.
    pub(crate) fn new(run: &Run) -> Option<Self> {
        let config = run.optimiser_config()?;
        let lessons = run.tune()?.memory.lessons();
        Some(match run.tune()?.ratios() {
            None => Self::AtOneLimit(Box::new(Tuner::remembering(config, lessons))),
            Some(ratios) => Self::Ladder(Box::new(Ladder::remembering(config, &ratios, lessons))),
        })
    }

    /// The optimiser of `run` with the history of this one. `None` if the history is of another kind of search.
    pub(crate) fn continued_by(&self, run: &Run, has_same_target: bool) -> Option<Self> {
        let config = run.optimiser_config()?;
        match (self, run.tune()?.ratios()) {
            (Self::AtOneLimit(tuner), None) => Some(Self::AtOneLimit(Box::new(Tuner::continuing(config, tuner)))),
            (Self::Ladder(ladder), Some(ratios)) if has_same_target => {
                Some(Self::Ladder(Box::new(Ladder::continuing(config, &ratios, ladder))))
            }
            _ => None,
        }
    }

    fn config(&self) -> &Config {
        either!(self, inner => inner.config())
    }

    /// In pairs at the run's own limit.
    pub(crate) fn budget(&self) -> u64 {
        self.config().pairs
    }

    /// The pairs of a generation.
    pub(crate) fn step(&self) -> u64 {
        self.config().method.step()
    }

    pub(crate) fn window(&self) -> u64 {
        self.config().window
    }

    pub(crate) fn generation(&self) -> u64 {
        either!(self, inner => inner.generation())
    }

    pub(crate) fn answer(&self, tune: &Tune) -> Vec<Answer> {
        tune.answers(&either!(self, inner => inner.answer()))
    }

    pub(crate) fn lessons(&self) -> Vec<Lesson> {
        either!(self, inner => inner.lessons())
    }

    /// The Elo that as much again would probably add.
    pub(crate) fn forecast(&self) -> Option<f64> {
        either!(self, inner => inner.forecast(self.spent()))
    }

    pub(crate) fn extend(&mut self, pairs: u64) {
        either!(self, inner => inner.extend(pairs));
    }

    pub(crate) fn tell(&mut self, score: u8) {
        either!(self, inner => inner.tell(inner.told(), score)).expect("results are checked, and told in order");
    }

    pub(crate) fn ask(&mut self, tune: &Tune) -> Option<(Trial, MatchupId)> {
        let (Trial { pair, first, second }, matchup) = match self {
            Self::AtOneLimit(tuner) => at_own_limit(tuner.ask()?),
            Self::Ladder(ladder) => on_rung(ladder.ask()?),
        };
        let space = tune.parameters.space();
        Some((Trial { pair, first: space.values(&first), second: space.values(&second) }, matchup))
    }

    /// The cost of the told pairs, in pairs at the run's own limit.
    pub(crate) fn spent(&self) -> u64 {
        match self {
            Self::AtOneLimit(tuner) => tuner.told(),
            Self::Ladder(ladder) => ladder.spent(),
        }
    }

    pub(crate) fn is_at_generation_end(&self) -> bool {
        match self {
            Self::AtOneLimit(tuner) => tuner.told().is_multiple_of(self.step()),
            Self::Ladder(ladder) => ladder.is_at_generation_end(),
        }
    }

    /// The told pairs of each rung. Empty at one limit.
    pub(crate) fn rung_pairs(&self) -> Vec<u64> {
        match self {
            Self::AtOneLimit(_) => Vec::new(),
            Self::Ladder(ladder) => ladder.rung_pairs(),
        }
    }

    pub(crate) fn snapshot(&self, tune: &Tune) -> Snapshot {
        let answer = self.answer(tune);
        let values: Vec<f64> = answer.iter().map(|answer| answer.value).collect();
        let (drifts, mut population, mut archive): (_, Vec<_>, Vec<_>) = match self {
            Self::AtOneLimit(tuner) => (
                Vec::new(),
                tuner.population().into_iter().map(at_own_limit).collect(),
                tuner.archive().into_iter().map(at_own_limit).collect(),
            ),
            Self::Ladder(ladder) => (
                tune.parameters.space().drifts(&ladder.drifts(), &values),
                ladder.population().into_iter().map(on_rung).collect(),
                ladder.archive().into_iter().map(on_rung).collect(),
            ),
        };
        let of_members = population.iter_mut().map(|(member, _)| &mut member.values);
        for point in of_members.chain(archive.iter_mut().map(|(archived, _)| &mut archived.values)) {
            *point = tune.parameters.space().values(point);
        }
        Snapshot {
            generation: self.generation(),
            games: 2 * self.spent(),
            answer,
            drifts,
            population,
            archive,
            forecast: self.forecast(),
        }
    }
}

fn at_own_limit<T>(item: T) -> (T, MatchupId) {
    (item, MatchupId::FIRST)
}

fn on_rung<T>((item, rung): (T, usize)) -> (T, MatchupId) {
    (item, MatchupId(rung))
}
