//! The generalised sequential probability ratio test.

use std::array;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

use super::pentanomial::{NELO_PER_DEVIATION, Pentanomial, SCORES, mean_and_deviation};

/// The usual chance of accepting the wrong hypothesis, either way.
const ERROR_RATE: f64 = 0.05;
/// Keeps the arithmetic finite for bounds that differ only in their last digits.
const SMALLEST_GAP: f64 = 1e-9;

/// The unit of an SPRT's two bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    #[default]
    Normalised,
    Logistic,
}

impl Model {
    /// From 232 normalised Elo on, the fit has no solution to start from.
    fn largest_bound(self) -> u32 {
        match self {
            Self::Normalised => 200,
            Self::Logistic => 1000,
        }
    }
}

impl FromStr for Model {
    type Err = SprtError;

    fn from_str(text: &str) -> Result<Self, SprtError> {
        match text.to_ascii_lowercase().as_str() {
            "normalised" | "normalized" => Ok(Self::Normalised),
            "logistic" => Ok(Self::Logistic),
            _ => Err(SprtError::UnknownModel(text.to_owned())),
        }
    }
}

/// Why an SPRT cannot be set up.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SprtError {
    #[error("unknown Elo model {0:?}; use normalised or logistic")]
    UnknownModel(String),
    #[error("the SPRT bound {bound} is out of range; use a number from -{limit} to {limit}")]
    OutOfRange { bound: f64, limit: u32 },
    #[error("the first SPRT bound ({elo0}) must be less than the second ({elo1}), as in 0,5")]
    Unordered { elo0: f64, elo1: f64 },
}

/// The hypothesis that is accepted, from the worst for the player to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, IntoStaticStr)]
pub enum Verdict {
    /// The player is no better than `elo0`.
    H0,
    #[serde(rename = "undecided")]
    #[strum(serialize = "undecided")]
    Undecided,
    /// The player is as good as `elo1`.
    H1,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_decided(self) -> bool {
        self != Self::Undecided
    }
}

/// A test of "the player gains `elo1`" against "it gains `elo0`", wrong 5% of the time either way
/// unless [`Sprt::with_error_rates`] says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Sprt {
    elo0: f64,
    elo1: f64,
    model: Model,
    /// Alpha and beta, unless both are the usual.
    #[serde(skip_serializing_if = "Option::is_none")]
    error_rates: Option<(f64, f64)>,
}

#[derive(Deserialize)]
struct Unchecked {
    elo0: f64,
    elo1: f64,
    model: Model,
    error_rates: Option<(f64, f64)>,
}

impl TryFrom<Unchecked> for Sprt {
    type Error = SprtError;

    fn try_from(stored: Unchecked) -> Result<Self, SprtError> {
        let usual = Self::new(stored.elo0, stored.elo1, stored.model)?;
        Ok(stored.error_rates.and_then(|(alpha, beta)| usual.with_error_rates(alpha, beta)).unwrap_or(usual))
    }
}

impl Sprt {
    pub fn new(elo0: f64, elo1: f64, model: Model) -> Result<Self, SprtError> {
        let limit = model.largest_bound();
        if let Some(bound) = [elo0, elo1].into_iter().find(|bound| bound.is_nan() || bound.abs() > f64::from(limit)) {
            return Err(SprtError::OutOfRange { bound, limit });
        }
        if elo0 >= elo1 {
            return Err(SprtError::Unordered { elo0, elo1 });
        }
        Ok(Self { elo0, elo1, model, error_rates: None })
    }

    /// `alpha` is the chance of passing a player at `elo0`, and `beta` that of failing one at `elo1`.
    /// `None` unless both are at least one in a million, and below a half.
    pub fn with_error_rates(self, alpha: f64, beta: f64) -> Option<Self> {
        let error_rates = Some((alpha, beta)).filter(|&rates| rates != (ERROR_RATE, ERROR_RATE));
        [alpha, beta].iter().all(|rate| (1e-6..0.5).contains(rate)).then_some(Self { error_rates, ..self })
    }

    /// Alpha and beta.
    pub fn error_rates(&self) -> (f64, f64) {
        self.error_rates.unwrap_or((ERROR_RATE, ERROR_RATE))
    }

    pub fn elo0(&self) -> f64 {
        self.elo0
    }

    pub fn elo1(&self) -> f64 {
        self.elo1
    }

    pub fn model(&self) -> Model {
        self.model
    }

    /// The log-likelihood ratio of `elo1` against `elo0`. Always finite.
    pub fn llr(&self, results: &Pentanomial) -> f64 {
        let (pairs, seen) = results.distribution();
        let [null, alternative] = [self.elo0, self.elo1].map(|elo| match self.model {
            Model::Normalised => likeliest_at_normalised(&seen, elo),
            Model::Logistic => likeliest_at_logistic(&seen, elo),
        });
        pairs * (0..5).map(|i| seen[i] * libm::log(alternative[i] / null[i])).sum::<f64>()
    }

    /// The ratios at which it accepts H0 and H1.
    pub fn bounds(&self) -> (f64, f64) {
        let (alpha, beta) = self.error_rates();
        (-libm::log((1.0 - alpha) / beta), libm::log((1.0 - beta) / alpha))
    }

    /// How far apart `elo0` and `elo1` are, in units of this standard deviation of a pair's score.
    pub(super) fn deviations_between_bounds(&self, deviation: f64) -> f64 {
        let gap = match self.model {
            Model::Normalised => (self.elo1 - self.elo0) / NELO_PER_DEVIATION,
            Model::Logistic => (expected_score(self.elo1) - expected_score(self.elo0)) / deviation,
        };
        gap.max(SMALLEST_GAP)
    }

    pub fn verdict(&self, results: &Pentanomial) -> Verdict {
        let (lower, upper) = self.bounds();
        match self.llr(results) {
            llr if llr <= lower => Verdict::H0,
            llr if llr >= upper => Verdict::H1,
            _ => Verdict::Undecided,
        }
    }
}

pub(super) fn expected_score(elo: f64) -> f64 {
    1.0 / (1.0 + libm::pow(10.0, -elo / 400.0))
}

fn likeliest_at_logistic(seen: &[f64; 5], elo: f64) -> [f64; 5] {
    let expected = expected_score(elo);
    likeliest_with_zero_mean(seen, SCORES.map(|score| score - expected)).unwrap_or(*seen)
}

/// The constraint depends on the solution's own mean and deviation, so it is found by iteration.
fn likeliest_at_normalised(seen: &[f64; 5], nelo: f64) -> [f64; 5] {
    let deviations_ahead = nelo / NELO_PER_DEVIATION;
    let mut shares = [0.2; 5];
    for _ in 0..200 {
        let (mean, deviation) = mean_and_deviation(&shares);
        let constraint = SCORES.map(|score| {
            let z = (score - mean) / deviation;
            score - 0.5 - deviations_ahead * deviation * (1.0 + z * z) / 2.0
        });
        let Some(next) = likeliest_with_zero_mean(seen, constraint) else { break };
        let has_settled = shares.iter().zip(next).all(|(old, new)| (old - new).abs() < 1e-9);
        shares = next;
        if has_settled {
            break;
        }
    }
    shares
}

/// Of the distributions under which `values` average zero, the one that makes `seen` likeliest, if there is any.
fn likeliest_with_zero_mean(seen: &[f64; 5], values: [f64; 5]) -> Option<[f64; 5]> {
    let (least, most) = (values.into_iter().fold(0.0, f64::min), values.into_iter().fold(0.0, f64::max));
    if least == 0.0 || most == 0.0 {
        return None;
    }
    // The floor matters only where rounding puts the multiplier on a pole.
    let tilted = |multiplier: f64| array::from_fn(|i| seen[i] / (1.0 + multiplier * values[i]).max(f64::EPSILON));
    let (mut low, mut high) = (-1.0 / most, -1.0 / least);
    for _ in 0..64 {
        let middle = (low + high) / 2.0;
        let shares: [f64; 5] = tilted(middle);
        if shares.iter().zip(values).map(|(share, value)| share * value).sum::<f64>() > 0.0 {
            low = middle;
        } else {
            high = middle;
        }
    }
    Some(tilted((low + high) / 2.0))
}
