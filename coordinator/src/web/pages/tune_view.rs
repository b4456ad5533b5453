//! What a page shows of a tune: how its values, its population and its gain have moved.

use opposition_model::status::{Detail, Drift, ParameterStatus, ProgressMatch, RungStatus, Status, number};
use opposition_model::{Run, Tunable};
use opposition_spec::export::{self, Format};
use serde::Serialize;
use serde_json::Value;

use crate::scheduler::RunId;
use crate::store::pages::{ArchiveEntry, GenerationScores, PastAnswer};
use crate::store::{Store, StoreError};

/// The points of all trajectories together, which bounds the size of a page's data.
const TRAJECTORY_POINTS: usize = 32_000;
const FEWEST_POINTS: usize = 8;
const MOST_POINTS: usize = 200;
/// A trajectory is rounded to about this share of its parameter's interval.
const RESOLUTION: f64 = 1e-3;

const FORMATS: [(&str, Format); 6] = [
    ("values", Format::Values),
    ("json", Format::Json),
    ("csv", Format::Csv),
    ("openbench", Format::OpenBench),
    ("fishtest", Format::Fishtest),
    ("uci", Format::Uci),
];

#[derive(Serialize)]
pub(super) struct TuneView {
    verify_games: u64,
    has_progress_matches: bool,
    /// Whether the board can play with its values.
    is_playable: bool,
    forecast: Option<f64>,
    rungs: Vec<RungStatus>,
    drifts: Vec<Drift>,
    gains: Vec<ProgressMatch>,
    /// The tuning games played by each point of the trajectories and of `spread`.
    games: Vec<i64>,
    parameters: Vec<Trajectory>,
    /// The quartiles of the parameters' spreads, as shares of their intervals.
    spread: Vec<[f64; 3]>,
    censuses: Vec<GenerationScores>,
    archive: Vec<ArchiveEntry>,
    /// The values in each format, by its name.
    pub exports: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
struct Trajectory {
    #[serde(flatten)]
    now: ParameterStatus,
    is_negligible: bool,
    values: Vec<Value>,
    /// The uncertainty where the optimiser has one, and otherwise the spread.
    band: Vec<Value>,
}

impl TuneView {
    /// `None` unless the run is a tune.
    pub(super) async fn read(store: &Store, run: &Run, status: &Status) -> Result<Option<Self>, StoreError> {
        let (Some(tune), Some(Detail { parameters, forecast, rungs, drifts, .. })) = (run.tune(), &status.detail)
        else {
            return Ok(None);
        };
        let id = RunId(status.run);
        let points = (TRAJECTORY_POINTS / parameters.len().max(1)).clamp(FEWEST_POINTS, MOST_POINTS);
        let answers = store.past_answers(id, points).await?;
        Ok(Some(Self {
            verify_games: tune.verify_games,
            has_progress_matches: tune.progress_pairs > 0,
            is_playable: crate::board::is_playable(run),
            forecast: *forecast,
            rungs: rungs.clone(),
            drifts: drifts.clone(),
            games: answers.iter().map(|answer| answer.games).collect(),
            parameters: parameters.iter().enumerate().map(|(index, now)| trajectory(now, index, &answers)).collect(),
            spread: answers.iter().map(|answer| spread_quartiles(run.parameters(), answer)).collect(),
            exports: FORMATS.iter().map(|&(name, format)| (name, export::render(status, format))).collect(),
            gains: store.progress_matches(id).await?,
            censuses: store.generation_scores(id).await?,
            archive: store.archive_entries(id).await?,
        }))
    }
}

fn trajectory(now: &ParameterStatus, index: usize, answers: &[PastAnswer]) -> Trajectory {
    // A small value in an interval that spans decades needs its own digits.
    let span = if now.min > 0.0 { (now.max - now.min).min(now.value) } else { now.max - now.min };
    let decimals = (-(span * RESOLUTION).log10()).ceil().clamp(0.0, 100.0);
    let scale = 10_f64.powf(decimals);
    let rounded = |value: f64| number((value * scale).round() / scale);
    Trajectory {
        now: now.clone(),
        is_negligible: now.is_negligible(),
        values: answers.iter().map(|answer| rounded(answer.value[index])).collect(),
        band: answers.iter().map(|answer| rounded(answer.uncertainty[index].unwrap_or(answer.spread[index]))).collect(),
    }
}

fn spread_quartiles(parameters: &[Tunable], answer: &PastAnswer) -> [f64; 3] {
    let mut shares: Vec<f64> = parameters
        .iter()
        .zip(&answer.spread)
        .map(|(parameter, spread)| spread / (parameter.max - parameter.min))
        .collect();
    shares.sort_by(f64::total_cmp);
    [0.25, 0.5, 0.75].map(|quantile| {
        let rank = quantile * (shares.len() - 1) as f64;
        let (below, above) = (shares[rank.floor() as usize], shares[rank.ceil() as usize]);
        below + rank.fract() * (above - below)
    })
}
