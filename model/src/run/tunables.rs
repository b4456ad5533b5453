//! The parameters of a tune.

use std::ops::Deref;

use opposition_optimiser::{Parameter, Scale, Space};
use serde::{Deserialize, Serialize};

/// A parameter with all that is known of its values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tunable {
    #[serde(flatten)]
    pub parameter: Parameter,
    #[serde(default)]
    pub scale: Scale,
    /// What the values of a choice stand for, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<Vec<String>>,
}

impl From<Parameter> for Tunable {
    fn from(parameter: Parameter) -> Self {
        Self { parameter, scale: Scale::Linear, words: None }
    }
}

impl Deref for Tunable {
    type Target = Parameter;

    fn deref(&self) -> &Parameter {
        &self.parameter
    }
}

/// A list of parameters, in the order of each pair's values. It keeps their space, which every pair needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<Tunable>", into = "Vec<Tunable>")]
pub struct Tunables {
    list: Vec<Tunable>,
    space: Space,
}

impl Tunables {
    /// Translates between the parameters' values and what the optimiser searches.
    pub fn space(&self) -> &Space {
        &self.space
    }
}

impl From<Vec<Tunable>> for Tunables {
    fn from(list: Vec<Tunable>) -> Self {
        let (parameters, scales): (Vec<_>, Vec<_>) =
            list.iter().map(|tunable| (tunable.parameter.clone(), tunable.scale)).unzip();
        Self { list, space: Space::new(&parameters, &scales) }
    }
}

impl From<Tunables> for Vec<Tunable> {
    fn from(tunables: Tunables) -> Self {
        tunables.list
    }
}

impl Deref for Tunables {
    type Target = [Tunable];

    fn deref(&self) -> &[Tunable] {
        &self.list
    }
}

/// The nearest value that an engine may be given.
pub fn playable(parameter: &Parameter, value: f64) -> f64 {
    // Adding zero turns -0 into 0.
    if parameter.integer { value.round().clamp(parameter.min, parameter.max) + 0.0 } else { value }
}
