//! Static evaluation.

pub(crate) mod bare_king;
mod classical;
mod pawns;
mod scores;
mod tapered;
mod weights;

use classical::Classical;
use scores::ScoreCache;

use crate::{
    Board, Params,
    moe::{Moe, Network},
    score::MAX_EVAL,
};

/// A way to judge a position without searching.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Evaluator {
    /// Material, piece-square tables, mobility, pawn structure, threats and king safety.
    Classical,
    /// The mixture of experts.
    Moe(Network),
}

/// The mixture of experts, with the network that is compiled in; or without one, the classical evaluator.
impl Default for Evaluator {
    fn default() -> Evaluator {
        Network::built_in().map_or(Evaluator::Classical, Evaluator::Moe)
    }
}

impl Evaluator {
    /// The static score in centipawns for the side to move. It sets up caches each time, so it is not for loops.
    pub fn evaluate(&self, params: &Params, board: &Board) -> i32 {
        Evaluation::new(self, params, 0).evaluate(board)
    }
}

/// An evaluator with the caches that one search thread keeps for it. They never change a result.
pub(crate) enum Evaluation {
    Classical(Box<Classical>, ScoreCache),
    Moe(Box<Moe>),
}

impl Evaluation {
    /// `hash_kib` is the size of the searcher's table, a hint of how long its searches are.
    pub(crate) fn new(evaluator: &Evaluator, params: &Params, hash_kib: usize) -> Evaluation {
        match evaluator {
            Evaluator::Classical => {
                Evaluation::Classical(Box::new(Classical::new(params, hash_kib)), ScoreCache::new(hash_kib))
            }
            Evaluator::Moe(network) => Evaluation::Moe(Box::new(Moe::new(network, params))),
        }
    }

    pub(crate) fn set_params(&mut self, params: &Params) {
        match self {
            Evaluation::Classical(classical, scores) => {
                classical.set_params(params);
                scores.clear();
            }
            Evaluation::Moe(moe) => moe.set_params(params),
        }
    }

    /// Forgets the scores, so that a search is no quicker for having been made before.
    pub(crate) fn clear(&mut self) {
        if let Evaluation::Classical(_, scores) = self {
            scores.clear();
        }
    }

    /// A rough score for much less work, if the evaluator has one.
    #[inline]
    pub(crate) fn glance(&mut self, board: &Board) -> Option<i32> {
        match self {
            Evaluation::Classical(..) => None,
            Evaluation::Moe(moe) => moe.glance(board),
        }
    }

    /// The score for the side to move. Every other static evaluation goes through here.
    #[inline]
    pub(crate) fn evaluate(&mut self, board: &Board) -> i32 {
        let bounded = |score: i32| score.clamp(-MAX_EVAL, MAX_EVAL);
        match self {
            Evaluation::Classical(classical, scores) => {
                scores.get_or(board.key(), || bounded(classical.evaluate(board)))
            }
            Evaluation::Moe(moe) => bounded(moe.evaluate(board)),
        }
    }
}
