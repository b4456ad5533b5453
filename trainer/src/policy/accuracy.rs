//! How often the predictor names the move that was played.

use std::ops::ControlFlow;
use std::path::PathBuf;

use opposition_core::policy::layers::{OUTPUTS, output_of};
use opposition_core::policy::{Network, Predictor};
use opposition_core::{Board, Colour, Move, Piece};
use serde::Serialize;

use super::Error;
use super::games::{self, Filter, Reading};
use crate::threads::in_parallel;

/// After this many plies, memory of openings is little help.
const OPENING_PLIES: u32 = 20;
/// The positions that are held in memory at once.
const BLOCK: usize = 1 << 14;

/// Counts of positions, and of those in which the move played came first, or among the first three.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(into = "Shares")]
pub struct Hits {
    pub positions: u64,
    first: u64,
    first_three: u64,
}

#[derive(Serialize)]
struct Shares {
    positions: u64,
    top1: Option<f64>,
    top3: Option<f64>,
}

impl From<Hits> for Shares {
    fn from(hits: Hits) -> Shares {
        Shares { positions: hits.positions, top1: hits.top1(), top3: hits.top3() }
    }
}

impl Hits {
    pub fn top1(&self) -> Option<f64> {
        (self.positions > 0).then(|| self.first as f64 / self.positions as f64)
    }

    pub fn top3(&self) -> Option<f64> {
        (self.positions > 0).then(|| self.first_three as f64 / self.positions as f64)
    }

    fn add(&mut self, place: Option<usize>) {
        self.positions += 1;
        self.first += u64::from(place == Some(0));
        self.first_three += u64::from(place.is_some_and(|place| place < 3));
    }
}

/// Hits over whole games, and after the opening. A promotion counts only with the right piece.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Accuracy {
    #[serde(flatten)]
    pub all: Hits,
    pub after_ply_20: Hits,
}

impl Accuracy {
    pub(super) fn measure(network: &Network, positions: &[(Board, Move)], threads: usize) -> Accuracy {
        let mut report = TestReport::default();
        report.add(network, positions, threads);
        report.accuracy
    }

    fn add(&mut self, board: &Board, place: Option<usize>) {
        self.all.add(place);
        let black_to_move = u32::from(board.side_to_move() == Colour::Black);
        if u32::from(board.fullmove_number().saturating_sub(1)) * 2 + black_to_move >= OPENING_PLIES {
            self.after_ply_20.add(place);
        }
    }
}

/// The result of [`test()`].
#[derive(Default, Serialize)]
pub struct TestReport {
    #[serde(flatten)]
    pub reading: Reading,
    #[serde(flatten)]
    pub accuracy: Accuracy,
    /// The positions in which any predicted move was illegal.
    pub illegal: u64,
    /// What choosing the legal move that was played most often in the earlier positions achieves.
    pub baseline: Accuracy,
}

impl TestReport {
    fn add(&mut self, network: &Network, positions: &[(Board, Move)], threads: usize) {
        let verdicts = in_parallel(positions.chunks(positions.len().div_ceil(threads.max(1)).max(1)), |share| {
            let mut predictor = Predictor::new(network);
            let judge = |(board, played): &(Board, Move)| {
                let predictions = predictor.predict(board);
                let place = predictions.iter().position(|prediction| prediction.mv == *played);
                (place, predictions.iter().all(|prediction| board.is_legal(prediction.mv)))
            };
            share.iter().map(judge).collect::<Vec<_>>()
        });
        for ((board, _), (place, is_legal)) in positions.iter().zip(verdicts.into_iter().flatten()) {
            self.accuracy.add(board, place);
            self.illegal += u64::from(!is_legal);
        }
    }
}

/// Compares a network's predictions with the moves played in PGN files.
pub fn test(network: &Network, files: &[PathBuf], filter: &Filter, threads: usize) -> Result<TestReport, Error> {
    let mut report = TestReport::default();
    let mut frequencies = Frequencies(vec![0; 6 * OUTPUTS]);
    let mut block = Vec::new();
    report.reading = games::read(files, |record| {
        for (board, mv) in filter.positions(record) {
            report.baseline.add(&board, Some(frequencies.place_and_count(&board, mv)));
            block.push((board, mv));
        }
        if block.len() >= BLOCK {
            report.add(network, &block, threads);
            block.clear();
        }
        Ok(ControlFlow::Continue(()))
    })?;
    report.add(network, &block, threads);
    Ok(report)
}

/// How often each piece has gone from each square to each other, from the mover's side.
struct Frequencies(Vec<u64>);

impl Frequencies {
    fn place_and_count(&mut self, board: &Board, played: Move) -> usize {
        let slot = |mv: Move| board.piece_on(mv.from()).map_or(0, Piece::index) * OUTPUTS + output_of(board, mv);
        let rank = |mv: Move| (self.0[slot(mv)], slot(mv), mv.promotion());
        let own = rank(played);
        let place = board.legal_moves().into_iter().filter(|&mv| rank(mv) > own).count();
        self.0[slot(played)] += 1;
        place
    }
}
