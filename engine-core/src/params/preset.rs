use std::{fmt, str::FromStr};

use super::Params;
use crate::text::excerpt;

/// A ready-made set of parameters to tune.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Preset {
    /// Knight, bishop, rook and queen, all from the middle of one wide interval. The pawn stays at 100.
    Material,
    /// The classical evaluator, from its defaults. The pawn stays at 100.
    Eval,
    /// The search's margins, reductions, bonuses and use of time, from their defaults.
    Search,
    /// The network's run-time parameters, from their defaults.
    Moe,
}

/// A parameter with the interval in which a preset tunes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PresetParameter {
    pub name: &'static str,
    pub start: i32,
    pub min: i32,
    pub max: i32,
}

impl PresetParameter {
    /// Whether it has an effect only in games on a clock.
    pub fn needs_a_clock(&self) -> bool {
        self.name.starts_with("time_")
    }
}

/// A name that is not that of a [`Preset`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown preset `{0}`; choose one of {names}", names = Preset::ALL.map(Preset::name).join(", "))]
pub struct UnknownPreset(String);

impl Preset {
    pub const ALL: [Preset; 4] = [Preset::Material, Preset::Eval, Preset::Search, Preset::Moe];

    pub fn name(self) -> &'static str {
        match self {
            Preset::Material => "material",
            Preset::Eval => "eval",
            Preset::Search => "search",
            Preset::Moe => "moe",
        }
    }

    pub fn parameters(self) -> Vec<PresetParameter> {
        if self == Preset::Material {
            let (min, max) = (100, 1100);
            let parameter = |name| PresetParameter { name, start: (min + max) / 2, min, max };
            return ["knight", "bishop", "rook", "queen"].map(parameter).into();
        }
        let parameters = Params::tunables().iter().filter_map(|tunable| {
            let (preset, min, max) = tunable.tuned?;
            (preset == self).then_some(PresetParameter { name: tunable.name, start: tunable.default, min, max })
        });
        parameters.collect()
    }
}

impl FromStr for Preset {
    type Err = UnknownPreset;

    fn from_str(name: &str) -> Result<Preset, UnknownPreset> {
        let known = Preset::ALL.into_iter().find(|preset| preset.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| UnknownPreset(excerpt(name)))
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
