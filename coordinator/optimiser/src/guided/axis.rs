//! A parameter as the model sees it: a distance from its anchor, as a share of its interval.

use serde::{Deserialize, Serialize};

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
}

impl Axis {
    pub fn new(parameter: &Parameter, anchor: f64) -> Self {
        let range = parameter.range();
        let grain = if parameter.integer { 1.0 / range } else { 0.0 };
        Self { anchor, range, low: (parameter.min - anchor) / range, high: (parameter.max - anchor) / range, grain }
    }

    pub fn value(&self, z: f64) -> f64 {
        self.anchor + z * self.range
    }

    pub fn distance(&self, value: f64) -> f64 {
        (value - self.anchor) / self.range
    }

    pub fn clamp(&self, z: f64) -> f64 {
        z.clamp(self.low, self.high)
    }
}
