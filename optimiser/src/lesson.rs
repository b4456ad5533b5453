//! What a tune has learnt of a parameter that is still of use when the engine has changed.

use serde::{Deserialize, Serialize};

/// What `guided` knows of one parameter, in that parameter's own units.
///
/// A later run takes it as a guess, which its own games overrule. It moves no value by itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    pub name: String,
    /// The logarithm of the logits that are lost one unit away from the best value, and its standard deviation.
    pub steepness: f64,
    pub steepness_error: f64,
    /// Whether the ends of its interval have played the same games as its best value.
    #[serde(default)]
    pub idle: bool,
    /// The chance that its best value carries over from a cheaper limit, if one was played.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carried: Option<f64>,
}

impl Lesson {
    /// Whether every figure is one that a run could have learnt. Others must not be given to a run.
    pub fn is_sound(&self) -> bool {
        self.steepness.abs() <= 200.0
            && (0.0..=10.0).contains(&self.steepness_error)
            && self.carried.is_none_or(|chance| (0.0..=1.0).contains(&chance))
    }

    /// The first of `lessons` that has this name, in any case.
    pub fn named<'a>(name: &str, lessons: &'a [Self]) -> Option<&'a Self> {
        lessons.iter().find(|lesson| lesson.name.eq_ignore_ascii_case(name))
    }
}
