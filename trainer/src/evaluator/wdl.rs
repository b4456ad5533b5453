//! Fits the win-draw-loss model to self-play, and checks it on other games.

use std::{
    array::from_fn,
    collections::BTreeMap,
    io::Write,
    ops::{ControlFlow, Range, RangeInclusive},
    path::PathBuf,
    sync::{
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc,
    },
};

use opposition_core::{
    Ending, Evaluator, Game, Limits, Params, Searcher,
    moe::{
        Network, WdlModel,
        model::{FULL_MATERIAL, KNOTS},
    },
    openings,
};

use crate::{Error, file::replace, threads::search_in_parallel};

/// Beyond this a game is decided, and tells nothing more of the model.
const LARGEST_SCORE: i32 = 1500;
/// The edges of the bins in which the model is checked.
const SCORE_EDGES: [i32; 8] = [-400, -200, -100, -30, 31, 101, 201, 401];
const MATERIAL_EDGES: [usize; 3] = [20, 40, 60];
/// The least, the first and the largest value of a midpoint, a spread, a power and a safety.
const RANGES: [[f64; 3]; 4] = [[5.0, 150.0, 5000.0], [5.0, 150.0, 5000.0], [0.1, 1.0, 3.0], [0.1, 1.0, 3.0]];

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

/// Wins, draws and losses of the side to move, by material and score.
pub(super) type Counts = BTreeMap<(usize, i32), [u64; 3]>;

/// Plays, fits and writes the network. `report` is told the number of games so far; if it breaks, this returns `None`.
pub fn fit_wdl(job: &WdlJob, mut report: impl FnMut(u64) -> ControlFlow<()>) -> Result<Option<Vec<Bin>>, Error> {
    let Some(counts) = play(job, 0..job.games, &mut report)? else { return Ok(None) };
    let Some(fresh) = play(job, job.games..job.games + job.verify_games, &mut report)? else { return Ok(None) };
    let model = fit(&counts);
    let mut weights = job.network.weights().clone();
    weights.set_wdl(&model);
    replace(&job.out, |file| file.write_all(&weights.to_bytes()))?;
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

/// The model with the least squared error, by Adam on the logarithms of its numbers, which keeps them positive.
///
/// Maximum likelihood would let a few won games that end in draws flatten the whole curve.
pub(super) fn fit(counts: &Counts) -> WdlModel {
    const STEPS: usize = 400;
    /// Ties each knot to its neighbours, so that one without positions still gets sensible numbers.
    const SMOOTHING: f64 = 2e-5;
    let total = counts.values().flatten().sum::<u64>().max(1) as f64;
    let mut logs = RANGES.map(|[_, first, _]| [libm::log(first); KNOTS]);
    let (mut means, mut squares) = ([[0.0; KNOTS]; 4], [[0.0; KNOTS]; 4]);
    for step in 0..STEPS {
        let values = logs.map(|row| row.map(libm::exp));
        let slopes = error_slopes(counts, &values);
        let rate = 0.05 * (1.0 - step as f64 / STEPS as f64);
        for (row, before) in logs.into_iter().enumerate() {
            let [least, _, largest] = RANGES[row].map(libm::log);
            for knot in 0..KNOTS {
                let bend = 2.0 * before[knot] - before[knot.saturating_sub(1)] - before[(knot + 1).min(KNOTS - 1)];
                let slope = slopes[row][knot] * values[row][knot] / total + SMOOTHING * bend;
                means[row][knot] += 0.1 * (slope - means[row][knot]);
                squares[row][knot] += 0.05 * (slope * slope - squares[row][knot]);
                let moved = before[knot] - rate * means[row][knot] / (f64::sqrt(squares[row][knot]) + 1e-12);
                logs[row][knot] = moved.clamp(least, largest);
            }
        }
    }
    let [midpoints, spreads, powers, safeties] = logs.map(|row| row.map(|log| libm::exp(log) as f32));
    WdlModel { midpoints, spreads, powers, safeties }
}

/// The gradient of half the squared error, for each of the model's numbers.
fn error_slopes(counts: &Counts, values: &[[f64; KNOTS]; 4]) -> [[f64; KNOTS]; 4] {
    let mut slopes = [[0.0; KNOTS]; 4];
    for (&(material, score), outcomes) in counts {
        let (knot, part) = WdlModel::knot_of(material);
        let [midpoint, spread, power, safety] = values.map(|row| (1.0 - part) * row[knot] + part * row[knot + 1]);
        // Wins and losses are those of the side ahead.
        let [wins, draws, losses] = if score < 0 { [2, 1, 0] } else { [0, 1, 2] }.map(|at| outcomes[at] as f64);
        let log_lead = libm::log(f64::from(score.abs().max(1)) / midpoint);
        let lead = if score == 0 { 0.0 } else { libm::exp(power * log_lead) };
        let steepness = midpoint / spread;
        let logits = [lead, -safety * lead].map(|at| (at - 1.0) * steepness);
        let [win, loss] = logits.map(|logit| 1.0 / (1.0 + libm::exp(-logit)));
        let positions = wins + draws + losses;
        let draw_excess = positions * (1.0 - win - loss) - draws;
        let by_logit = |chance: f64, seen: f64| (positions * chance - seen - draw_excess) * chance * (1.0 - chance);
        let [by_win, by_loss] = [by_logit(win, wins), by_logit(loss, losses)];
        let by_log_steepness = by_win * logits[0] + by_loss * logits[1];
        let by_log_lead = (by_win - safety * by_loss) * steepness * lead;
        let by_midpoint = (by_log_steepness - power * by_log_lead) / midpoint;
        let by_number = [by_midpoint, -by_log_steepness / spread, by_log_lead * log_lead, -by_loss * steepness * lead];
        for (row, slope) in slopes.iter_mut().zip(by_number) {
            row[knot] += (1.0 - part) * slope;
            row[knot + 1] += part * slope;
        }
    }
    slopes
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
