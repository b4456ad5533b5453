//! The revisions of the arbiter.
//!
//! A run keeps the revision that it began with, so that workers of any age play it alike. So a revision never changes:
//! a change to what engines are sent, or to how games end, is a new one. `tests/play/golden.rs` pins each of them.

use crate::SetupError;
use crate::error::refuse;

/// The values of `Terms.arbiter` by which this build can play. The first release knows only 1.
pub const ARBITERS: &[u32] = &[1, 2];

/// The revision to give a new run.
pub const LATEST_ARBITER: u32 = 2;

/// What the revisions differ in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Revision {
    /// A two-sided resignation needs the players to agree on who is losing.
    pub needs_opposite_scores: bool,
    /// Chess960 castling rights are sent as the rooks' files, such as `HAha`.
    pub sends_rook_files: bool,
    /// A `bestmove` from before `go` is dropped, rather than taken for the answer.
    pub drops_stray_moves: bool,
    /// A clock starts with one increment on it.
    pub starts_with_increment: bool,
    /// `Threads`, `OwnBook` and `Ponder` get their fair values even if their lines break UCI's grammar.
    pub trusts_odd_options: bool,
}

impl Revision {
    pub const FIRST: Self = Self {
        needs_opposite_scores: false,
        sends_rook_files: false,
        drops_stray_moves: false,
        starts_with_increment: false,
        trusts_odd_options: false,
    };

    pub const LATEST: Self = Self {
        needs_opposite_scores: true,
        sends_rook_files: true,
        drops_stray_moves: true,
        starts_with_increment: true,
        trusts_odd_options: true,
    };

    pub fn numbered(number: u32) -> Result<Self, SetupError> {
        match number {
            0 | 1 => Ok(Self::FIRST),
            LATEST_ARBITER => Ok(Self::LATEST),
            _ => refuse!(Worker, "the run needs revision {number} of the arbiter; update this worker"),
        }
    }
}
