//! The engine's tunable numbers, as a value that each searcher owns.

mod preset;
mod table;

use std::{collections::HashMap, sync::LazyLock};

pub use preset::{Preset, PresetParameter, UnknownPreset};
pub(crate) use table::Id;
use table::{COUNT, TUNABLES};

use crate::{rules::PieceValues, text::excerpt};

/// Parameters that the search no longer has. A values file may name them, to no effect.
pub const RETIRED_PARAMETERS: &[&str] = &[
    "glance_per_ply",
    "history_table",
    "history_threats",
    "quiescence_caution",
    "quiescence_trusts_table",
    "singular_guess_depth",
    "singular_guess_margin",
    "table_keeps_evaluations",
];

/// The declaration of one parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tunable {
    pub name: &'static str,
    pub default: i32,
    /// The least value that the engine accepts.
    pub min: i32,
    /// The greatest value that the engine accepts.
    pub max: i32,
    /// The preset that tunes it, and in which interval.
    tuned: Option<(Preset, i32, i32)>,
}

/// Why a parameter could not be set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParamError {
    /// `nearest` is empty if no name is close.
    #[error("unknown parameter `{name}`; {}", remedy_for_unknown(nearest))]
    Unknown { name: String, nearest: &'static str },
    #[error("{name} = {value} is outside {min}..={max}; choose a value in that range")]
    OutOfRange { name: &'static str, value: i32, min: i32, max: i32 },
}

fn remedy_for_unknown(nearest: &str) -> String {
    if nearest.is_empty() { "`opposition params` lists them".into() } else { format!("the nearest is `{nearest}`") }
}

/// A value for every tunable, each within its range.
///
/// ```
/// let mut params = opposition_core::Params::default();
/// params.set("knight", 350).unwrap();
/// assert_eq!(params.get("knight"), Some(350));
/// assert!(params.set("night", 350).unwrap_err().to_string().contains("`knight`"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Params([i32; COUNT]);

impl Default for Params {
    fn default() -> Params {
        Params(std::array::from_fn(|index| TUNABLES[index].default))
    }
}

impl Params {
    /// The defaults, but with the network's run-time parameters at the values that leave it as it was trained.
    pub fn neutral() -> Params {
        const BY_PREFIX: [(&str, i32); 3] = [("moe_temperature", 100), ("moe_scale_", 1000), ("moe_", 0)];
        Params(TUNABLES.map(|Tunable { name, default, .. }| {
            BY_PREFIX.into_iter().find(|(prefix, _)| name.starts_with(prefix)).map_or(default, |(_, value)| value)
        }))
    }

    /// Every parameter, in the order of their indices.
    pub fn tunables() -> &'static [Tunable] {
        &TUNABLES
    }

    /// The index of a parameter, for [`set_at`](Params::set_at). Case does not matter.
    pub fn index_of(name: &str) -> Option<usize> {
        static INDICES: LazyLock<HashMap<&str, usize>> =
            LazyLock::new(|| TUNABLES.iter().enumerate().map(|(index, tunable)| (tunable.name, index)).collect());
        INDICES.get(name).or_else(|| INDICES.get(name.to_ascii_lowercase().as_str())).copied()
    }

    /// Whether `name` is no tunable, but [`set`](Params::set) accepts and ignores it.
    pub fn is_retired(name: &str) -> bool {
        RETIRED_PARAMETERS.iter().any(|retired| retired.eq_ignore_ascii_case(name))
    }

    pub fn get(&self, name: &str) -> Option<i32> {
        Params::index_of(name).map(|index| self.0[index])
    }

    pub fn set(&mut self, name: &str, value: i32) -> Result<(), ParamError> {
        if Params::is_retired(name) {
            return Ok(());
        }
        let Some(index) = Params::index_of(name) else {
            let name = excerpt(name);
            let names = TUNABLES.iter().map(|tunable| tunable.name);
            let nearest = crate::text::nearest(&name, names).unwrap_or_default();
            return Err(ParamError::Unknown { name, nearest });
        };
        self.set_at(index, value)
    }

    /// Sets the parameter whose index came from [`index_of`](Params::index_of).
    pub fn set_at(&mut self, index: usize, value: i32) -> Result<(), ParamError> {
        let Tunable { name, min, max, .. } = TUNABLES[index];
        if !(min..=max).contains(&value) {
            return Err(ParamError::OutOfRange { name, value, min, max });
        }
        self.0[index] = value;
        Ok(())
    }

    /// The values from the row `first` onwards, for tables that are declared as consecutive rows.
    pub(crate) fn rows_from(&self, first: Id) -> &[i32] {
        &self.0[first as usize..]
    }

    /// The search uses the player's own piece values, so that it knows no more than the evaluation does.
    pub(crate) fn piece_values(&self) -> PieceValues {
        [self.pawn(), self.knight(), self.bishop(), self.rook(), self.queen(), 0]
    }
}
