//! The genetic algorithm, and the five goals by which it ranks candidates.

use super::{
    MARGIN, Part,
    genes::{Genome, Place, Pool},
    sample::Case,
};
use crate::{
    policy::{Network, network::Activity, predictor::uniform},
    random::SplitMix,
};

const POPULATION: usize = 48;
const GENERATIONS: usize = 60;
const SURVIVORS: usize = 6;
const TOURNAMENT: usize = 3;
/// Disturbances within this factor count as equal. Were they compared exactly, the later goals would never decide.
const BAND: f32 = 1.3;

/// Lower is better. The fields are compared in order.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Fitness {
    /// Goal 1: by how much the wanted output fails to be the highest.
    shortfall: f32,
    /// Goal 2: how much other outputs change, here and in the sample.
    disturbance_band: i32,
    /// Goal 3: the neurons that change.
    neurons: usize,
    /// Goal 4: the changes that are not to weights.
    beyond_weights: usize,
    /// Goal 5: the changes to steepness.
    steepnesses: usize,
    /// Breaks ties, and so leads towards the next band.
    disturbance: f32,
}

pub(super) struct Search<'a> {
    network: &'a mut Network,
    pool: &'a Pool,
    lesson: &'a Case,
    wanted: usize,
    /// How far the wanted output has to rise.
    gap: f32,
    random: SplitMix,
    activity: Activity,
    undo: Vec<(Place, f32)>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        network: &'a mut Network,
        pool: &'a Pool,
        lesson: &'a Case,
        wanted: usize,
        random: SplitMix,
    ) -> Self {
        let gap = shortfall(&lesson.drives, wanted);
        Search { network, pool, lesson, wanted, gap, random, activity: Activity::default(), undo: Vec::new() }
    }

    /// The fittest candidate, if it meets the first goal. The network is left as it was.
    pub(crate) fn run(mut self) -> Option<Genome> {
        let mut population: Vec<(Fitness, Genome)> = Vec::new();
        for _ in 0..GENERATIONS {
            let mut next: Vec<_> = population.iter().take(SURVIVORS).cloned().collect();
            while next.len() < POPULATION {
                let genome = if population.is_empty() { self.founder(next.len()) } else { self.child(&population) };
                next.push((self.judge(&genome), genome));
            }
            next.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
            population = next;
        }
        let (fitness, genome) = population.swap_remove(0);
        (fitness.shortfall == 0.0).then_some(genome)
    }

    /// Each gene is tried alone first, and then with others.
    fn founder(&mut self, number: usize) -> Genome {
        let count = self.pool.genes.len();
        let mut genome = vec![0.0; count];
        genome[number % count] = self.pool.genes[number % count].unit * self.gap * (1.0 + uniform(&mut self.random));
        if number >= count {
            self.mutate(&mut genome);
        }
        genome
    }

    fn child(&mut self, ranked: &[(Fitness, Genome)]) -> Genome {
        let [mother, father] = [(); 2].map(|()| {
            let winner = (0..TOURNAMENT).map(|_| self.random.below(ranked.len())).min();
            &ranked[winner.unwrap_or_default()].1
        });
        let blend = uniform(&mut self.random);
        let pairs = mother.iter().zip(father);
        let mut child: Genome = match self.random.below(3) {
            0 => pairs.map(|(a, b)| a + blend * (b - a)).collect(),
            1 => pairs.map(|(&a, &b)| if self.random.below(2) == 0 { a } else { b }).collect(),
            _ => mother.clone(),
        };
        self.mutate(&mut child);
        child
    }

    fn mutate(&mut self, genome: &mut Genome) {
        let used: Vec<usize> = (0..genome.len()).filter(|&index| genome[index] != 0.0).collect();
        let any = self.random.below(genome.len());
        let own = used.get(self.random.below(used.len())).copied().unwrap_or(any);
        // Mostly small, now and then large.
        let size = uniform(&mut self.random) * uniform(&mut self.random);
        let factor = if self.random.below(2) == 0 { 1.0 + size } else { 1.0 - size };
        let unit = |index: usize| self.pool.genes[index].unit;
        match self.random.below(5) {
            0 => genome[own] = 0.0,
            1 => genome[own] *= factor,
            2 => genome.iter_mut().for_each(|amount| *amount *= factor.sqrt()),
            3 => genome[any] += unit(any) * self.gap * size,
            _ => {
                // Hands some of one gene's work to another.
                let moved = genome[own] * (2.0 * size).min(1.0);
                genome[own] -= moved;
                genome[any] += moved / unit(own) * unit(any);
            }
        }
    }

    fn judge(&mut self, genome: &Genome) -> Fitness {
        self.pool.edit(genome, self.network, &mut self.undo);
        self.network.run(&self.lesson.inputs, &mut self.activity);
        let is_allowed = self.pool.is_allowed(genome, self.network);
        while let Some((place, weight)) = self.undo.pop() {
            *place.within(self.network) = weight;
        }

        let mut disturbance = self.pool.disturbance(genome);
        for (choice, (new, old)) in self.activity.drives.iter().zip(&self.lesson.drives).enumerate() {
            if choice != self.wanted && new != old {
                disturbance += self.lesson.sensitivity(choice) * (new - old) * (new - old);
            }
        }
        let genes = self.pool.active(genome).map(|(gene, _)| gene);
        let mut neurons: Vec<_> = genes.clone().map(|gene| gene.neuron).collect();
        neurons.dedup();
        Fitness {
            shortfall: if is_allowed { shortfall(&self.activity.drives, self.wanted) } else { f32::MAX },
            disturbance_band: (libm::logf(disturbance.max(1e-6)) / libm::logf(BAND)).floor() as i32,
            neurons: neurons.len(),
            beyond_weights: genes.clone().filter(|gene| gene.part != Part::Weights).count(),
            steepnesses: genes.filter(|gene| gene.part == Part::Steepness).count(),
            disturbance,
        }
    }
}

fn shortfall(drives: &[f32], wanted: usize) -> f32 {
    let others = drives.iter().enumerate().filter(|&(index, _)| index != wanted);
    others.map(|(_, drive)| drive + MARGIN - drives[wanted]).fold(0.0, f32::max)
}

#[cfg(test)]
mod tests {
    use super::Fitness;

    #[test]
    fn each_goal_outranks_all_later_ones() {
        let fitness = |[shortfall, band, neurons, beyond_weights, steepnesses]: [usize; 5]| Fitness {
            shortfall: shortfall as f32,
            disturbance_band: band as i32,
            neurons,
            beyond_weights,
            steepnesses,
            disturbance: 0.0,
        };
        for goal in 0..5 {
            let misses_later_goals = fitness(std::array::from_fn(|index| if index > goal { 9 } else { 0 }));
            let misses_this_goal = fitness(std::array::from_fn(|index| usize::from(index == goal)));
            assert!(misses_later_goals < misses_this_goal, "goal {}", goal + 1);
        }
    }
}
