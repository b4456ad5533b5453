//! Real games of the built-in engine, played in this process.

use std::collections::VecDeque;
use std::path::Path;

use anyhow::{Result, ensure};
use opposition_core::{Board, book};
use opposition_optimiser::Tuner;
use opposition_optimiser::stats::Pentanomial;
use opposition_proto::pair::Opening;
use opposition_proto::player::Engine;
use opposition_proto::{Adjudication, Builtin, Draw, GeneratedOpening, Limit, Pair, Player, Resign, Rules, Tuned};
use opposition_worker::{LocalFiles, Table};

use super::journal::Outcome;

/// A prime that sends each seed to another part of the book.
const SEED_STRIDE: u64 = 7919;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Tuning,
    Rating,
}

pub struct Arena {
    /// Everything besides the run itself that decides its result.
    pub conditions: String,
    nodes: u64,
    book: Option<Vec<Board>>,
    rating_pairs: u64,
}

impl Arena {
    pub fn new(nodes: u64, book_path: Option<&Path>, rating_pairs: u64) -> Result<Self> {
        let book = book_path.map(book::read).transpose()?;
        let mut openings = "generated openings".to_owned();
        if let Some((path, book)) = book_path.zip(book.as_ref()) {
            ensure!(
                book.len() as u64 / 5 >= rating_pairs,
                "{} has {} openings, and rating needs {rating_pairs} from its last fifth; use a larger book or fewer \
                 --rating-games",
                path.display(),
                book.len()
            );
            let digest = book.iter().fold(0u64, |digest, board| digest.rotate_left(7).wrapping_add(board.key()));
            openings = format!("a book of {} openings ({:08x})", book.len(), digest >> 32);
        }
        let core = opposition_worker::core();
        let conditions = format!(
            "engine {} (bench {}), {nodes} nodes a move, {openings}, each answer rated on {} fresh games",
            core.version,
            core.bench_nodes,
            2 * rating_pairs
        );
        Ok(Self { conditions, nodes, book, rating_pairs })
    }

    /// Plays out the tuner's budget with its window full, as a fleet would, and rates its answer against the start.
    pub fn tune_and_rate(&self, mut tuner: Tuner) -> Result<Outcome> {
        let config = tuner.config().clone();
        let tuned = config.parameters.iter().map(|parameter| Tuned { name: parameter.name.clone(), integer: true });
        let mut table = Table::new(&self.rules(tuned.collect()), &LocalFiles::default())?;
        let mut play = |phase, number, first: &[f64], second: &[f64]| -> Result<u8> {
            let opening = Some(self.opening(phase, config.seed, number));
            let pair = Pair { number, opening, ..Pair::default() }.with_values(first, second);
            Ok(table.play(&pair)?.score())
        };

        let mut in_flight = VecDeque::new();
        loop {
            in_flight.extend(std::iter::from_fn(|| tuner.ask()));
            let Some(trial) = in_flight.pop_front() else { break };
            tuner.tell(trial.pair, play(Phase::Tuning, trial.pair, &trial.first, &trial.second)?)?;
        }

        let values: Vec<f64> = tuner.answer().iter().map(|answer| answer.value.round()).collect();
        let start: Vec<f64> = config.parameters.iter().map(|parameter| parameter.start).collect();
        let mut results = Pentanomial::default();
        for number in 0..self.rating_pairs {
            results.add(play(Phase::Rating, number, &values, &start)?);
        }
        let estimate = results.estimate();
        Ok(Outcome { elo: estimate.elo, elo_error: estimate.elo_error, values, forecast: tuner.forecast(config.pairs) })
    }

    fn rules(&self, tuned: Vec<Tuned>) -> Rules {
        let player = Player {
            limit: Some(Limit { nodes: self.nodes, ..Limit::default() }),
            engine: Some(Engine::Builtin(Builtin { evaluator: "classical".to_owned() })),
            ..Player::default()
        };
        // Both sides must agree to a resignation, or an optimiser could gain by shrinking its scores.
        let adjudication = Adjudication {
            resign: Some(Resign { moves: 3, score: 600, two_sided: true }),
            draw: Some(Draw { from_move: 34, moves: 8, score: 20 }),
            ..Adjudication::default()
        };
        let (first, second) = (Some(player.clone()), Some(player));
        Rules { first, second, tuned, adjudication: Some(adjudication), ..Rules::default() }
    }

    /// The two phases never share an opening.
    fn opening(&self, phase: Phase, seed: u64, number: u64) -> Opening {
        let Some(book) = &self.book else {
            let index = 2 * number + u64::from(phase == Phase::Rating);
            return Opening::Generated(GeneratedOpening { seed, index });
        };
        let (tuning, rating) = book.split_at(book.len() - book.len() / 5);
        let part = if phase == Phase::Tuning { tuning } else { rating };
        Opening::Fen(part[((seed * SEED_STRIDE + number) % part.len() as u64) as usize].fen())
    }
}
