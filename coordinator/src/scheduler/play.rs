//! A result with the worker that played it, before and after it counts.

use opposition_model::status::Forfeit;
use opposition_model::{Game, PairResult};

use super::ids::{RunId, WorkerId};
use super::packed_pair::PackedPair;
use crate::plan::Purpose;

/// One worker's result for a pair.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Play {
    pub worker: WorkerId,
    pub result: PairResult,
}

impl Play {
    /// None is known to repeat.
    pub(super) fn forfeits(&self) -> impl Iterator<Item = Forfeit> {
        let forfeit = |game: &Game| Forfeit { player: game.loser(), termination: game.termination, is_repeated: false };
        self.result.games.iter().filter(|game| game.termination.is_fault()).map(forfeit)
    }
}

/// The play of a pair that stands.
#[derive(Clone, Debug)]
pub(crate) struct Counted {
    pub run: RunId,
    pub purpose: Purpose,
    pub keeps_moves: bool,
    pub play: Play,
    /// The pool that has played it, and its number there.
    pub shared: Option<(RunId, u64)>,
}

/// It replaces all that is stored of the faults in a pair.
pub(crate) struct PairFaults {
    pub run: RunId,
    pub pair: u64,
    pub found: Option<FaultyPlay>,
}

pub(crate) struct FaultyPlay {
    pub play: Play,
    /// The pair as it was asked, with its values.
    pub work: PackedPair,
    /// Those of its games, in their order.
    pub faults: Vec<Forfeit>,
}
