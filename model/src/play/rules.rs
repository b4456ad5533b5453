//! The settings of play, which hold for both players.

use serde::{Deserialize, Serialize};

/// The version of the arbiter: what engines are sent, and how games end.
///
/// A run records it, and never goes on by another. So any change to either raises it. The golden games of
/// `opposition-play` show such a change.
pub const ARBITER: u32 = 2;

/// How games are played. The default adjudicates nothing and allows no overrun.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    pub adjudication: Adjudication,
    /// The book holds Chess960 positions, so UCI engines get `UCI_Chess960`.
    pub chess960: bool,
    /// How far a player may overrun its clock before it loses on time.
    pub time_margin_ms: u32,
    /// The built-in engine's speed on the machine that the clocks are meant for. Without it they are not scaled.
    pub reference_nps: Option<u64>,
    /// What a worker's CPU must have, such as `avx2`.
    #[serde(default)]
    pub cpu_features: Vec<String>,
}

/// The rules that end a game early.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Adjudication {
    pub resign: Option<Resign>,
    pub draw: Option<Draw>,
    /// Syzygy tables end games with up to this many pieces. Only workers that have them serve the run.
    pub syzygy_pieces: Option<u32>,
}

/// A side loses once its own score is at most `-score` on this many of its `moves` running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resign {
    pub moves: u32,
    pub score: u32,
    /// The opponent's scores must be as large, and in its own favour.
    pub two_sided: bool,
}

/// A draw once both scores stay within `score` for this many `moves` each, after move number `from_move`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draw {
    pub from_move: u32,
    pub moves: u32,
    pub score: u32,
}
