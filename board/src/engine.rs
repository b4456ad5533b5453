//! The built-in engine as an opponent.

use std::time::Duration;

use opposition_core::moe::{Network, WdlModel};
use opposition_core::{Board, Colour, Evaluator, Game, Limits, Params, Score, Searcher};
use serde_json::{Value, json};

use crate::game::describe_move;

const MAX_NODES: u64 = 2_000_000;
const MAX_TIME: Duration = Duration::from_secs(3);

/// The engine with its values.
#[derive(Clone, Default)]
pub struct Engine {
    params: Params,
    evaluator: Evaluator,
}

impl Engine {
    /// The built-in engine, as it plays with these values and this evaluator.
    pub fn new(params: Params, evaluator: Evaluator) -> Engine {
        Engine { params, evaluator }
    }

    /// Scores are from White's side.
    pub(crate) fn think(self, game: &Game, nodes: u64) -> Value {
        let limits = Limits { nodes: Some(nodes.clamp(1, MAX_NODES)), move_time: Some(MAX_TIME), ..Limits::default() };
        let result =
            Searcher::new(&self.params, self.evaluator.clone(), Searcher::hash_kib_for(&limits)).search(game, &limits);
        let board = game.board();
        let sign = if board.side_to_move() == Colour::White { 1 } else { -1 };
        // The chances were fitted to the network's scores, so the classical evaluator has none.
        let mut wdl = None;
        let mut experts = Vec::new();
        if let Evaluator::Moe(network) = &self.evaluator {
            wdl = Some(chances(network, result.score, board, sign));
            let opinions = network.explain(&self.params, board).experts;
            experts.extend(opinions.map(|opinion| json!({ "name": opinion.expert.name(), "weight": opinion.weight })));
        }
        json!({
            "choice": result.best.map(|mv| describe_move(board, mv)),
            "centipawns": result.score.centipawns().map(|score| sign * score),
            "mate": result.score.mate_in().map(|moves| sign * moves),
            "depth": result.depth,
            "wdl": wdl,
            "experts": experts,
        })
    }
}

/// White's chances of a win, a draw and a loss. `sign` is -1 if the score is Black's.
fn chances(network: &Network, score: Score, board: &Board, sign: i32) -> [f64; 3] {
    const CERTAIN: i32 = 30_000;
    let centipawns = score.centipawns().unwrap_or(if score.mate_in() > Some(0) { CERTAIN } else { -CERTAIN });
    let [win, draw, loss] = network.wdl().chances(centipawns, WdlModel::material(board));
    if sign > 0 { [win, draw, loss] } else { [loss, draw, win] }
}
