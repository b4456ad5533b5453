//! What only a tune is given.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use opposition_core::Preset;
use opposition_model::{Limit, Memory};
use serde::Deserialize;

use super::parameter::ParameterDraft;
use super::parameter_file::read_parameters;
use crate::error::{SpecError, excerpt};

#[derive(Clone, Debug, Default)]
pub struct TuneDraft {
    pub preset: Option<Preset>,
    pub parameters: ParameterList,
    pub optimiser: Option<OptimiserName>,
    pub opposition: Option<bool>,
    pub history: Option<bool>,
    pub verify: Option<u64>,
    pub verify_at: Vec<VerifyAt>,
    pub window: Option<u64>,
    pub from: Option<u64>,
    pub memory: Option<Memory>,
    pub progress_matches: Option<bool>,
    /// The limit that the values are meant for. It takes the place of the run's, and cheaper ones are played too.
    pub target: Option<Limit>,
    /// A budget in core-hours for the whole tune, in place of games.
    pub hours: Option<f64>,
}

impl TuneDraft {
    pub(crate) fn names_parameters(&self) -> bool {
        self.preset.is_some() || !self.parameters.rows.is_empty()
    }

    /// These settings, with those of `defaults` where they have none. What is tuned is replaced whole.
    pub(super) fn or(self, defaults: Self) -> Self {
        let (preset, parameters) = if self.names_parameters() {
            (self.preset, self.parameters)
        } else {
            (defaults.preset, defaults.parameters)
        };
        Self {
            preset,
            parameters,
            optimiser: self.optimiser.or(defaults.optimiser),
            opposition: self.opposition.or(defaults.opposition),
            history: self.history.or(defaults.history),
            verify: self.verify.or(defaults.verify),
            verify_at: if self.verify_at.is_empty() { defaults.verify_at } else { self.verify_at },
            window: self.window.or(defaults.window),
            from: self.from.or(defaults.from),
            memory: self.memory.or(defaults.memory),
            progress_matches: self.progress_matches.or(defaults.progress_matches),
            target: self.target.or(defaults.target),
            hours: self.hours.or(defaults.hours),
        }
    }
}

/// The parameters that a user has named.
#[derive(Clone, Debug, Default)]
pub struct ParameterList {
    pub(crate) rows: Vec<ParameterDraft>,
    /// About the file that they were read from.
    pub(crate) warnings: Vec<String>,
}

impl ParameterList {
    pub fn read(path: &Path) -> Result<Self, SpecError> {
        let mut warnings = Vec::new();
        Ok(Self { rows: read_parameters(path, &mut warnings)?, warnings })
    }
}

/// One word of `--verify-at`: a limit, or `none`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VerifyAt {
    Limit(Limit),
    /// Leaves out the check at a longer limit that a tune of a UCI engine by nodes or depth makes by itself.
    NotTheUsual,
}

impl FromStr for VerifyAt {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        if text.trim().eq_ignore_ascii_case("none") {
            return Ok(Self::NotTheUsual);
        }
        text.parse().map(Self::Limit).map_err(SpecError::from_other)
    }
}

impl fmt::Display for VerifyAt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit(limit) => f.write_str(&limit.label()),
            Self::NotTheUsual => f.write_str("none"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OptimiserName {
    Guided,
    Classic,
    Spsa,
}

impl FromStr for OptimiserName {
    type Err = SpecError;

    fn from_str(name: &str) -> Result<Self, SpecError> {
        serde_json::from_value(name.to_lowercase().into()).map_err(|_| {
            SpecError::new(format!("there is no optimiser `{}`; choose guided, classic or spsa", excerpt(name)))
        })
    }
}

pub(crate) fn check_hours(hours: f64) -> Result<f64, SpecError> {
    if hours.is_finite() && hours > 0.0 {
        Ok(hours)
    } else {
        Err(SpecError::new(format!("a tune cannot take {hours} hours; give a number above 0")))
    }
}
