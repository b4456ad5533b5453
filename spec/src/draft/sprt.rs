//! An SPRT as users describe it.

use std::str::FromStr;

use opposition_model::stats::{Model, Sprt};
use serde::Deserialize;

use crate::error::{SpecError, excerpt};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SprtDraft {
    /// Without them there is no SPRT.
    pub bounds: Option<SprtBounds>,
    /// Normalised Elo unless given.
    pub model: Option<Model>,
    /// The chances of a false pass and of a false failure; 0.05 unless given.
    pub alpha: Option<f64>,
    pub beta: Option<f64>,
}

impl SprtDraft {
    /// These settings, with those of `defaults` where they have none.
    #[must_use]
    pub fn or(self, defaults: Self) -> Self {
        Self {
            bounds: self.bounds.or(defaults.bounds),
            model: self.model.or(defaults.model),
            alpha: self.alpha.or(defaults.alpha),
            beta: self.beta.or(defaults.beta),
        }
    }

    pub fn resolve(self) -> Result<Option<Sprt>, SpecError> {
        let Some(SprtBounds(elo0, elo1)) = self.bounds else { return Ok(None) };
        let sprt = Sprt::new(elo0, elo1, self.model.unwrap_or(Model::Normalised)).map_err(SpecError::from_other)?;
        let (alpha, beta) = sprt.error_rates();
        sprt.with_error_rates(self.alpha.unwrap_or(alpha), self.beta.unwrap_or(beta))
            .map(Some)
            .ok_or_else(|| SpecError::new("alpha and beta are chances between 0.000001 and 0.5; give one such as 0.05"))
    }
}

impl From<Sprt> for SprtDraft {
    fn from(sprt: Sprt) -> Self {
        let (alpha, beta) = sprt.error_rates();
        let bounds = SprtBounds(sprt.elo0(), sprt.elo1());
        Self { bounds: Some(bounds), model: Some(sprt.model()), alpha: Some(alpha), beta: Some(beta) }
    }
}

/// The Elo of an SPRT's two hypotheses, written `0,5` or `[0, 5]`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct SprtBounds(pub(crate) f64, pub(crate) f64);

impl FromStr for SprtBounds {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let bounds = text.trim().trim_matches(['[', ']']).split_once(',');
        bounds
            .and_then(|(elo0, elo1)| Some(Self(elo0.trim().parse().ok()?, elo1.trim().parse().ok()?)))
            .ok_or_else(|| SpecError::new(format!("`{}` is not two Elo bounds; write them as 0,5", excerpt(text))))
    }
}

/// What `--sprt` is given: two bounds, or `none`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SprtChoice {
    Between(SprtBounds),
    FixedGames,
}

impl FromStr for SprtChoice {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        if text.trim().eq_ignore_ascii_case("none") {
            return Ok(Self::FixedGames);
        }
        text.parse().map(Self::Between).map_err(|error| SpecError::new(format!("{error}, or write none")))
    }
}
