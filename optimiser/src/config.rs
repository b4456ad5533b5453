//! What to tune, how, and for how long.

use serde::{Deserialize, Serialize};

use crate::{Answer, classic, spsa};

/// Past this size, whole numbers are no longer exact in floating point.
const LARGEST_VALUE: f64 = 1e15;

/// One tunable and its interval.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// May be empty.
    pub name: String,
    pub start: f64,
    pub min: f64,
    pub max: f64,
    /// Whether only whole numbers may be played.
    pub integer: bool,
    /// SPSA's last perturbation; a twentieth of the interval by default.
    pub c_end: Option<f64>,
    /// SPSA's last learning rate; 0.002 by default.
    pub r_end: Option<f64>,
}

impl Parameter {
    /// SPSA's `c_end` and `r_end`, with the defaults that OpenBench and fishtest users write.
    pub fn spsa_rates(&self) -> (f64, f64) {
        (self.c_end.unwrap_or(self.range() / 20.0), self.r_end.unwrap_or(0.002))
    }

    pub(crate) fn range(&self) -> f64 {
        self.max - self.min
    }

    /// The value at `position`, which runs from 0 to 1 over the interval.
    pub(crate) fn value_at(&self, position: f64) -> f64 {
        (self.min + position * self.range()).clamp(self.min, self.max)
    }

    /// The position nearest to `value`.
    pub(crate) fn position_of(&self, value: f64) -> f64 {
        ((value - self.min) / self.range()).clamp(0.0, 1.0)
    }

    /// `value` as an engine may be given it. With `dither` uniform in `0..1`, rounding adds no bias.
    pub(crate) fn playable(&self, value: f64, dither: f64) -> f64 {
        if self.integer {
            (value + dither).floor().clamp(self.min.ceil(), self.max.floor())
        } else {
            value.clamp(self.min, self.max)
        }
    }

    fn fault(&self) -> Option<&'static str> {
        let is_usable = |number: f64| number.abs() <= LARGEST_VALUE;
        if ![self.start, self.min, self.max].into_iter().all(is_usable) {
            Some("start, min and max must be numbers between -1e15 and 1e15")
        } else if self.range() < 1.0 / LARGEST_VALUE {
            Some("min must be less than max")
        } else if !(self.min..=self.max).contains(&self.start) {
            Some("start must lie between min and max")
        } else if self.integer && self.min.ceil() >= self.max.floor() {
            Some("the interval must hold at least two whole numbers")
        } else if ![self.c_end, self.r_end].into_iter().flatten().all(|rate| rate > 0.0 && is_usable(rate)) {
            Some("c_end and r_end must be positive numbers up to 1e15")
        } else {
            None
        }
    }
}

/// The values at `positions`, one for each parameter.
pub(crate) fn values_at(parameters: &[Parameter], positions: &[f64]) -> Vec<f64> {
    parameters.iter().zip(positions).map(|(parameter, &position)| parameter.value_at(position)).collect()
}

/// The choice of optimiser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Differential evolution guided by a model of every game so far. It has nothing to set.
    #[default]
    Guided,
    /// Bošković's differential evolution, with a switch for each of its two mechanisms.
    Classic { opposition: bool, history: bool },
    /// SPSA as fishtest runs it.
    Spsa,
}

impl Method {
    /// The name by which users choose the method.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Guided => "guided",
            Self::Classic { .. } => "classic",
            Self::Spsa => "spsa",
        }
    }

    /// The pairs in one generation. Budgets are rounded up to a multiple of it.
    pub const fn step(&self) -> u64 {
        match self {
            Self::Guided => 25,
            Self::Classic { .. } => classic::GENERATION_PAIRS,
            Self::Spsa => spsa::GENERATION_PAIRS,
        }
    }

    /// How many pairs may be in flight, at little cost in strength, in a run of `pairs` pairs.
    pub fn default_window(&self, pairs: u64) -> u64 {
        match self {
            Self::Classic { .. } => self.step(),
            Self::Guided | Self::Spsa => self.round_up((pairs / 50).clamp(32, 8192)),
        }
    }

    pub(crate) fn round_up(&self, pairs: u64) -> u64 {
        pairs.div_ceil(self.step()).saturating_mul(self.step())
    }
}

/// Everything that decides a run, apart from the results of its games.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    pub method: Method,
    pub parameters: Vec<Parameter>,
    /// The budget, which is rounded up to the method's step.
    pub pairs: u64,
    /// The most pairs that may be asked and not yet told.
    pub window: u64,
    pub seed: u64,
}

/// Why a [`Config`] cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    #[error("there is nothing to tune; name at least one parameter")]
    NoParameters,
    #[error("the window must be at least one pair")]
    NoWindow,
    #[error("parameter {} ({name:?}): {fault}", index + 1)]
    Parameter { index: usize, name: String, fault: &'static str },
}

impl Config {
    /// Checks what [`Tuner::new`](crate::Tuner::new) takes for granted.
    pub fn validate(&self) -> Result<(), ConfigError> {
        if self.parameters.is_empty() {
            return Err(ConfigError::NoParameters);
        }
        if self.window == 0 {
            return Err(ConfigError::NoWindow);
        }
        for (index, parameter) in self.parameters.iter().enumerate() {
            if let Some(fault) = parameter.fault() {
                return Err(ConfigError::Parameter { index, name: parameter.name.clone(), fault });
            }
        }
        Ok(())
    }

    /// # Panics
    /// If [`validate`](Self::validate) refuses it.
    pub(crate) fn assert_valid(&self) {
        if let Err(error) = self.validate() {
            panic!("the configuration was not validated: {error}");
        }
    }

    /// Moves each start to what a run of `earlier` answered for the parameter of that name, if it had one.
    pub(crate) fn start_from(&mut self, earlier: &Self, answers: &[Answer]) -> Places {
        self.assert_valid();
        let mut places = Places::new();
        for parameter in &mut self.parameters {
            let has_its_name = |&place: &usize| earlier.parameters[place].name.eq_ignore_ascii_case(&parameter.name);
            // Parameters without names are matched in their order.
            let place = (0..answers.len()).filter(has_its_name).find(|&place| !places.contains(&Some(place)));
            if let Some(place) = place {
                parameter.start = answers[place].value.clamp(parameter.min, parameter.max);
            }
            places.push(place);
        }
        places
    }
}

/// For each parameter of a run, its index in the run that is continued; `None` if it is new.
pub(crate) type Places = Vec<Option<usize>>;
