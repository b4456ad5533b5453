//! The built-in engine as an opponent.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use opposition_core::moe::{Network, WdlModel};
use opposition_core::{Board, Colour, Evaluator, Game, Limits, Params, Score, Searcher};
use opposition_proto::player;
use serde::Deserialize;
use serde_json::{Value, json};
use tonic::Status;

use super::game::{Line, describe_move};
use super::{Answer, Body, Host};
use opposition_spec::Spec;
use opposition_spec::status::RunStatus;

const MAX_NODES: u64 = 2_000_000;
const MAX_TIME: Duration = Duration::from_secs(3);

/// The engine with its values.
#[derive(Clone)]
pub struct Engine {
    params: Params,
    evaluator: Evaluator,
}

impl Engine {
    /// The engine that a run tunes, with the values that it has reached.
    pub fn of_run(spec: &Spec, status: &RunStatus) -> Result<Engine, String> {
        let unplayable = |why: &str| format!("run {} {why}; choose a tune of the built-in engine", status.progress.run);
        let player = spec.rules.first.as_ref().filter(|_| !status.parameters.is_empty());
        let player = player.ok_or_else(|| unplayable("is a match"))?;
        let evaluator = match &player.engine {
            Some(player::Engine::Builtin(_)) if player.network.is_some() => Err("has a network of its own"),
            Some(player::Engine::Builtin(builtin)) if builtin.evaluator == "classical" => Ok(Evaluator::Classical),
            Some(player::Engine::Builtin(_)) => Ok(Evaluator::default()),
            _ => Err("tunes another engine"),
        };
        let evaluator = evaluator.map_err(unplayable)?;
        let settings = player.settings.iter().filter_map(|s| Some((&s.name, s.value.trim().parse::<f64>().ok()?)));
        let mut params = Params::default();
        for (name, value) in settings.chain(status.parameters.iter().map(|p| (&p.name, p.value))) {
            params.set(name, value.round() as i32).map_err(|error| error.to_string())?;
        }
        Ok(Engine { params, evaluator })
    }

    fn untuned() -> Engine {
        Engine { params: Params::default(), evaluator: Evaluator::default() }
    }

    /// Scores are from White's side.
    fn think(self, game: &Game, nodes: u64) -> Value {
        let limits = Limits { nodes: Some(nodes.clamp(1, MAX_NODES)), move_time: Some(MAX_TIME), ..Limits::default() };
        let result =
            Searcher::new(&self.params, self.evaluator.clone(), Searcher::hash_kib_for(&limits)).search(game, &limits);
        let board = game.board();
        let sign = if board.side_to_move() == Colour::White { 1 } else { -1 };
        // The chances were fitted to the network's scores, so the classical evaluator has none.
        let (mut wdl, mut experts) = (None, Vec::new());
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
    network.wdl().chances(sign * centipawns, WdlModel::material(board))
}

#[derive(Deserialize)]
pub(super) struct SearchRequest {
    line: Line,
    nodes: u64,
    run: Option<u64>,
}

pub(super) async fn search(State(host): State<Arc<Host>>, Body(request): Body<SearchRequest>) -> Answer {
    let game = request.line.replay()?;
    let engine = match (request.run, &host.tuned) {
        (None, _) => Engine::untuned(),
        (Some(run), Some((tuned_run, engine))) if run == *tuned_run => engine.clone(),
        (Some(run), _) => {
            let (store, run) = (host.store()?, crate::scheduler::RunId(run));
            let (definition, report) = (store.definition(run).await?, store.report(run).await?);
            Engine::of_run(definition.spec(), &report.status).map_err(Status::invalid_argument)?
        }
    };
    host.compute(move |_| Ok(Json(engine.think(&game, request.nodes)))).await
}
