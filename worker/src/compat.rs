//! What the first release offered here, and now lives in [`opposition_play`].

pub use opposition_play::{
    LocalFiles, PairPlayer as Table, PlayerFiles, SetupError, allow_open_files, core, measure_nps, write_pair_pgn,
};

/// See [`opposition_play::git`].
pub mod git {
    pub use opposition_play::git::resolve;
}

/// See [`opposition_play::preflight`].
pub mod preflight {
    pub use opposition_play::preflight::{
        EngineOption, Findings, Identity, OptionKind, PreflightError, Range, check, identify,
    };
}

/// See [`opposition_play::uci`].
pub mod uci {
    pub use opposition_play::uci::{Engine, EngineError, EngineOption, Identity, OptionKind, Score, SearchReport};
}
