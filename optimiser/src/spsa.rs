//! Simultaneous perturbation stochastic approximation, with the schedule and rounding of fishtest.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::random::{Purpose, Random};
use crate::{Answer, Config, Parameter, Trial};

/// SPSA updates after every pair; its generations only set how often progress is recorded.
pub(crate) const GENERATION_PAIRS: u64 = 50;
const ALPHA: f64 = 0.602;
const GAMMA: f64 = 0.101;
/// A, as a share of the budget.
const STABILITY: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spsa {
    theta: Vec<f64>,
    /// For each pair in flight, a_k / c_k when it was handed out, in units of r_end · c_end.
    gains: VecDeque<f64>,
}

impl Spsa {
    pub(crate) fn new(config: &Config) -> Self {
        Self { theta: config.parameters.iter().map(|parameter| parameter.start).collect(), gains: VecDeque::new() }
    }

    pub(crate) fn ask(&mut self, config: &Config, pair: u64, told: u64) -> Trial {
        let perturbation = perturbation(config, told);
        self.gains.push_back(learning_rate(config, told) / perturbation);

        let mut signs = Random::new(config.seed, Purpose::Signs, pair);
        let mut rounding = Random::new(config.seed, Purpose::Rounding, pair);
        let sides = |(parameter, theta): (&Parameter, &f64)| {
            let offset = signs.sign() * perturbation * c_end(parameter);
            let first = parameter.playable(theta + offset, rounding.uniform());
            (first, parameter.playable(theta - offset, rounding.uniform()))
        };
        let (first, second) = config.parameters.iter().zip(&self.theta).map(sides).unzip();
        Trial { pair, first, second }
    }

    pub(crate) fn tell(&mut self, config: &Config, pair: u64, score: u8) {
        let gain = self.gains.pop_front().expect("the pair was asked");
        let net_wins = f64::from(score) - 2.0;
        let mut signs = Random::new(config.seed, Purpose::Signs, pair);
        for (parameter, theta) in config.parameters.iter().zip(&mut self.theta) {
            let step = gain * parameter.spsa_rates().1 * c_end(parameter);
            *theta = (*theta + step * signs.sign() * net_wins).clamp(parameter.min, parameter.max);
        }
    }

    pub(crate) fn answer(&self, config: &Config, told: u64) -> Vec<Answer> {
        let perturbation = perturbation(config, told);
        let answer = |(parameter, &theta)| Answer::plain(theta, perturbation * c_end(parameter));
        config.parameters.iter().zip(&self.theta).map(answer).collect()
    }
}

fn c_end(parameter: &Parameter) -> f64 {
    parameter.spsa_rates().0
}

/// The iteration k and their number N, after `told` pairs.
fn progress(config: &Config, told: u64) -> (f64, f64) {
    let total = config.pairs.max(1);
    ((told + 1).min(total) as f64, total as f64)
}

/// c_k in units of c_end.
fn perturbation(config: &Config, told: u64) -> f64 {
    let (k, n) = progress(config, told);
    libm::pow(n / k, GAMMA)
}

/// a_k in units of r_end · c_end².
fn learning_rate(config: &Config, told: u64) -> f64 {
    let (k, n) = progress(config, told);
    libm::pow((STABILITY * n + n) / (STABILITY * n + k), ALPHA)
}
