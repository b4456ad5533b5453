//! What a tune searches, and how the optimiser's points become an engine's values.

use opposition_optimiser::{Answer, Config, Parameter, Scale, Space};

use super::Test;
use crate::SpecError;
use crate::error::ensure;

#[derive(Clone, Debug)]
pub struct Tune {
    /// Its parameters are the coordinates of `space`.
    pub config: Config,
    pub space: Space,
    /// See [`Tuner::revised`](opposition_optimiser::Tuner::revised). Real values are rounded too.
    pub is_revised: bool,
    pub search: Search,
    /// The size of each progress match.
    pub progress_pairs: u64,
    /// Matches of the answer against the start. The first is at the run's own limit, and may have no pairs.
    pub verifications: Vec<Test>,
    /// The earlier run whose values and history this one starts from.
    pub from: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Search {
    /// Every game is played at the run's own limit.
    AtOneLimit,
    /// Rung `n` has [`LimitId`](super::LimitId) `n`, and is `ratios[n]` times cheaper than the run's own limit.
    Ladder { ratios: Vec<u32> },
}

impl Tune {
    /// The parameters' answers, from those of the optimiser.
    pub fn answers(&self, of_coordinates: &[Answer]) -> Vec<Answer> {
        let answers = self.space.answers(of_coordinates);
        if self.is_revised { self.space.rounded(answers) } else { answers }
    }
}

/// Checks the parameters of `config`, before anything is made of them.
pub(super) fn space_of(config: &Config, scales: &[Scale]) -> Result<Space, SpecError> {
    config.validate().map_err(SpecError::from_other)?;
    let are_all_there = scales.is_empty() || scales.len() == config.parameters.len();
    let fits = |(scale, parameter): (&Scale, &Parameter)| scale.fits(parameter);
    ensure(are_all_there && scales.iter().zip(&config.parameters).all(fits), "a scale does not fit its parameter")?;
    Ok(Space::new(&config.parameters, scales))
}

/// The nearest value that an engine may be given.
pub fn playable(parameter: &Parameter, value: f64) -> f64 {
    // Adding zero turns -0 into 0.
    if parameter.integer { value.round().clamp(parameter.min, parameter.max) + 0.0 } else { value }
}
