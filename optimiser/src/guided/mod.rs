//! Differential evolution guided by its whole history.
//!
//! Every game feeds a model of strength. The population stands at the corners of a frame around the model's optimum,
//! and each contender meets its opposite, so that its pair measures the slope of every parameter at once. A few pairs
//! of each generation measure curvature instead, which sets the frame's size.
//!
//! Generations are planned a fixed number ahead of the results, whatever the budget. So a run depends neither on when
//! its pairs are asked nor on whether it was extended.

mod axis;
mod board;
mod corner;
mod evidence;
mod frame;
mod guess;
mod history;
mod importance;
mod ladder;
mod population;
mod posterior;
mod scouting;
mod survey;
mod verdict;

use std::collections::VecDeque;
use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};

use self::axis::Axis;
use self::board::{Board, SIZING_GENERATIONS};
use self::corner::Corner;
use self::frame::Frame;
use self::history::{History, Parabola};
pub use self::ladder::Ladder;
use self::population::{Individual, Population};
use self::posterior::{Belief, CurvaturePrior};
use self::survey::Survey;
use crate::config::Places;
use crate::random::{Purpose, Random};
use crate::{Answer, Archived, Config, Lesson, Member, Method, Parameter, Trial};

const GENERATION_PAIRS: u64 = Method::Guided.step();
/// Bounds the plans that are kept. A wider window is not filled.
pub(crate) const WIDEST_WINDOW: u64 = 50_000;
/// More games also mend what the model has wrong, so simulated runs gain this many times what it expects.
const FORECAST_FACTOR: f64 = 1.7;
/// With fewer generations than this, the priors are not learnt well enough for a forecast.
const FORECAST_GENERATIONS: u64 = 20;
/// What a pair adds to a slope's precision, for each squared width and before the dispersion. A duel measures the
/// slope over two widths at a weight of a quarter, which would give 1; probes and fading take their share.
const PAIR_PRECISION: f64 = 0.8;

/// A part of `guided` to do without, in order to measure its worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ablation {
    /// Contenders meet a random corner instead of their opposite.
    Opposites,
    /// Nobody is injected from the archive.
    Archive,
    /// The model remembers only about ten generations.
    History,
    /// Every contender is a fresh random corner.
    Population,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Guided {
    ablation: Option<Ablation>,
    /// `None` with too many parameters, and on the cheaper rungs of a ladder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    survey: Option<Survey>,
    /// The parameters that the first generation scouts, until it has finished.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    scouted: Vec<usize>,
    axes: Vec<Axis>,
    history: History,
    /// The logarithm of the median curvature.
    typical: f64,
    model: Vec<Parabola>,
    population: Population,
    /// The number of finished generations.
    finished: u64,
    /// The contenders of each planned generation that is not finished, the oldest first.
    plans: VecDeque<Vec<Individual>>,
    /// The frames of the last finished generation and of the planned ones, the oldest first.
    frames: VecDeque<Frame>,
    /// The results so far of the oldest planned generation.
    scores: Vec<u8>,
}

impl Guided {
    pub(crate) fn new(config: &Config, ablation: Option<Ablation>, lessons: &[Lesson]) -> Self {
        let anchored = axis::with_level_switches(&config.parameters);
        let search = Self::unplanned(&anchored, ablation).remembering(&anchored, lessons);
        search.surveying().scouting(0..anchored.len()).started(config)
    }

    /// A new run that knows every game of this one. The parameters and their intervals may have changed.
    pub(crate) fn continued(&self, config: &Config, places: &Places) -> Self {
        let search = self.inherited(&self.anchored(&config.parameters, places), places);
        search.surveying().scouting(self.untried(places)).started(config)
    }

    /// `parameters` with their anchors as starts. Those that this search has keep their anchor.
    fn anchored(&self, parameters: &[Parameter], places: &Places) -> Vec<Parameter> {
        let mut anchored = axis::with_level_switches(parameters);
        for (parameter, place) in anchored.iter_mut().zip(places) {
            if let Some(place) = *place {
                parameter.start = self.axes[place].anchor;
            }
        }
        anchored
    }

    fn surveying(self) -> Self {
        let count = self.axes.len();
        Self { survey: (count <= survey::MOST_PARAMETERS).then(|| Survey::new(count)), ..self }
    }

    /// A search with no games, and no frame yet.
    fn unplanned(parameters: &[Parameter], ablation: Option<Ablation>) -> Self {
        let axes: Vec<Axis> = parameters.iter().map(|parameter| Axis::new(parameter, parameter.start)).collect();
        Self {
            ablation,
            survey: None,
            scouted: Vec::new(),
            history: History::new(parameters.len()),
            typical: CurvaturePrior::usual(&axes).typical.mean,
            axes,
            model: Vec::new(),
            population: Population::default(),
            finished: 0,
            plans: VecDeque::new(),
            frames: VecDeque::new(),
            scores: Vec::new(),
        }
    }

    /// A search with the games of this one, and no frame yet.
    fn inherited(&self, anchored: &[Parameter], places: &Places) -> Self {
        let mut search = Self::unplanned(anchored, None);
        search.history = self.history.rearranged(places, &self.model);
        search.typical = self.typical;
        let kept = places.iter().flatten().count();
        for (i, place) in places.iter().enumerate() {
            let Some(place) = *place else { continue };
            let stretch = self.axes[place].range / search.axes[i].range;
            search.history.stretch(i, stretch);
            let (old, new) = (self.axes[place].guess, self.axes[place].guess.stretched(stretch));
            search.typical -= 2.0 * libm::log(stretch * old.scale / new.scale) / kept as f64;
            search.axes[i].guess = new;
        }
        search
    }

    fn started(mut self, config: &Config) -> Self {
        self.refit();
        self.plan(config);
        self
    }

    /// `None` if the pair's generation is not planned yet.
    pub(crate) fn ask(&self, parameters: &[Parameter], seed: u64, pair: u64) -> Option<Trial> {
        let generation = pair / GENERATION_PAIRS;
        let contenders = self.plans.get((generation - self.finished) as usize)?;
        let frame = self.frame(generation);
        let mut random = Random::new(seed, Purpose::Signs, pair);
        let mut random_corner = || Corner::random(self.axes.len(), &mut random);
        let points = match Board::of(pair, frame, self.surveyed_ends(generation)) {
            _ if self.is_scouting() && generation == self.finished => {
                [self.scout(&frame.centre, &random_corner()), frame.centre.clone()]
            }
            Board::Duel(place) => {
                let corner = &contenders[place].corner;
                let rival = if self.lacks(Ablation::Opposites) { random_corner() } else { corner.opposite() };
                [frame.point(corner, |_| 1.0), frame.point(&rival, |_| 1.0)]
            }
            Board::Advice(corner) => [frame.point(corner, |_| 1.0), frame.point(&corner.opposite(), |_| 1.0)],
            Board::Straying => [frame.point(&random_corner(), |_| 1.0), frame.centre.clone()],
            Board::Survey(end) => {
                let axis = &self.axes[end.parameter];
                let (this_end, other_end) = if end.is_upper { (axis.high, axis.low) } else { (axis.low, axis.high) };
                let mut points = [frame.centre.clone(), frame.centre.clone()];
                points[0][end.parameter] = this_end;
                if axis.is_switch() {
                    points[1][end.parameter] = other_end;
                }
                points
            }
            Board::Split => {
                let (corner, sides) = (random_corner(), random_corner());
                [true, false].map(|side| frame.point(&corner, |i| if sides.is_above(i) == side { SQRT_2 } else { 0.0 }))
            }
        };
        // Sharing the dither makes the sides differ by their distance, to within one.
        let [first, second] = points.map(|point| {
            let mut dither = Random::new(seed, Purpose::Rounding, pair);
            let coordinates = parameters.iter().zip(&self.axes).zip(point);
            coordinates.map(|((parameter, axis), z)| parameter.playable(axis.value(z), dither.uniform())).collect()
        });
        Some(Trial { pair, first, second })
    }

    pub(crate) fn tell(&mut self, config: &Config, score: u8) {
        self.scores.push(score);
        if self.scores.len() as u64 == GENERATION_PAIRS {
            let too_narrow = self.finish_generation(&config.parameters, config.seed);
            self.widen(&too_narrow);
            if self.is_fit_due() {
                self.refit();
            }
            self.plan(config);
        }
    }

    pub(crate) fn answer(&self, config: &Config) -> Vec<Answer> {
        self.answer_from(&config.parameters, &self.beliefs())
    }

    pub(crate) fn lessons(&self, config: &Config) -> Vec<Lesson> {
        self.lessons_from(&config.parameters, &self.beliefs(), None)
    }

    fn answer_from(&self, parameters: &[Parameter], beliefs: &[Belief]) -> Vec<Answer> {
        let trust = self.history.trust();
        let stakes = self.axes.iter().zip(beliefs).map(|(axis, belief)| verdict::stake(axis, belief));
        let mean_stake = stakes.sum::<f64>() / beliefs.len() as f64;
        let answer = |(i, parameter): (usize, &Parameter)| {
            let sums = self.history.sums[i].scaled(trust, 1.0);
            let answer = verdict::answer(&self.axes[i], &beliefs[i], &sums, self.newest_frame().widths[i], mean_stake);
            Answer { value: answer.value.clamp(parameter.min, parameter.max), ..answer }
        };
        let answers = parameters.iter().enumerate().map(answer).collect();
        self.held_to_evidence(answers, parameters, beliefs)
    }

    fn surveyed_ends(&self, generation: u64) -> &[survey::End] {
        self.survey.as_ref().map_or(&[], |survey| survey.planned((generation - self.finished) as usize))
    }

    /// `None` until there are enough games to have learnt the priors.
    pub(crate) fn forecast(&self, more_pairs: u64) -> Option<f64> {
        let precision = PAIR_PRECISION * more_pairs as f64 / self.history.dispersion();
        let beliefs = self.beliefs();
        let parts = self.axes.iter().zip(&beliefs).zip(&self.newest_frame().widths);
        let gain: f64 = parts.map(|((axis, belief), w)| verdict::expected_gain(axis, belief, precision * w * w)).sum();
        (self.history.generations() >= FORECAST_GENERATIONS).then_some(FORECAST_FACTOR * gain * verdict::ELO_PER_LOGIT)
    }

    pub(crate) fn population(&self) -> Vec<Member> {
        let member = |individual: &Individual| Member {
            individual: individual.id,
            origin: individual.origin,
            efficiency: individual.efficiency(),
            values: self.values(individual),
        };
        self.population.last_field.iter().map(member).collect()
    }

    pub(crate) fn archive(&self) -> Vec<Archived> {
        let archived = |individual: &Individual| Archived {
            individual: individual.id,
            games: 2 * individual.pairs,
            efficiency: individual.efficiency(),
            injections: individual.injections,
            values: self.values(individual),
        };
        self.population.archive.iter().map(archived).collect()
    }

    /// Where `individual` stood in the last finished generation.
    fn values(&self, individual: &Individual) -> Vec<f64> {
        let point = self.frames[0].point(&individual.corner, |_| 1.0);
        self.axes.iter().zip(point).map(|(axis, z)| axis.value(axis.clamp(z))).collect()
    }

    fn lacks(&self, part: Ablation) -> bool {
        self.ablation == Some(part)
    }

    fn frame(&self, generation: u64) -> &Frame {
        self.frames.iter().rfind(|frame| frame.since <= generation).expect("a planned generation has a frame")
    }

    fn newest_frame(&self) -> &Frame {
        self.frames.back().expect("there is always a frame")
    }

    fn beliefs(&self) -> Vec<Belief> {
        posterior::beliefs(&self.axes, &self.history, self.typical)
    }

    /// Returns the parameters that scouts have found to be searched too narrowly.
    fn finish_generation(&mut self, parameters: &[Parameter], seed: u64) -> Vec<usize> {
        let scores = std::mem::take(&mut self.scores);
        while self.frames.get(1).is_some_and(|next| next.since <= self.finished) {
            self.frames.pop_front();
        }
        let mut too_narrow = Vec::new();
        if self.is_scouting() {
            too_narrow = self.finish_scouting(&scores);
        } else {
            self.learn_from(&scores, parameters, seed);
        }
        if let Some(survey) = &mut self.survey {
            survey.finish_generation();
        }
        self.plans.pop_front();
        self.finished += 1;
        too_narrow
    }

    /// Takes the `scores` of the oldest planned generation into the history and the population.
    fn learn_from(&mut self, scores: &[u8], parameters: &[Parameter], seed: u64) {
        if self.lacks(Ablation::History) {
            self.history.fade(0.9);
        }
        self.history.begin_generation();
        for (pair, &score) in (self.finished * GENERATION_PAIRS..).zip(scores) {
            self.record(&self.ask(parameters, seed, pair).expect("the pair was asked"), f64::from(score) / 4.0);
        }
        let contenders = std::mem::take(&mut self.plans[0]);
        let strength = |corner: &Corner| history::strength(&self.model, &self.frames[0].point(corner, |_| 1.0));
        self.population.select(contenders, scores, strength);
    }

    fn record(&mut self, trial: &Trial, score: f64) {
        let [first, second] = [&trial.first, &trial.second]
            .map(|values| self.axes.iter().zip(values).map(|(axis, &value)| axis.distance(value)).collect::<Vec<_>>());
        let generation = trial.pair / GENERATION_PAIRS;
        match Board::of(trial.pair, self.frame(generation), self.surveyed_ends(generation)) {
            Board::Survey(end) => self.survey.as_mut().expect("it planned the pair").record(end, score),
            Board::Duel(_) | Board::Split => self.history.record(&self.model, &first, &second, score),
            Board::Straying => self.history.record_straying(&self.model, &first, &second, score),
            Board::Advice(_) => self.history.record_advice(&self.model, &first, &second, score),
        }
    }

    /// Fits grow rarer as each generation adds less, and only a few frames are ever in flight.
    fn is_fit_due(&self) -> bool {
        let interval = (self.finished / 32).max(self.plans.len() as u64 / 8);
        self.planned() >= self.newest_frame().since + interval
    }

    /// Fits the model, and gives the generations that are not yet planned a new frame.
    fn refit(&mut self) {
        let beliefs = self.beliefs();
        self.adopt(&beliefs, &CurvaturePrior::usual(&self.axes));
        self.frames.push_back(self.next_frame(&beliefs, self.frames.back().as_slice()));
    }

    /// Makes `beliefs` the model against which further results are weighed.
    fn adopt(&mut self, beliefs: &[Belief], prior: &CurvaturePrior) {
        self.typical = posterior::refine_typical(beliefs, &self.history, self.typical, prior);
        self.model = beliefs.iter().map(Belief::parabola).collect();
    }

    fn next_frame(&self, beliefs: &[Belief], explored: &[&Frame]) -> Frame {
        let pairs = self.history.generations() * GENERATION_PAIRS;
        Frame::new(self.planned(), &self.axes, beliefs, pairs, explored).spanning_switches(&self.axes)
    }

    fn planned(&self) -> u64 {
        self.finished + self.plans.len() as u64
    }

    fn plan(&mut self, config: &Config) {
        while self.plans.len() < generations_in_reach(config.window) {
            self.plan_generation(config.seed);
        }
    }

    fn plan_generation(&mut self, seed: u64) {
        let mut random = Random::new(seed, Purpose::Breeding, self.planned());
        if self.lacks(Ablation::Population) {
            self.population.disband();
        }
        let mut contenders = self.population.breed(self.axes.len(), &mut random);
        if !self.lacks(Ablation::Archive) {
            self.population.inject(&mut contenders);
        }
        // Until the frame is sized, its centre may be far from the best.
        let pairs = if self.planned() < SIZING_GENERATIONS { 0 } else { board::survey_pairs(self.axes.len()) };
        if let Some(survey) = &mut self.survey {
            survey.plan(pairs);
        }
        self.plans.push_back(contenders);
    }
}

/// The generations that `window` can reach before the next one finishes.
fn generations_in_reach(window: u64) -> usize {
    (window.min(WIDEST_WINDOW) - 1).div_ceil(GENERATION_PAIRS) as usize + 1
}
