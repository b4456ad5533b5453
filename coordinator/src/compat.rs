//! The paths of the first release, for the programs that were written against it.

pub use crate::server::LocalAddress as LocalDoor;

/// Now [`opposition_spec`].
pub mod spec {
    pub use opposition_spec::{
        Book, Draft, DraftLimit, EngineDraft, EngineKind, MAX_GAMES, MAX_PARAMETERS, OptimiserName, Resolved, Spec,
        SpecError, SprtBounds, TEMPLATE, Tuning,
    };
}

/// Now [`opposition_spec::status`].
pub mod status {
    pub use opposition_spec::status::{
        ParameterStatus, Progress, ProgressMatch, QueryResult as Table, Rating, RunList, RunStatus, SprtStatus, State,
        TokenInfo, TokenList, UNSERVED, Verification, number,
    };
}

/// Now [`opposition_spec::export`].
pub mod export {
    pub use opposition_spec::export::{Format, render};
}

/// The roles of the first release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Plays games, and so can read the rules and files of runs.
    Worker,
    /// Reads status, values, games and the views.
    Reader,
    Admin,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Worker => "worker",
            Self::Reader => "reader",
            Self::Admin => "admin",
        }
    }
}

impl std::str::FromStr for Role {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let role = [Self::Worker, Self::Reader, Self::Admin].into_iter().find(|role| role.name() == name);
        role.ok_or_else(|| "a role is worker, reader or admin".to_owned())
    }
}
