//! The operators of differential evolution.

use crate::random::Random;

/// DE/rand/1/bin.
pub(crate) struct Breeder {
    /// F: the factor on the difference between two individuals.
    pub scale: f64,
    /// CR: the share of coordinates that a trial takes from the mutant.
    pub crossover: f64,
}

impl Breeder {
    /// The trial that challenges `population[parent]`. It may lie out of bounds.
    pub fn trial(&self, population: &[&[f64]], parent: usize, random: &mut Random) -> Vec<f64> {
        let others: Vec<usize> = random.permutation(population.len()).into_iter().filter(|&i| i != parent).collect();
        let [base, plus, minus] = [0, 1, 2].map(|rank| population[others[rank]]);
        let mut trial = population[parent].to_vec();
        let always_crossed = random.below(trial.len());
        for (i, coordinate) in trial.iter_mut().enumerate() {
            if random.chance(self.crossover) || i == always_crossed {
                *coordinate = base[i] + self.scale * (plus[i] - minus[i]);
            }
        }
        trial
    }
}

/// The mean and standard deviation of one coordinate over a population.
pub(crate) fn mean_and_deviation(population: &[&[f64]], coordinate: usize) -> (f64, f64) {
    let count = population.len() as f64;
    let column = || population.iter().map(|individual| individual[coordinate]);
    let mean = column().sum::<f64>() / count;
    let variance = column().map(|x| (x - mean) * (x - mean)).sum::<f64>() / count;
    (mean, variance.sqrt())
}
