//! Takes the prober's place on platforms where `pyrrhic-rs` does not compile.

use super::{RatedMove, Wdl};
use crate::Board;

pub(crate) enum Prober {}

impl Prober {
    pub(crate) fn new(_paths: &str) -> Option<Prober> {
        None
    }

    pub(crate) fn wdl(&self, _: &Board) -> Option<Wdl> {
        match *self {}
    }

    pub(crate) fn rate_moves(&self, _: &Board) -> Option<Vec<RatedMove>> {
        match *self {}
    }
}
