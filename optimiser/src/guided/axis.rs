//! A parameter as the model sees it: a distance from its anchor, as a share of its interval.

use serde::{Deserialize, Serialize};

use super::guess::Guess;
use super::history::Parabola;
use crate::Parameter;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Axis {
    /// The value around which the best one is expected: the start of the first run.
    pub anchor: f64,
    pub range: f64,
    pub low: f64,
    pub high: f64,
    /// The distance between playable values; 0 unless they are whole numbers.
    pub grain: f64,
    #[serde(default)]
    pub guess: Guess,
}

impl Axis {
    pub(crate) fn new(parameter: &Parameter, anchor: f64) -> Self {
        let range = parameter.range();
        let grain = if parameter.integer { 1.0 / range } else { 0.0 };
        Self {
            anchor,
            range,
            low: (parameter.min - anchor) / range,
            high: (parameter.max - anchor) / range,
            grain,
            guess: Guess::from_step(parameter),
        }
    }

    pub(crate) fn value(&self, z: f64) -> f64 {
        self.anchor + z * self.range
    }

    pub(crate) fn distance(&self, value: f64) -> f64 {
        (value - self.anchor) / self.range
    }

    pub(crate) fn clamp(&self, z: f64) -> f64 {
        z.clamp(self.low, self.high)
    }

    /// The best place on `parabola` within the interval.
    pub(crate) fn optimum(&self, parabola: Parabola) -> f64 {
        self.clamp(parabola.peak())
    }

    pub(crate) fn nearest_playable(&self, z: f64) -> f64 {
        if self.grain > 0.0 { self.clamp(self.distance(self.value(self.clamp(z)).round())) } else { self.clamp(z) }
    }

    /// Whether it has only two values.
    pub(crate) fn is_switch(&self) -> bool {
        self.grain >= 1.0
    }
}

/// `parameters` with the start of each switch halfway between its values, where the model favours neither.
pub(super) fn with_level_switches(parameters: &[Parameter]) -> Vec<Parameter> {
    let level = |parameter: &Parameter| {
        let is_switch = Axis::new(parameter, parameter.start).is_switch();
        let start = if is_switch { parameter.min.midpoint(parameter.max) } else { parameter.start };
        Parameter { start, ..parameter.clone() }
    };
    parameters.iter().map(level).collect()
}
