//! The paths of the first release, for the programs that were written against it.

pub use crate::server::LocalAddress as LocalDoor;

/// Now [`opposition_spec`].
pub mod spec {
    pub use opposition_spec::{
        Book, DeclaredOption, Draft, DraftLimit, EngineChecker, EngineDraft, EngineKind, Findings, MAX_GAMES,
        MAX_PARAMETERS, OptimiserName, Resolved, Spec, SpecError, SprtBounds, TEMPLATE, Tuning,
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
