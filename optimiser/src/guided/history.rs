//! Every game so far, kept as a few running sums for each parameter.
//!
//! Strength, in logits, is modelled as the sum over parameters of `slope · z − curvature · z²`, where `z` is the
//! distance from the parameter's anchor as a share of its interval. Players are drawn so that parameters vary
//! independently, and so each can be fitted alone.

use serde::{Deserialize, Serialize};

use crate::config::Places;

/// The n-th generation weighs n to this power, so that games played far from the present optimum fade.
const RECENCY: f64 = 0.5;
/// A pair's variance as a share of one coin flip's, until the games say otherwise.
const USUAL_DISPERSION: f64 = 0.4;
/// Keeps a result that the model thought impossible from outweighing all the others.
const LEAST_WEIGHT: f64 = 0.06;

/// One parameter's share of strength.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Parabola {
    pub slope: f64,
    pub curvature: f64,
}

impl Parabola {
    pub(crate) fn at(&self, z: f64) -> f64 {
        (self.slope - self.curvature * z) * z
    }

    pub(crate) fn peak(&self) -> f64 {
        self.slope / (2.0 * self.curvature)
    }
}

/// The normal equations of one parabola, in which a pair's edge is `slope · u + curvature · v`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Sums {
    pub uu: f64,
    pub uv: f64,
    pub vv: f64,
    pub uy: f64,
    pub vy: f64,
}

impl Sums {
    /// The sums after every weight is multiplied by `weight`, and every distance by `stretch`.
    pub(crate) fn scaled(&self, weight: f64, stretch: f64) -> Self {
        let (u, v) = (stretch, stretch * stretch);
        Self {
            uu: weight * u * u * self.uu,
            uv: weight * u * v * self.uv,
            vv: weight * v * v * self.vv,
            uy: weight * u * self.uy,
            vy: weight * v * self.vy,
        }
    }

    /// The sums when distances are measured from `origin`.
    pub(crate) fn around(&self, origin: f64) -> Self {
        let shift = 2.0 * origin;
        Self {
            uv: self.uv + shift * self.uu,
            vv: self.vv + shift * (2.0 * self.uv + shift * self.uu),
            vy: self.vy + shift * self.uy,
            ..*self
        }
    }
}

/// What straying from the centre has cost. Each such pair speaks of all curvatures at once, so they are kept apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Straying {
    pub weight: f64,
    pub cost: f64,
    /// For each parameter, the squared distances strayed.
    pub squares: Vec<f64>,
}

/// How a cheaper rung's advice has fared. Such pairs move all parameters together, so they are kept as one result:
/// `edge` is about the sum over parameters of `slope · u + curvature · v`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Advice {
    pub weight: f64,
    pub edge: f64,
    /// For each parameter, `u` and `v`.
    pub terms: Vec<(f64, f64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct History {
    pub sums: Vec<Sums>,
    pub straying: Straying,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<Advice>,
    generations: u64,
    /// The sum of the generations' weights, and of their squares.
    weights: [f64; 2],
    squared_surprise: f64,
    coin_variance: f64,
}

impl History {
    pub(crate) fn new(parameters: usize) -> Self {
        Self {
            sums: vec![Sums::default(); parameters],
            straying: Straying { weight: 0.0, cost: 0.0, squares: vec![0.0; parameters] },
            advice: None,
            generations: 0,
            weights: [0.0; 2],
            squared_surprise: 10.0 * USUAL_DISPERSION,
            coin_variance: 10.0,
        }
    }

    pub(crate) fn generations(&self) -> u64 {
        self.generations
    }

    /// Fades what is known, before a generation's pairs are recorded.
    pub(crate) fn begin_generation(&mut self) {
        self.generations += 1;
        self.fade(libm::pow(1.0 - 1.0 / self.generations as f64, RECENCY));
        self.weights = self.weights.map(|sum| sum + 1.0);
    }

    pub(crate) fn fade(&mut self, factor: f64) {
        for sums in &mut self.sums {
            *sums = sums.scaled(factor, 1.0);
        }
        self.straying.weight *= factor;
        self.straying.cost *= factor;
        self.straying.squares.iter_mut().for_each(|square| *square *= factor);
        if let Some(advice) = &mut self.advice {
            advice.weight *= factor;
            advice.edge *= factor;
            for (u, v) in &mut advice.terms {
                *u *= factor;
                *v *= factor;
            }
        }
        self.weights = [self.weights[0] * factor, self.weights[1] * factor * factor];
    }

    /// Records that `first` took the share `score` of the points from `second`.
    pub(crate) fn record(&mut self, model: &[Parabola], first: &[f64], second: &[f64], score: f64) {
        let (weight, surprise) = self.weigh(strength(model, first) - strength(model, second), score);
        for (i, (a, b)) in first.iter().zip(second).enumerate() {
            self.add(i, model[i], (a - b, b * b - a * a), weight, surprise);
        }
    }

    /// Records that `stray` took the share `score` of the points from `centre`.
    pub(crate) fn record_straying(&mut self, model: &[Parabola], stray: &[f64], centre: &[f64], score: f64) {
        let (weight, surprise) = self.weigh(strength(model, stray) - strength(model, centre), score);
        self.straying.weight += weight;
        self.straying.cost -= surprise;
        for (i, (a, b)) in stray.iter().zip(centre).enumerate() {
            let offset = a - b;
            self.straying.squares[i] += weight * offset * offset;
            self.straying.cost += weight * offset * offset * model[i].curvature;
            self.add(i, model[i], (offset, -2.0 * b * offset), weight, surprise);
        }
    }

    /// Records that `advised` took the share `score` of the points from its `opposite`.
    pub(crate) fn record_advice(&mut self, model: &[Parabola], advised: &[f64], opposite: &[f64], score: f64) {
        let edge = strength(model, advised) - strength(model, opposite);
        let (weight, surprise) = self.weigh(edge, score);
        let advice = self.advice.get_or_insert_default();
        advice.weight += weight;
        advice.edge += surprise + weight * edge;
        advice.terms.resize(model.len(), (0.0, 0.0));
        for ((u, v), (a, b)) in advice.terms.iter_mut().zip(advised.iter().zip(opposite)) {
            *u += weight * (a - b);
            *v += weight * (b * b - a * a);
        }
    }

    /// The history of the parameters at `places`. It knows nothing of a new one, and from the results that speak of all
    /// parameters at once it takes out what `model` credits to those that are gone.
    pub(crate) fn rearranged(&self, places: &Places, model: &[Parabola]) -> Self {
        let mut history = self.clone();
        let gone = model.iter().enumerate().filter(|&(place, _)| !places.contains(&Some(place)));
        for (place, parabola) in gone {
            history.straying.cost -= self.straying.squares[place] * parabola.curvature;
            if let Some(advice) = &mut history.advice {
                let (u, v) = advice.terms[place];
                advice.edge -= parabola.slope * u + parabola.curvature * v;
            }
        }
        history.sums = picked(&self.sums, places);
        history.straying.squares = picked(&self.straying.squares, places);
        if let Some(advice) = &mut history.advice {
            advice.terms = picked(&advice.terms, places);
        }
        history
    }

    /// Multiplies every distance of one `parameter` by `stretch`.
    pub(crate) fn stretch(&mut self, parameter: usize, stretch: f64) {
        self.sums[parameter] = self.sums[parameter].scaled(1.0, stretch);
        self.straying.squares[parameter] *= stretch * stretch;
        if let Some(advice) = &mut self.advice {
            advice.terms[parameter].0 *= stretch;
            advice.terms[parameter].1 *= stretch * stretch;
        }
    }

    /// The variance of a pair's score as a share of one coin flip's. Draws and unbalanced openings lower it.
    pub(crate) fn dispersion(&self) -> f64 {
        (self.squared_surprise / self.coin_variance).max(0.02)
    }

    /// The factor that turns the sums into a log-likelihood.
    pub(crate) fn trust(&self) -> f64 {
        if self.generations == 0 { 0.0 } else { self.weights[0] / self.weights[1] / self.dispersion() }
    }

    /// The weight of a result in a logistic regression, and by how much it beat the expectation.
    fn weigh(&mut self, edge: f64, score: f64) -> (f64, f64) {
        let expected = 1.0 / (1.0 + libm::exp(-edge));
        let (weight, surprise) = ((expected * (1.0 - expected)).max(LEAST_WEIGHT), score - expected);
        self.squared_surprise += surprise * surprise;
        self.coin_variance += weight;
        (weight, surprise)
    }

    fn add(&mut self, parameter: usize, model: Parabola, (u, v): (f64, f64), weight: f64, surprise: f64) {
        // The result, less what the model credits to the other parameters.
        let y = surprise + weight * (model.slope * u + model.curvature * v);
        let sums = &mut self.sums[parameter];
        sums.uu += weight * u * u;
        sums.uv += weight * u * v;
        sums.vv += weight * v * v;
        sums.uy += u * y;
        sums.vy += v * y;
    }
}

/// The items at `places`, with zeros for the new parameters.
fn picked<T: Copy + Default>(items: &[T], places: &Places) -> Vec<T> {
    places.iter().map(|place| place.map_or_else(T::default, |place| items[place])).collect()
}

pub(super) fn strength(model: &[Parabola], player: &[f64]) -> f64 {
    model.iter().zip(player).map(|(parabola, &z)| parabola.at(z)).sum()
}
