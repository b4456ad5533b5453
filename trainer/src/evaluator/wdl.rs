//! Fits the win-draw-loss model to self-play, and checks it on other games.

use std::{
    array::from_fn,
    collections::BTreeMap,
    ops::{ControlFlow, Range, RangeInclusive},
    path::PathBuf,
    sync::{
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc,
    },
};

use opposition_core::{
    Ending, Evaluator, Game, Limits, Params, Searcher,
    moe::{Network, WdlModel, model::FULL_MATERIAL},
    openings,
};

use super::wdl_curve::{Counts, fit};
use crate::{Error, threads::search_in_parallel};

/// Beyond this a game is decided, and tells nothing more of the model.
const LARGEST_SCORE: i32 = 1500;
/// The edges of the bins in which the model is checked.
const SCORE_EDGES: [i32; 8] = [-400, -200, -100, -30, 31, 101, 201, 401];
const MATERIAL_EDGES: [usize; 3] = [20, 40, 60];

pub struct WdlJob {
    pub network: Network,
    /// Gets the same network, with the fitted model.
    pub out: PathBuf,
    pub games: u64,
    /// Further games, which only check the model.
    pub verify_games: u64,
    pub nodes: u64,
    pub seed: u64,
    pub threads: usize,
}

/// Positions of the checking games, with their rates of wins, draws and losses.
#[derive(Clone, Debug, PartialEq)]
pub struct Bin {
    pub material: RangeInclusive<usize>,
    /// As the search gives it, before it is normalised.
    pub score: RangeInclusive<i32>,
    pub positions: u64,
    pub predicted: [f64; 3],
    pub seen: [f64; 3],
}

impl Bin {
    /// The largest of the three differences.
    pub fn error(&self) -> f64 {
        self.predicted.iter().zip(self.seen).map(|(predicted, seen)| (predicted - seen).abs()).fold(0.0, f64::max)
    }
}

/// Plays, fits and writes the network. `report` is told the number of games so far; if it breaks, this returns `None`.
pub fn fit_wdl(job: &WdlJob, mut report: impl FnMut(u64) -> ControlFlow<()>) -> Result<Option<Vec<Bin>>, Error> {
    let Some(counts) = play(job, 0..job.games, &mut report)? else { return Ok(None) };
    let Some(fresh) = play(job, job.games..job.games + job.verify_games, &mut report)? else { return Ok(None) };
    let model = fit(&counts);
    let mut weights = job.network.weights().clone();
    weights.set_wdl(&model);
    super::save(&weights, &job.out)?;
    Ok(Some(check(&model, &fresh)))
}

/// `None` if `report` breaks.
fn play(
    job: &WdlJob,
    games: Range<u64>,
    report: &mut dyn FnMut(u64) -> ControlFlow<()>,
) -> Result<Option<Counts>, Error> {
    let next_game = AtomicU64::new(games.start);
    let limits = Limits { nodes: Some(job.nodes), ..Limits::default() };
    let (sender, finished) = mpsc::sync_channel(job.threads);
    // A thread stops when the games run out, or when nobody listens any more.
    let play_games = |sender: mpsc::SyncSender<_>| {
        let evaluator = Evaluator::Moe(job.network.clone());
        let mut searcher = Searcher::new(&Params::default(), evaluator, Searcher::hash_kib_for(&limits));
        std::iter::repeat_with(|| next_game.fetch_add(1, Relaxed))
            .take_while(|&index| index < games.end)
            .try_for_each(|index| sender.send(play_game(&mut searcher, &limits, job.seed, index)))
    };
    let count_outcomes = || {
        let mut counts = Counts::new();
        for (played, positions) in (games.start + 1..).zip(finished) {
            for (key, outcome) in positions {
                counts.entry(key).or_default()[outcome] += 1;
            }
            report(played).continue_value()?;
        }
        Some(counts)
    };
    let (_, counts) = search_in_parallel(vec![sender; job.threads.max(1)], play_games, count_outcomes)?;
    Ok(counts)
}

/// Each position's material and score, with the place of its outcome in the counts. Only the rules end the game.
fn play_game(searcher: &mut Searcher, limits: &Limits, seed: u64, index: u64) -> Vec<((usize, i32), usize)> {
    let (mut game, mut seen) = (Game::new(openings::generate(seed, index)), Vec::new());
    searcher.new_game();
    while game.ending().is_none() {
        let (board, result) = (*game.board(), searcher.search(&game, limits));
        let score = result.score.centipawns().filter(|score| score.abs() <= LARGEST_SCORE);
        seen.extend(score.map(|score| ((WdlModel::material(&board), score), board.side_to_move())));
        game.play(result.best.expect("the game is not over"));
    }
    let loser = (game.ending() == Some(Ending::Checkmate)).then(|| game.board().side_to_move());
    seen.into_iter().map(|(key, mover)| (key, loser.map_or(1, |loser| 2 * usize::from(loser == mover)))).collect()
}

pub(super) fn check(model: &WdlModel, counts: &Counts) -> Vec<Bin> {
    let mut bins = BTreeMap::new();
    for (&(material, score), outcomes) in counts {
        let row = MATERIAL_EDGES.partition_point(|&edge| edge <= material);
        let column = SCORE_EDGES.partition_point(|&edge| edge <= score);
        let bin = bins.entry((row, column)).or_insert_with(|| Bin {
            material: row.checked_sub(1).map_or(0, |below| MATERIAL_EDGES[below])
                ..=MATERIAL_EDGES.get(row).map_or(FULL_MATERIAL, |edge| edge - 1),
            score: column.checked_sub(1).map_or(-LARGEST_SCORE, |below| SCORE_EDGES[below])
                ..=SCORE_EDGES.get(column).map_or(LARGEST_SCORE, |edge| edge - 1),
            positions: 0,
            predicted: [0.0; 3],
            seen: [0.0; 3],
        });
        let (positions, chances) = (outcomes.iter().sum::<u64>(), model.chances(score, material));
        bin.positions += positions;
        bin.predicted = from_fn(|outcome| bin.predicted[outcome] + positions as f64 * chances[outcome]);
        bin.seen = from_fn(|outcome| bin.seen[outcome] + outcomes[outcome] as f64);
    }
    let as_rates = |bin: Bin| {
        let [predicted, seen] = [bin.predicted, bin.seen].map(|sums| sums.map(|sum| sum / bin.positions as f64));
        Bin { predicted, seen, ..bin }
    };
    bins.into_values().map(as_rates).collect()
}
