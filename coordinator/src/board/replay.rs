//! The games that a run has kept.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use opposition_core::{Board, Game};
use opposition_proto::{GameResult, PairResult};
use serde::Deserialize;
use serde_json::{Value, json};

use super::game::Line;
use super::{Answer, Body, Host};

const PAIRS_IN_A_PAGE: usize = 25;

#[derive(Deserialize)]
pub(super) struct GamesRequest {
    run: u64,
    /// The first pair wanted.
    from: u64,
}

pub(super) async fn games(State(host): State<Arc<Host>>, Body(request): Body<GamesRequest>) -> Answer {
    let (store, run) = (host.store()?, crate::scheduler::RunId(request.run));
    let spec = store.definition(run).await?.spec().clone();
    let pairs: Vec<_> =
        store.played_pairs(run, request.from).await?.into_iter().filter_map(|pair| pair.result).collect();
    let [first, second] = [&spec.rules.first, &spec.rules.second].map(|p| p.as_ref().map_or("?", |p| &p.name));
    let games: Vec<_> = (pairs.iter().take(PAIRS_IN_A_PAGE))
        .flat_map(|pair| {
            let as_white = pair.as_white.as_ref().and_then(|game| describe(pair, game, [first, second], game.score));
            let as_black = (pair.as_black.as_ref())
                .and_then(|game| describe(pair, game, [second, first], 2_u32.checked_sub(game.score)?));
            as_white.into_iter().chain(as_black)
        })
        .collect();
    let next = pairs.get(PAIRS_IN_A_PAGE).map(|pair| pair.number);
    Ok(Json(json!({ "name": spec.name, "games": games, "next": next })))
}

/// `None` for a game that breaks the rules, which only a faulty worker reports.
fn describe(pair: &PairResult, result: &GameResult, [white, black]: [&str; 2], white_score: u32) -> Option<Value> {
    let mut game = Game::new(Board::from_fen(&pair.opening).ok()?);
    for played in &result.moves {
        game.play(game.board().move_from_bits(played.bits)?);
    }
    let outcome = *["0-1", "1/2-1/2", "1-0"].get(white_score as usize)?;
    Some(json!({
        "pair": pair.number, "line": Line::of(&game), "white": white, "black": black,
        "result": outcome, "reason": result.termination().describe(),
    }))
}
