//! What a branch changes, apart from the commit that it was made on.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Differences between commits, which are merged onto another commit in this order, all or none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Patch(pub Vec<Step>);

/// Each end is a full commit id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub from: String,
    pub to: String,
}

impl Patch {
    pub fn between(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self(vec![Step { from: from.into(), to: to.into() }])
    }

    /// The commit by which it is known.
    pub fn tip(&self) -> &str {
        self.0.last().map_or("", |step| &step.to)
    }
}

/// A worker's finding that a patch cannot be built with another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clash {
    /// The patch's [`Patch::tip`].
    pub tip: String,
    /// That of the other. `None` if the patch does not fit the commit that all are merged onto.
    pub other: Option<String>,
    pub cause: ClashCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClashCause {
    Conflict,
    /// They merge, but one has changes of the other, which would then be on both sides of a game.
    Overlap,
    /// The merge does not compile, or its bench fails.
    Build,
}

/// Fits between two names.
impl fmt::Display for ClashCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Conflict => "conflicts with",
            Self::Overlap => "has changes in common with",
            Self::Build => "does not build with",
        })
    }
}
