//! A fixed set of searches, for measuring speed and for telling whether two builds play alike.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use crate::{Board, Evaluator, Game, Limits, Params, Searcher, moe::Network, openings};

/// Endings, which generated openings do not cover.
const ENDINGS: [&str; 4] = [
    "8/5pk1/r5p1/P6p/7P/6P1/5PK1/R7 w - - 0 40",
    "8/pp3k2/2n1p1p1/3p3p/3P1P2/2P1K1P1/PPB4P/8 b - - 0 33",
    "6k1/1q3pp1/7p/3p4/8/2Q1P2P/5PP1/6K1 w - - 0 36",
    "8/1p3kp1/p4p2/2Pp3p/1P1K1P1P/P5P1/8/8 b - - 0 41",
];

/// The work done by [`run`].
#[derive(Clone, Copy, Debug)]
pub struct BenchResult {
    /// The same on every machine.
    pub nodes: u64,
    pub elapsed: Duration,
}

impl BenchResult {
    pub fn nodes_per_second(&self) -> u64 {
        (u128::from(self.nodes) * 1_000_000_000 / self.elapsed.as_nanos().max(1)) as u64
    }
}

/// Searches 24 positions to a fixed depth, on one thread and with the default parameters.
pub fn run(evaluator: Evaluator) -> BenchResult {
    search_all(evaluator, 20, 13)
}

/// The node count of a few milliseconds of search with every evaluator. Builds that play alike agree on it.
pub fn signature() -> u64 {
    static SIGNATURE: LazyLock<u64> = LazyLock::new(|| {
        let evaluators = [Evaluator::Classical].into_iter().chain(Network::built_in().map(Evaluator::Moe));
        evaluators.map(|evaluator| search_all(evaluator, 2, 6).nodes).sum()
    });
    *SIGNATURE
}

fn search_all(evaluator: Evaluator, opening_count: u64, depth: u8) -> BenchResult {
    let limits = Limits { depth: Some(depth), ..Limits::default() };
    let mut searcher = Searcher::new(&Params::default(), evaluator, Searcher::hash_kib_for(&limits));
    let endings = ENDINGS.iter().map(|fen| Board::from_fen(fen).expect("bench positions are legal"));
    let games: Vec<Game> = (0..opening_count).map(|i| openings::generate(0, i)).chain(endings).map(Game::new).collect();
    let started = Instant::now();
    let nodes = games.iter().map(|game| searcher.search(game, &limits).nodes).sum();
    BenchResult { nodes, elapsed: started.elapsed() }
}
