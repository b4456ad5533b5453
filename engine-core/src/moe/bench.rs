//! Times the evaluator on the positions that real searches ask it about, in the order in which they ask.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use super::{Ablation, Moe, Network, network::Question, shape::EXPERTS};
use crate::{Board, Evaluator, Game, Limits, Params, Searcher, openings};

const NODES: u64 = 2000;
const MOST_PLIES: usize = 200;
/// Each game is replayed this often, and the quickest time of each part counts, so that a busy machine disturbs less.
const REPLAYS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct EvalBench {
    pub positions: u64,
    /// For bringing the accumulators up to date, and for the evaluation.
    pub elapsed: Duration,
    /// For each expert, the positions that used it. One that a glance has settled uses none.
    pub uses: [u64; EXPERTS],
}

/// Plays whole games against itself, so that openings, middlegames and endings all count.
///
/// The time leaves out the work of the part that it is to do `without`.
pub fn bench(network: &Network, games: u64, without: Option<Ablation>) -> EvalBench {
    let (params, limits) = (Params::default(), Limits { nodes: Some(NODES), ..Limits::default() });
    let mut result = EvalBench { positions: 0, elapsed: Duration::ZERO, uses: [0; EXPERTS] };
    let mut moe = Moe::new(network, &params);
    let mut timed = Moe::new(network, &params).without(without);
    for index in 0..games {
        let asked = network.trace(|network| {
            let mut searcher = Searcher::new(&params, Evaluator::Moe(network), Searcher::hash_kib_for(&limits));
            let mut game = Game::new(openings::generate(0, index));
            while game.ending().is_none() && game.moves().len() < MOST_PLIES {
                game.play(searcher.search(&game, &limits).best.expect("the game is not over"));
            }
        });
        // A whole game is replayed before any of it is seen again, so the processor cannot learn its branches.
        let replays: Vec<Vec<Duration>> =
            (0..REPLAYS).map(|_| asked.chunks(NODES as usize).map(|part| time(&mut timed, part)).collect()).collect();
        let quickest = |part: usize| replays.iter().map(|times| times[part]).min().unwrap_or_default();
        result.elapsed += (0..replays[0].len()).map(quickest).sum::<Duration>();
        let follows_glance = |earlier: &(Question, Board), later: &(Question, Board)| {
            (earlier.0, later.0) == (Question::Glance, Question::Evaluate) && earlier.1 == later.1
        };
        result.positions += asked.chunk_by(follows_glance).count() as u64;
        let evaluated = asked.iter().filter(|(question, _)| *question == Question::Evaluate);
        for opinion in evaluated.flat_map(|(_, board)| moe.explain(board).experts) {
            result.uses[opinion.expert as usize] += 1;
        }
    }
    result
}

fn time(moe: &mut Moe, asked: &[(Question, Board)]) -> Duration {
    let started = Instant::now();
    for (question, board) in asked {
        black_box(match question {
            Question::Glance => moe.glance(board),
            Question::Evaluate => Some(moe.evaluate(board)),
        });
    }
    started.elapsed()
}
