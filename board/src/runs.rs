//! What the board asks of a server that has runs.

use axum::http::HeaderMap;
use opposition_core::Game;
use opposition_site::Refusal;
use serde::Serialize;

use crate::Engine;
use crate::game::Line;

/// The runs whose values can be played on the board, and whose games can be replayed.
pub trait Runs: Send + Sync + 'static {
    /// Whether the server has a list of runs at `/`, for the board to link to.
    fn has_pages(&self) -> bool;

    /// Decides whether a request with these headers may use the board. It is asked before anything else.
    fn admit(&self, headers: &HeaderMap) -> Result<(), Refusal>;

    /// The number and name of each run for which [`Runs::engine`] has an engine, the newest first.
    fn tunes(&self) -> impl Future<Output = Result<Vec<(u64, String)>, Refusal>> + Send;

    /// The engine with the values that a run has reached.
    fn engine(&self, run: u64) -> impl Future<Output = Result<Engine, Refusal>> + Send;

    /// The next games that a run has kept, from a pair on.
    fn games(&self, run: u64, from_pair: u64) -> impl Future<Output = Result<GamesPage, Refusal>> + Send;
}

/// Some of a run's games.
#[derive(Serialize)]
pub struct GamesPage {
    name: String,
    games: Vec<KeptGame>,
    next: Option<u64>,
}

impl GamesPage {
    /// `next_pair` is the pair at which the next page begins, if there is one.
    pub fn new(run_name: &str, games: Vec<KeptGame>, next_pair: Option<u64>) -> Self {
        Self { name: run_name.to_owned(), games, next: next_pair }
    }
}

/// A game that a run has played.
#[derive(Serialize)]
pub struct KeptGame {
    pair: u64,
    line: Line,
    white: String,
    black: String,
    result: &'static str,
    reason: String,
}

impl KeptGame {
    /// `result` is written as in PGN, and `reason` says how it came about, such as `checkmate`.
    pub fn new(pair: u64, game: &Game, [white, black]: [&str; 2], result: &'static str, reason: &str) -> Self {
        let [white, black, reason] = [white, black, reason].map(str::to_owned);
        Self { pair, line: Line::of(game), white, black, result, reason }
    }
}
