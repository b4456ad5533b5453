//! Syzygy tables, for adjudication.

use std::cmp::Ordering;

use opposition_core::Board;

use crate::SetupError;
use crate::error::refuse;

/// Open Syzygy tables. Clones share them.
#[derive(Clone)]
pub struct Endgames(std::convert::Infallible);

impl Endgames {
    /// `path` lists folders, separated by colons.
    pub fn open(path: &str) -> Result<Self, SetupError> {
        refuse!("this build cannot read the Syzygy tables in {path}")
    }

    pub fn max_pieces(&self) -> u32 {
        match self.0 {}
    }

    /// Whether the side to move loses, draws or wins.
    pub(super) fn outlook(&self, _board: &Board, _max_pieces: u32) -> Option<Ordering> {
        match self.0 {}
    }
}
