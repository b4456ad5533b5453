//! Opening books of the lines that people play.

use std::collections::HashSet;

use super::{Network, Predictor, pick_like_a_person};
use crate::{Board, Evaluator, Game, Limits, Params, Searcher, random::SplitMix};

const CHECK_NODES: u64 = 2_000;
/// This many failures in a row show that the lines of a length are used up.
const PATIENCE: usize = 5_000;

/// Lines of `plies` moves, each drawn as often as people would play it unless it is rare, and each ending in a new position.
///
/// A line is left out if a short search finds a side more than `most_centipawns` ahead.
pub fn openings(network: &Network, plies: usize, most_centipawns: i32, seed: u64) -> impl Iterator<Item = Game> {
    let limits = Limits { nodes: Some(CHECK_NODES), ..Limits::default() };
    let mut searcher = Searcher::new(&Params::default(), Evaluator::Classical, Searcher::hash_kib_for(&limits));
    let mut is_level = move |game: &Game| {
        searcher.new_game();
        searcher.search(game, &limits).score.centipawns().is_some_and(|score| score.abs() <= most_centipawns)
    };
    let (mut predictor, mut random, mut seen) = (Predictor::new(network), SplitMix(seed), HashSet::new());
    std::iter::from_fn(move || {
        std::iter::repeat_with(|| play(&mut predictor, plies, &mut random))
            .take(PATIENCE)
            .find(|game| game.ending().is_none() && seen.insert(game.board().key()) && is_level(game))
    })
}

/// A game of the predictor against itself, of at most `plies` moves.
pub(super) fn play(predictor: &mut Predictor, plies: usize, random: &mut SplitMix) -> Game {
    let mut game = Game::new(Board::start());
    while game.moves().len() < plies && game.ending().is_none() {
        let Some(mv) = pick_like_a_person(&predictor.predict(game.board()), random.next()) else { break };
        game.play(mv);
    }
    game
}
