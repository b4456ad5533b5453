//! One face for the optimisers that play at one limit and for the ladder, whose rung `n` is the run's limit `n`.

use opposition_optimiser::{Answer, Archived, Config, ConfigError, Ladder, Member, Trial, Tuner};
use opposition_spec::definition::{LimitId, Search, Tune};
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
    pub population: Vec<(Member, LimitId)>,
    pub archive: Vec<(Archived, LimitId)>,
    pub forecast: Option<f64>,
}

impl Optimiser {
    pub fn new(tune: &Tune) -> Self {
        match &tune.search {
            Search::AtOneLimit if tune.is_revised => {
                Self::AtOneLimit(Box::new(Tuner::revised(tune.config.clone(), None)))
            }
            Search::AtOneLimit => Self::AtOneLimit(Box::new(Tuner::new(tune.config.clone()))),
            Search::Ladder { ratios } => Self::Ladder(Box::new(Ladder::new(tune.config.clone(), ratios))),
        }
    }

    /// Takes over as much of `earlier` as still applies. At the least that is its answer, which `tune` starts from.
    pub fn continuing(tune: &Tune, earlier: &Self, has_same_target: bool) -> Result<Self, ConfigError> {
        let config = tune.config.clone();
        let names = |config: &Config| config.parameters.iter().map(|p| p.name.clone()).collect::<Vec<_>>();
        match (&tune.search, earlier) {
            (Search::AtOneLimit, Self::AtOneLimit(tuner)) => {
                let continuing = if tune.is_revised { Tuner::continuing_revised } else { Tuner::continuing };
                Ok(Self::AtOneLimit(Box::new(continuing(config, tuner)?)))
            }
            (Search::Ladder { ratios }, Self::Ladder(ladder)) if has_same_target => {
                Ok(Self::Ladder(Box::new(Ladder::continuing(config, ratios, ladder)?)))
            }
            _ if names(&config) == names(earlier.config()) => Ok(Self::new(tune)),
            _ => Err(ConfigError::OtherParameters),
        }
    }

    fn config(&self) -> &Config {
        either!(self, inner => inner.config())
    }

    /// In pairs at the run's own limit.
    pub fn budget(&self) -> u64 {
        self.config().pairs
    }

    /// The pairs of a generation.
    pub fn step(&self) -> u64 {
        self.config().method.step()
    }

    pub fn window(&self) -> u64 {
        self.config().window
    }

    pub fn generation(&self) -> u64 {
        either!(self, inner => inner.generation())
    }

    pub fn answer(&self, tune: &Tune) -> Vec<Answer> {
        tune.answers(&either!(self, inner => inner.answer()))
    }

    /// The Elo that as much again would probably add.
    pub fn forecast(&self) -> Option<f64> {
        either!(self, inner => inner.forecast(self.spent()))
    }

    pub fn extend(&mut self, pairs: u64) {
        either!(self, inner => inner.extend(pairs));
    }

    pub fn tell(&mut self, score: u8) {
        either!(self, inner => inner.tell(inner.told(), score)).expect("results are checked, and told in order");
    }

    pub fn ask(&mut self, tune: &Tune) -> Option<(Trial, LimitId)> {
        let (Trial { pair, first, second }, limit) = match self {
            Self::AtOneLimit(tuner) => at_own_limit(tuner.ask()?),
            Self::Ladder(ladder) => on_rung(ladder.ask()?),
        };
        Some((Trial { pair, first: tune.space.values(&first), second: tune.space.values(&second) }, limit))
    }

    /// The cost of the told pairs, in pairs at the run's own limit.
    pub fn spent(&self) -> u64 {
        match self {
            Self::AtOneLimit(tuner) => tuner.told(),
            Self::Ladder(ladder) => ladder.spent(),
        }
    }

    pub fn is_at_generation_end(&self) -> bool {
        match self {
            Self::AtOneLimit(tuner) => tuner.told().is_multiple_of(self.step()),
            Self::Ladder(ladder) => ladder.is_at_generation_end(),
        }
    }

    /// The told pairs of each rung. Empty at one limit.
    pub fn rung_pairs(&self) -> Vec<u64> {
        match self {
            Self::AtOneLimit(_) => Vec::new(),
            Self::Ladder(ladder) => ladder.rung_pairs(),
        }
    }

    pub fn snapshot(&self, tune: &Tune) -> Snapshot {
        let answer = self.answer(tune);
        let values: Vec<f64> = answer.iter().map(|answer| answer.value).collect();
        let (drifts, mut population, mut archive): (_, Vec<_>, Vec<_>) = match self {
            Self::AtOneLimit(tuner) => (
                Vec::new(),
                tuner.population().into_iter().map(at_own_limit).collect(),
                tuner.archive().into_iter().map(at_own_limit).collect(),
            ),
            Self::Ladder(ladder) => (
                tune.space.drifts(&ladder.drifts(), &values),
                ladder.population().into_iter().map(on_rung).collect(),
                ladder.archive().into_iter().map(on_rung).collect(),
            ),
        };
        let of_members = population.iter_mut().map(|(member, _)| &mut member.values);
        for point in of_members.chain(archive.iter_mut().map(|(archived, _)| &mut archived.values)) {
            *point = tune.space.values(point);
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

fn at_own_limit<T>(item: T) -> (T, LimitId) {
    (item, LimitId::OWN)
}

fn on_rung<T>((item, rung): (T, usize)) -> (T, LimitId) {
    (item, LimitId(rung))
}
