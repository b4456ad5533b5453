//! Differential evolution with opposition and history, after Bošković.
//!
//! Each generation, the population and one rival for each of its members play a tournament. Positions run from 0 to 1
//! over each parameter's interval.

use serde::{Deserialize, Serialize};

use crate::config::{Places, values_at};
use crate::random::{Purpose, Random};
use crate::{Answer, Archived, Config, Member, Origin, Parameter, Trial};

const POPULATION: usize = 20;
const ARCHIVE: usize = 20;
/// The pairs that each individual plays in a generation.
const ROUNDS: usize = 5;
pub(crate) const GENERATION_PAIRS: u64 = (POPULATION * ROUNDS) as u64;
/// F: the factor on the difference between two individuals.
const SCALE: f64 = 0.5;
/// A generation's weight in the centre grows as this power of its number, so that the first ones fade.
const RECENCY: f64 = 4.0;
/// CR: the share of coordinates that a trial takes from the mutant. With much more, twenty individuals would be held
/// to the nineteen directions that they span.
const CROSSOVER: f64 = 0.5;
/// The share of generations whose rivals are opposites instead of trials.
const JUMP_RATE: f64 = 0.3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Individual {
    id: u64,
    origin: Origin,
    position: Vec<f64>,
    pairs: u64,
    half_points: u64,
    injections: u32,
}

impl Individual {
    /// The mean score, shrunk by one level generation so that a long record outweighs a lucky short one.
    fn efficiency(&self) -> f64 {
        (self.half_points as f64 + 2.0 * ROUNDS as f64) / (4.0 * (self.pairs as f64 + ROUNDS as f64))
    }
}

/// The population's mean over the generations. That of one generation wanders at random in every parameter that
/// matters little, and with hundreds of them this costs more than selection gains.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Centre {
    position: Vec<f64>,
    generations: u64,
}

impl Centre {
    fn follow(&mut self, population: &[&[f64]]) {
        let share = (RECENCY + 1.0) / (RECENCY + 1.0 + self.generations as f64);
        for (i, x) in self.position.iter_mut().enumerate() {
            *x += share * (mean_and_deviation(population, i).0 - *x);
        }
        self.generations += 1;
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Classic {
    opposition: bool,
    history: bool,
    /// The population, then the rival of each of its members.
    field: Vec<Individual>,
    /// The field of the last finished generation.
    last_field: Vec<Individual>,
    /// The most efficient first.
    archive: Vec<Individual>,
    born: u64,
    /// Empty in a checkpoint of format 1.
    #[serde(default)]
    centre: Centre,
}

impl Classic {
    pub(crate) fn new(config: &Config, opposition: bool, history: bool) -> Self {
        let start = config.parameters.iter().map(|parameter| parameter.position_of(parameter.start));
        let centre = Centre { position: start.collect(), generations: 0 };
        let mut classic =
            Self { opposition, history, field: vec![], last_field: vec![], archive: vec![], born: 0, centre };
        let mut random = Random::new(config.seed, Purpose::Breeding, 0);
        for slot in 0..2 * POPULATION {
            if opposition && slot >= POPULATION {
                let opposite = classic.field[slot - POPULATION].position.iter().map(|x| 1.0 - x).collect();
                classic.enter(Origin::Opposite, opposite);
            } else {
                classic.enter(Origin::Random, config.parameters.iter().map(|_| random.uniform()).collect());
            }
        }
        classic
    }

    /// Seats the last population of `earlier`, which ran under `earlier_config`. A new parameter keeps the random
    /// positions that it has.
    pub(crate) fn inherit(&mut self, config: &Config, earlier: &Self, earlier_config: &Config, places: &Places) {
        let move_into = |position: &mut [f64], individual: &Individual| {
            let values = values_at(&earlier_config.parameters, &individual.position);
            for (i, place) in places.iter().enumerate() {
                if let Some(place) = *place {
                    position[i] = config.parameters[i].position_of(values[place]);
                }
            }
        };
        for (seat, individual) in self.field.iter_mut().zip(&earlier.field) {
            move_into(&mut seat.position, individual);
        }

        // With other parameters the individuals are other players, whose records say nothing.
        let has_same_parameters = places.len() == earlier_config.parameters.len() && !places.contains(&None);
        if !has_same_parameters {
            return;
        }
        let with_record = |individual: &Individual| {
            let mut moved = individual.clone();
            move_into(&mut moved.position, individual);
            moved
        };
        self.field = earlier.field.iter().map(with_record).collect();
        if self.history {
            self.archive = earlier.archive.iter().map(with_record).collect();
        }
        self.born = earlier.born;
        // The new start is the earlier centre, and is as well founded.
        self.centre.generations = earlier.centre.generations;
    }

    /// Gives the start a place in the first population.
    pub(crate) fn seat_start(&mut self, config: &Config) {
        self.field[0].position =
            config.parameters.iter().map(|parameter| parameter.position_of(parameter.start)).collect();
    }

    pub(crate) fn ask(&self, config: &Config, pair: u64) -> Trial {
        let mut random = Random::new(config.seed, Purpose::Rounding, pair);
        let [first, second] = opponents(config, pair).map(|slot| {
            let coordinates = config.parameters.iter().zip(&self.field[slot].position);
            coordinates.map(|(parameter, &x)| parameter.playable(parameter.value_at(x), random.uniform())).collect()
        });
        Trial { pair, first, second }
    }

    pub(crate) fn tell(&mut self, config: &Config, pair: u64, score: u8) {
        for (slot, half_points) in opponents(config, pair).into_iter().zip([score, 4 - score]) {
            self.field[slot].pairs += 1;
            self.field[slot].half_points += u64::from(half_points);
        }
        if (pair + 1).is_multiple_of(GENERATION_PAIRS) {
            self.finish_generation(Random::new(config.seed, Purpose::Breeding, (pair + 1) / GENERATION_PAIRS));
        }
    }

    /// The centre, which is far stronger than the population's best scorer, whose score is mostly luck.
    pub(crate) fn answer(&self, config: &Config) -> Vec<Answer> {
        let population = self.positions();
        let answer = |(i, parameter): (usize, &Parameter)| {
            let (mean, deviation) = mean_and_deviation(&population, i);
            let position = self.centre.position.get(i).copied().unwrap_or(mean);
            let value = if self.last_field.is_empty() { parameter.start } else { parameter.value_at(position) };
            Answer::plain(value, deviation * parameter.range())
        };
        config.parameters.iter().enumerate().map(answer).collect()
    }

    pub(crate) fn population(&self, config: &Config) -> Vec<Member> {
        let member = |individual: &Individual| Member {
            individual: individual.id,
            origin: individual.origin,
            efficiency: individual.efficiency(),
            values: values_at(&config.parameters, &individual.position),
        };
        self.last_field.iter().map(member).collect()
    }

    pub(crate) fn archive(&self, config: &Config) -> Vec<Archived> {
        let archived = |individual: &Individual| Archived {
            individual: individual.id,
            games: 2 * individual.pairs,
            efficiency: individual.efficiency(),
            injections: individual.injections,
            values: values_at(&config.parameters, &individual.position),
        };
        self.archive.iter().map(archived).collect()
    }

    fn positions(&self) -> Vec<&[f64]> {
        self.field[..POPULATION].iter().map(|individual| individual.position.as_slice()).collect()
    }

    fn enter(&mut self, origin: Origin, position: Vec<f64>) {
        self.field.push(Individual { id: self.born, origin, position, pairs: 0, half_points: 0, injections: 0 });
        self.born += 1;
    }

    fn finish_generation(&mut self, mut random: Random) {
        self.last_field = self.field.clone();
        self.select();
        if self.history {
            self.update_history();
            self.inject_history();
        } else {
            for individual in &mut self.field {
                (individual.pairs, individual.half_points) = (0, 0);
            }
        }
        let members: Vec<&[f64]> = self.field.iter().map(|member| member.position.as_slice()).collect();
        self.centre.follow(&members);
        let (origin, rivals) = if self.opposition && random.chance(JUMP_RATE) {
            (Origin::Opposite, self.opposites())
        } else {
            (Origin::Trial, self.trials(&mut random))
        };
        for rival in rivals {
            self.enter(origin, rival);
        }
    }

    fn select(&mut self) {
        let rivals = self.field.split_off(POPULATION);
        for (member, rival) in self.field.iter_mut().zip(rivals) {
            if rival.efficiency() > member.efficiency() {
                *member = rival;
            }
        }
    }

    fn update_history(&mut self) {
        for individual in &self.last_field {
            match self.archive.iter_mut().find(|archived| archived.id == individual.id) {
                Some(archived) => archived.clone_from(individual),
                None if individual.efficiency() > 0.5 => self.archive.push(individual.clone()),
                None => {}
            }
        }
        self.archive.sort_by(|a, b| b.efficiency().total_cmp(&a.efficiency()));
        self.archive.truncate(ARCHIVE);
    }

    /// The best archived individual that is not in the population replaces the weakest member, if it is better.
    fn inject_history(&mut self) {
        let is_absent = |archived: &&mut Individual| self.field.iter().all(|member| member.id != archived.id);
        let Some(returning) = self.archive.iter_mut().find(is_absent) else { return };
        let weakest = self.field.iter_mut().min_by(|a, b| a.efficiency().total_cmp(&b.efficiency()));
        if let Some(weakest) = weakest.filter(|weakest| weakest.efficiency() < returning.efficiency()) {
            returning.injections += 1;
            *weakest = Individual { origin: Origin::Injected, ..returning.clone() };
        }
    }

    /// Each member's opposite across the centre, which draws a population that has wandered off back to it.
    fn opposites(&self) -> Vec<Vec<f64>> {
        let opposite = |position: &[f64]| {
            let coordinates = position.iter().zip(&self.centre.position);
            coordinates.map(|(&x, centre)| kept_inside(2.0 * centre - x, x)).collect()
        };
        self.positions().into_iter().map(opposite).collect()
    }

    /// DE/rand/1/bin.
    fn trials(&self, random: &mut Random) -> Vec<Vec<f64>> {
        let population = self.positions();
        let trial = |parent: usize| {
            let [base, plus, minus] = random.three_others(POPULATION, parent).map(|donor| population[donor]);
            let mut trial = population[parent].to_vec();
            let always_crossed = random.below(trial.len());
            for (i, x) in trial.iter_mut().enumerate() {
                if random.chance(CROSSOVER) || i == always_crossed {
                    *x = kept_inside(base[i] + SCALE * (plus[i] - minus[i]), *x);
                }
            }
            trial
        };
        (0..POPULATION).map(trial).collect()
    }
}

/// A coordinate that leaves its interval lands halfway between the parent's and the bound.
fn kept_inside(child: f64, parent: f64) -> f64 {
    if (0.0..=1.0).contains(&child) { child } else { (parent + child.clamp(0.0, 1.0)) / 2.0 }
}

/// The slots of the field that meet in `pair`. Each round pairs the whole field at random.
fn opponents(config: &Config, pair: u64) -> [usize; 2] {
    let (round, board) = (pair / POPULATION as u64, (pair % POPULATION as u64) as usize);
    let order = Random::new(config.seed, Purpose::Pairing, round).permutation(2 * POPULATION);
    [order[2 * board], order[2 * board + 1]]
}

/// The mean and standard deviation of one coordinate over a population.
fn mean_and_deviation(population: &[&[f64]], coordinate: usize) -> (f64, f64) {
    let count = population.len() as f64;
    let column = || population.iter().map(|individual| individual[coordinate]);
    let mean = column().sum::<f64>() / count;
    let variance = column().map(|x| (x - mean) * (x - mean)).sum::<f64>() / count;
    (mean, variance.sqrt())
}
