//! A simulated engine whose true Elo is known, on which optimisers can be compared in seconds.

use std::collections::VecDeque;
use std::f64::consts::LN_10;

use serde::{Deserialize, Serialize};

use crate::random::{Purpose, Random};
use crate::{Answer, Ladder, Lesson, Parameter, Trial, Tuner};

/// In logits: about 27% draws between equal players.
const DRAW_MARGIN: f64 = 0.55;
/// The loss at which further errors hurt half as much, in Elo.
const SATURATION: f64 = 400.0;

/// The way in which Elo falls away from the optimum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Landscape {
    /// Uneven, lopsided, slightly coupled, and flatter far out. The others are variations of it.
    Bowl,
    /// Each parameter can largely stand in for three others.
    Coupled,
    /// A parameter acts only in steps of an eighth of its interval.
    Stepped,
    /// Only one parameter in ten acts at all.
    Flat,
    /// One parameter in ten loses 150 Elo at once, a little past its best value.
    Cliff,
}

impl Landscape {
    pub const ALL: [Self; 5] = [Self::Bowl, Self::Coupled, Self::Stepped, Self::Flat, Self::Cliff];

    pub fn name(&self) -> &'static str {
        match self {
            Self::Bowl => "bowl",
            Self::Coupled => "coupled",
            Self::Stepped => "stepped",
            Self::Flat => "flat",
            Self::Cliff => "cliff",
        }
    }
}

/// How a simulated engine's best values move as its limit gets shorter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drift {
    /// They stay where they are.
    None,
    /// One in six moves far, and another one in six stops mattering.
    Few,
    /// All move at random: at an eighth of the limit, two thirds as far as the start is from the best.
    All,
    /// All move back past the start, so that whatever gains at a short limit loses at the full one.
    Against,
    /// The start is best for a far longer limit. All move on away from it, half as far again with each halving, and
    /// at random too.
    Further,
    /// All move at random: at a quarter of the limit, twice as far as the start is from the best.
    Far,
}

/// `parameters` with each start moved at random within its interval, by up to `share` of the interval's width.
pub fn displace(parameters: &[Parameter], share: f64, seed: u64) -> Vec<Parameter> {
    let mut random = Random::new(seed, Purpose::Landscape, 2);
    let moved = |parameter: &Parameter| {
        let shift = (2.0 * random.uniform() - 1.0) * share * parameter.range();
        Parameter { start: parameter.playable(parameter.start + shift, 0.5), ..parameter.clone() }
    };
    parameters.iter().map(moved).collect()
}

/// A random `count` of `parameters`, each with its start and interval moved by up to the interval's width.
pub fn scatter(parameters: &[Parameter], count: usize, seed: u64) -> Vec<Parameter> {
    let mut random = Random::new(seed, Purpose::Landscape, 1);
    let chosen = random.permutation(parameters.len()).into_iter().take(count);
    let moved = |parameter: &Parameter| {
        let shift = (2.0 * random.uniform() - 1.0) * parameter.range();
        let [start, min, max] = [parameter.start, parameter.min, parameter.max].map(|value| value + shift);
        Parameter { start, min, max, ..parameter.clone() }
    };
    chosen.map(|index| &parameters[index]).map(moved).collect()
}

/// The opposite of what `lessons` say of `parameters`: those that are steep over their interval are flat, and the
/// other way round, and what carries over between limits does not.
pub fn misremember(lessons: &[Lesson], parameters: &[Parameter]) -> Vec<Lesson> {
    let over_its_interval = |parameter: &Parameter| {
        let lesson = Lesson::named(&parameter.name, lessons)?;
        Some((lesson, lesson.steepness + 2.0 * libm::log(parameter.range())))
    };
    let known: Vec<(&Lesson, f64)> = parameters.iter().filter_map(over_its_interval).collect();
    let middle = known.iter().map(|(_, steepness)| steepness).sum::<f64>() / known.len() as f64;
    let opposite = |&(lesson, steepness): &(&Lesson, f64)| Lesson {
        steepness: lesson.steepness + 2.0 * (middle - steepness),
        idle: false,
        carried: lesson.carried.map(|chance| 1.0 - chance),
        ..lesson.clone()
    };
    known.iter().map(opposite).collect()
}

fn random_best(random: &mut Random) -> f64 {
    (0.5 + 0.15 * random.normal()).clamp(0.1, 0.9)
}

#[derive(Clone, Debug)]
struct Term {
    best: f64,
    curvature: f64,
    skew: f64,
    /// Other parameters whose errors add to this one's, and by what factor.
    couplings: Vec<(usize, f64)>,
}

/// An engine whose parameters all run from 0 to 1 and start in the middle.
#[derive(Clone, Debug)]
pub struct SimulatedEngine {
    landscape: Landscape,
    terms: Vec<Term>,
    seed: u64,
}

impl SimulatedEngine {
    /// An engine that starts `start_loss` Elo below its best, which must be more than 0.
    pub fn new(landscape: Landscape, parameters: usize, start_loss: f64, seed: u64) -> Self {
        let mut random = Random::new(seed, Purpose::Landscape, 0);
        let term = |i: usize| {
            let couplings = match landscape {
                Landscape::Coupled => (i / 4 * 4..parameters).take(4).filter(|&j| j != i).map(|j| (j, 0.5)).collect(),
                Landscape::Flat => Vec::new(),
                _ => (0..2).map(|_| (random.below(parameters), 0.8 * random.uniform() - 0.4)).collect(),
            };
            let is_idle = landscape == Landscape::Flat && !i.is_multiple_of(10);
            Term {
                best: random_best(&mut random),
                curvature: if is_idle { 0.0 } else { libm::exp(1.5 * random.normal()) },
                skew: random.uniform() - 0.5,
                couplings,
            }
        };
        let mut engine = Self { landscape, terms: (0..parameters).map(term).collect(), seed };
        let at_start = engine.bowl(&vec![0.5; parameters]).max(1e-9);
        for term in &mut engine.terms {
            term.curvature *= SATURATION * libm::expm1(start_loss / SATURATION) / at_start;
        }
        engine
    }

    /// This engine at a limit that is `ratio` times shorter. Its Elo differences are larger, and less evenly so.
    pub fn shortened(&self, ratio: u32, drift: Drift) -> Self {
        let halvings = libm::log2(ratio.into());
        let mut random = Random::new(self.seed, Purpose::Landscape, 3);
        let mut engine = self.clone();
        for (i, term) in engine.terms.iter_mut().enumerate() {
            let mut log_growth = 0.1 + 0.15 * random.normal();
            let step = match drift {
                Drift::Few if i % 6 == 0 => 0.08 * random.sign(),
                Drift::Few if i % 6 == 1 => {
                    log_growth = -1.5;
                    0.0
                }
                Drift::None | Drift::Few => 0.0,
                Drift::All => 0.033 * random.normal(),
                Drift::Against => 0.75 * (0.5 - term.best),
                Drift::Further => 0.5 * (term.best - 0.5) + 0.05 * random.normal(),
                Drift::Far => 0.15 * random.normal(),
            };
            term.best += halvings * step;
            term.curvature *= libm::exp(halvings * log_growth);
        }
        engine
    }

    /// This engine after some commits, and its parameters with the `tuned` values as their starts.
    ///
    /// Every best value and curvature has changed a little, and each fifth parameter has made way for a new one.
    pub fn revised(&self, tuned: &[Answer]) -> (Self, Vec<Parameter>) {
        let mut random = Random::new(self.seed, Purpose::Landscape, 4);
        let mut engine = Self { seed: !self.seed, ..self.clone() };
        let mut parameters = self.parameters();
        for (i, (term, parameter)) in engine.terms.iter_mut().zip(&mut parameters).enumerate() {
            if i % 5 == 4 {
                term.best = random_best(&mut random);
                term.curvature = self.terms[random.below(self.terms.len())].curvature;
                parameter.name = format!("new {i}");
            } else {
                term.best += 0.04 * random.normal();
                term.curvature *= libm::exp(0.3 * random.normal());
                parameter.start = tuned[i].value;
            }
        }
        (engine, parameters)
    }

    pub fn parameters(&self) -> Vec<Parameter> {
        let parameter =
            |i| Parameter { name: format!("term {i}"), start: 0.5, min: 0.0, max: 1.0, ..Default::default() };
        (0..self.terms.len()).map(parameter).collect()
    }

    /// The Elo by which `values` fall short of the best ones.
    pub fn loss(&self, values: &[f64]) -> f64 {
        let has_fallen = |(term, value): &(&Term, &f64)| **value > term.best.max(0.5) + 0.1;
        let falls = match self.landscape {
            Landscape::Cliff => self.terms.iter().zip(values).step_by(10).filter(has_fallen).count(),
            _ => 0,
        };
        SATURATION * libm::log1p((self.bowl(values) + 180.0 * falls as f64) / SATURATION)
    }

    /// The half-points of `trial.first` in two games.
    pub fn play(&self, trial: &Trial) -> u8 {
        // Draws pull scores towards a half; the stretch gives small edges the score that their Elo promises.
        let stretch = libm::cosh(DRAW_MARGIN / 2.0) * libm::cosh(DRAW_MARGIN / 2.0);
        let edge = stretch * (self.loss(&trial.second) - self.loss(&trial.first)) * LN_10 / 400.0;
        let thresholds = [DRAW_MARGIN, -DRAW_MARGIN].map(|margin| 1.0 / (1.0 + libm::exp(margin - edge)));
        let mut dice = Random::new(self.seed, Purpose::Dice, trial.pair);
        [dice.uniform(), dice.uniform()].iter().flat_map(|roll| thresholds.map(|limit| u8::from(*roll < limit))).sum()
    }

    /// Plays out `tuner`'s budget with its window always full, and returns the loss of its answer.
    pub fn tune(&self, tuner: &mut Tuner) -> f64 {
        let mut scores = VecDeque::new();
        loop {
            scores.extend(std::iter::from_fn(|| tuner.ask()).map(|trial| (trial.pair, self.play(&trial))));
            let Some((pair, score)) = scores.pop_front() else { break };
            tuner.tell(pair, score).expect("no pair was in flight before, and results are told in order");
        }
        self.loss(&tuner.answer().iter().map(|answer| answer.value).collect::<Vec<_>>())
    }

    /// As [`tune`](Self::tune), for a ladder whose target is this engine's limit.
    pub fn climb(&self, ladder: &mut Ladder, drift: Drift) -> f64 {
        let rungs: Vec<Self> = ladder.ratios().into_iter().map(|ratio| self.shortened(ratio, drift)).collect();
        let mut scores = VecDeque::new();
        loop {
            let asked = std::iter::from_fn(|| ladder.ask());
            scores.extend(asked.map(|(trial, rung)| (trial.pair, rungs[rung].play(&trial))));
            let Some((pair, score)) = scores.pop_front() else { break };
            ladder.tell(pair, score).expect("no pair was in flight before, and results are told in order");
        }
        self.loss(&ladder.answer().iter().map(|answer| answer.value).collect::<Vec<_>>())
    }

    fn bowl(&self, values: &[f64]) -> f64 {
        let error = |i: usize| match self.landscape {
            Landscape::Stepped => ((values[i] - self.terms[i].best) * 8.0).round() / 8.0,
            _ => values[i] - self.terms[i].best,
        };
        let loss = |(i, term): (usize, &Term)| {
            let z = error(i) + term.couplings.iter().map(|&(other, factor)| factor * error(other)).sum::<f64>();
            term.curvature * z * z * (1.0 + term.skew * z / (z * z + 0.09).sqrt())
        };
        self.terms.iter().enumerate().map(loss).sum()
    }
}
