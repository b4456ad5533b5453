//! What a tune takes from the earlier tunes of its engine.

use opposition_optimiser::Lesson;
use serde::{Deserialize, Serialize};

use super::Run;
use super::pooling::repository_of;
use crate::{Engine, Source};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Memory {
    #[default]
    Nothing,
    /// Only the coordinator knows the earlier tunes. It draws on them when the run is submitted.
    Wanted,
    Drawn(DrawnMemory),
}

/// It is a copy, so the run stays the same whatever becomes of the earlier ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DrawnMemory {
    /// The tunes that the lessons come from.
    #[serde(default)]
    pub runs: Vec<u64>,
    /// By the names of the optimiser's coordinates.
    pub lessons: Vec<Lesson>,
}

impl Memory {
    pub fn is_nothing(&self) -> bool {
        *self == Self::Nothing
    }

    pub fn runs(&self) -> &[u64] {
        if let Self::Drawn(drawn) = self { &drawn.runs } else { &[] }
    }

    pub fn lessons(&self) -> &[Lesson] {
        if let Self::Drawn(drawn) = self { &drawn.lessons } else { &[] }
    }

    /// The error says which lesson no tune could have learnt.
    pub fn check(&self) -> Result<(), String> {
        match self.lessons().iter().find(|lesson| !lesson.is_sound()) {
            Some(Lesson { name, .. }) => Err(format!("the lesson of {name:?} has an impossible figure; remove it")),
            None => Ok(()),
        }
    }
}

impl Run {
    /// Whether the first players of both are one engine, at any two of its commits or builds.
    pub fn has_the_engine_of(&self, other: &Self) -> bool {
        match (&self.players[0].engine, &other.players[0].engine) {
            (Engine::Builtin { evaluator, .. }, Engine::Builtin { evaluator: other, .. }) => evaluator == other,
            (Engine::Uci(uci), Engine::Uci(other)) => match (&uci.source, &other.source) {
                (Source::Git(git), Source::Git(other)) => repository_of(&git.url) == repository_of(&other.url),
                (Source::Binary(binary), Source::Binary(other)) => binary.path == other.path,
                _ => false,
            },
            _ => false,
        }
    }
}
