//! The population and its archive, which choose the directions that are played.
//!
//! An individual is a corner of the frame, so it moves with the frame and noise cannot collapse the population.

use serde::{Deserialize, Serialize};

use super::corner::Corner;
use crate::Origin;
use crate::random::Random;

const ARCHIVE: usize = 10;
/// A holder was picked for its luck, so it needs this lead in efficiency to keep its place.
const HOLDERS_HANDICAP: f64 = 0.06;

/// The pairs that the population leaves free measure curvatures, which is hopeless for many parameters.
pub(super) fn size(parameters: usize) -> usize {
    if parameters <= 50 { 20 } else { 23 }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Individual {
    /// Opposites have the numbers 2n and 2n + 1.
    pub id: u64,
    pub origin: Origin,
    pub corner: Corner,
    pub pairs: u64,
    half_points: u64,
    pub injections: u32,
}

impl Individual {
    /// The mean score against its opposite, shrunk by one level pair.
    pub(crate) fn efficiency(&self) -> f64 {
        (self.half_points + 2) as f64 / (4 * (self.pairs + 1)) as f64
    }

    fn opposite(&self) -> Self {
        Self {
            id: self.id ^ 1,
            origin: Origin::Opposite,
            corner: self.corner.opposite(),
            pairs: self.pairs,
            half_points: 4 * self.pairs - self.half_points,
            injections: 0,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Population {
    members: Vec<Individual>,
    /// The contenders of the last finished generation, then their opposites.
    pub last_field: Vec<Individual>,
    /// The most efficient first.
    pub archive: Vec<Individual>,
    /// Those injected into generations that are not finished.
    returning: Vec<u64>,
    born: u64,
}

impl Population {
    /// One contender for each place: a trial, or a random corner while there is nothing to breed from.
    pub(crate) fn breed(&mut self, parameters: usize, random: &mut Random) -> Vec<Individual> {
        let mut contender = |place: usize| {
            let (origin, corner) = if self.members.is_empty() {
                (Origin::Random, Corner::random(parameters, random))
            } else {
                let donors = random.three_others(size(parameters), place).map(|donor| &self.members[donor].corner);
                (Origin::Trial, self.members[place].corner.trial(donors, random))
            };
            self.born += 1;
            Individual { id: 2 * (self.born - 1), origin, corner, pairs: 0, half_points: 0, injections: 0 }
        };
        (0..size(parameters)).map(&mut contender).collect()
    }

    /// Leaves nobody to breed from.
    pub(crate) fn disband(&mut self) {
        self.members.clear();
    }

    /// The best archived individual that is neither a member nor about to play contends for the weakest member's place.
    pub(crate) fn inject(&mut self, contenders: &mut [Individual]) {
        let is_playing = |id: u64| self.returning.iter().any(|playing| playing / 2 == id / 2);
        let is_absent = |id: u64| !is_playing(id) && self.members.iter().all(|member| member.id != id);
        let returning = self.archive.iter_mut().find(|archived| is_absent(archived.id));
        let efficiencies = self.members.iter().map(Individual::efficiency);
        let weakest = efficiencies.enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
        if let (Some(returning), Some((place, efficiency))) = (returning, weakest)
            && returning.efficiency() > efficiency
        {
            returning.injections += 1;
            self.returning.push(returning.id);
            contenders[place] = Individual { origin: Origin::Injected, ..returning.clone() };
        }
    }

    /// Takes each contender's score. The better of it and its opposite takes the place, unless its holder is better.
    ///
    /// `strength` is the model's opinion, in logits.
    pub(crate) fn select(&mut self, mut contenders: Vec<Individual>, scores: &[u8], strength: impl Fn(&Corner) -> f64) {
        for (contender, &score) in contenders.iter_mut().zip(scores) {
            if contender.origin == Origin::Injected {
                self.returning.retain(|&id| id != contender.id);
            }
            contender.pairs += 1;
            contender.half_points += u64::from(score);
        }
        let opposites: Vec<Individual> = contenders.iter().map(Individual::opposite).collect();
        let merit = |individual: &Individual| individual.efficiency() + strength(&individual.corner) / 4.0;
        for (place, (contender, opposite)) in contenders.iter().zip(&opposites).enumerate() {
            let winner = if merit(contender) >= merit(opposite) { contender } else { opposite };
            match self.members.get_mut(place) {
                None => self.members.push(winner.clone()),
                Some(holder) if merit(holder) > merit(winner) + HOLDERS_HANDICAP => {}
                Some(holder) => holder.clone_from(winner),
            }
        }
        self.last_field = contenders.into_iter().chain(opposites).collect();
        self.update_archive();
    }

    /// Newcomers go before equally efficient elders, whose games were played in an older frame.
    fn update_archive(&mut self) {
        self.archive.retain(|archived| self.last_field.iter().all(|played| played.id != archived.id));
        self.archive.splice(0..0, self.last_field.iter().filter(|played| played.efficiency() > 0.5).cloned());
        self.archive.sort_by(|a, b| b.efficiency().total_cmp(&a.efficiency()));
        self.archive.truncate(ARCHIVE);
    }
}
