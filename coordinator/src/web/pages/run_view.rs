//! All that a page shows of one run. `pages/types.d.ts` describes the same data to the scripts.

use opposition_optimiser::Parameter;
use opposition_optimiser::stats::{Pentanomial, Strength};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::scheduler::RunId;
use crate::store::pages::{ArchiveEntry, Gain, GenerationScores, PastAnswer};
use crate::store::{Store, StoreError};
use opposition_spec::definition::Definition;
use opposition_spec::export::{self, Format};
use opposition_spec::status::{
    Drift, ParameterStatus, Report, RunStatus, RungStatus, StagedTest, State, Summary, number,
};

/// The points of all trajectories together, which bounds the size of a page's data.
const TRAJECTORY_POINTS: usize = 32_000;
const FEWEST_POINTS: usize = 8;
const MOST_POINTS: usize = 200;
/// A trajectory is rounded to about this share of its parameter's interval.
const RESOLUTION: f64 = 1e-3;
/// A match's course is read from its pairs, which for a longer one would hold up the scheduler.
const MOST_TRACED_PAIRS: u64 = 50_000;
/// The course is read again once the match has grown by this factor, so all readings together take linear time.
const TRACE_GROWTH: f64 = 1.05;

const FORMATS: [(&str, Format); 6] = [
    ("values", Format::Values),
    ("json", Format::Json),
    ("csv", Format::Csv),
    ("openbench", Format::OpenBench),
    ("fishtest", Format::Fishtest),
    ("uci", Format::Uci),
];

/// The detail that a page has already.
#[derive(Default, Deserialize)]
pub(super) struct Known {
    version: Option<String>,
    /// Given while the page is content with any detail from this state.
    state: Option<State>,
}

#[derive(Serialize)]
pub(super) struct RunView {
    pub progress: Summary,
    /// The stages of its test, or the matches of its gauntlet.
    family: Vec<Summary>,
    /// The verdict of its test, in words.
    test_conclusion: Option<String>,
    /// What authors paste into a commit message.
    block: Option<String>,
    /// The costly part, left out if the page knows it.
    pub detail: Option<Detail>,
}

#[derive(Serialize)]
pub(super) struct Detail {
    version: String,
    players: Vec<String>,
    limits: Vec<String>,
    /// In a match: all that the players differ in.
    differences: Option<String>,
    seed: u64,
    tainted_by: Vec<String>,
    /// A match's result as it grew.
    course: Vec<Standing>,
    pub tune: Option<Tune>,
}

#[derive(Serialize)]
struct Standing {
    games: u64,
    elo: f64,
    elo_error: f64,
    strength: Strength,
    llr: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct Tune {
    verify_games: u64,
    has_progress_matches: bool,
    /// Whether the board can play with its values.
    is_playable: bool,
    forecast: Option<f64>,
    rungs: Vec<RungStatus>,
    drifts: Vec<Drift>,
    gains: Vec<Gain>,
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
    /// What the values of a choice stand for.
    words: Option<Vec<String>>,
    values: Vec<Value>,
    /// The uncertainty where the optimiser has one, and otherwise the spread.
    band: Vec<Value>,
}

impl RunView {
    pub async fn read(store: &Store, run: RunId, known: &Known) -> Result<Self, StoreError> {
        let progress = store.summary(run).await?;
        let state = progress.progress.state;
        let family = store.family(run).await?;
        let test = StagedTest::of(&family);
        let block = if test.is_some() { Some(export::test_block(&family)) } else { export::block(&progress) };
        let test_conclusion = test.map(|test| test.sentence());
        if known.state == Some(state) {
            return Ok(Self { progress, family, test_conclusion, block, detail: None });
        }
        let pairs = progress.progress.rating.as_ref().map_or(0, |rating| rating.pairs());
        let growth = (pairs as f64).ln_1p() / TRACE_GROWTH.ln();
        // The version is read first, so that the detail is never older than it.
        let replays = progress.background.replayed_for.len();
        let version = format!("{state}-{}-{replays}-{growth:.0}", store.history_mark(run).await?);
        let is_known = known.version.as_ref() == Some(&version);
        let detail = if is_known { None } else { Some(Detail::read(store, run, pairs, version).await?) };
        Ok(Self { progress, family, test_conclusion, block, detail })
    }
}

impl Detail {
    async fn read(store: &Store, run: RunId, match_pairs: u64, version: String) -> Result<Self, StoreError> {
        let (definition, report) = (store.definition(run).await?, store.report(run).await?);
        let tune = Tune::read(store, &definition, &report).await?;
        let course = course(store, run, &definition, match_pairs).await?;
        let RunStatus { players, limits, seed, tainted_by, .. } = report.status;
        Ok(Self { version, players, limits, differences: definition.differences(), seed, tainted_by, course, tune })
    }
}

async fn course(store: &Store, run: RunId, definition: &Definition, pairs: u64) -> Result<Vec<Standing>, StoreError> {
    if !(1..=MOST_TRACED_PAIRS).contains(&pairs) {
        return Ok(Vec::new());
    }
    let sprt = definition.tests().first().and_then(|test| test.sprt);
    let mut results = Pentanomial::default();
    let standing = |stretch: Pentanomial| {
        results = Pentanomial(std::array::from_fn(|score| results.0[score] + stretch.0[score]));
        let estimate = results.estimate();
        let (strength, llr) = (Strength::of(&results, sprt.as_ref()), sprt.map(|sprt| sprt.llr(&results)));
        Standing { games: 2 * results.pairs(), elo: estimate.elo, elo_error: estimate.elo_error, strength, llr }
    };
    let stretches = store.results_by_stretch(run, pairs, pairs.div_ceil(MOST_POINTS as u64)).await?;
    Ok(stretches.into_iter().map(standing).collect())
}

impl Tune {
    async fn read(store: &Store, definition: &Definition, report: &Report) -> Result<Option<Self>, StoreError> {
        let Some(tune) = definition.tune() else { return Ok(None) };
        let (status, run) = (&report.status, RunId(report.status.progress.run));
        let points = (TRAJECTORY_POINTS / definition.parameters().len().max(1)).clamp(FEWEST_POINTS, MOST_POINTS);
        let answers = store.past_answers(run, points).await?;
        let words = definition.words();
        let trajectories =
            status.parameters.iter().enumerate().map(|(index, now)| trajectory(now, words[index], index, &answers));
        Ok(Some(Self {
            verify_games: 2 * tune.verifications[0].most_pairs,
            has_progress_matches: tune.progress_pairs > 0,
            is_playable: crate::board::is_playable(definition),
            forecast: status.forecast,
            rungs: report.rungs.clone(),
            drifts: report.drifts.clone(),
            games: answers.iter().map(|answer| answer.games).collect(),
            parameters: trajectories.collect(),
            spread: answers.iter().map(|answer| spread_quartiles(definition.parameters(), answer)).collect(),
            exports: FORMATS.iter().map(|&(name, format)| (name, export::render(status, format))).collect(),
            gains: store.gains(run).await?,
            censuses: store.generation_scores(run).await?,
            archive: store.archive_entries(run).await?,
        }))
    }
}

fn trajectory(now: &ParameterStatus, words: Option<&[String]>, index: usize, answers: &[PastAnswer]) -> Trajectory {
    // A small value in an interval that spans decades needs its own digits.
    let span = if now.min > 0.0 { (now.max - now.min).min(now.value) } else { now.max - now.min };
    let decimals = (-(span * RESOLUTION).log10()).ceil().clamp(0.0, 100.0);
    let scale = 10_f64.powf(decimals);
    let rounded = |value: f64| number((value * scale).round() / scale);
    Trajectory {
        now: now.clone(),
        words: words.map(<[_]>::to_vec),
        values: answers.iter().map(|answer| rounded(answer.value[index])).collect(),
        band: answers.iter().map(|answer| rounded(answer.uncertainty[index].unwrap_or(answer.spread[index]))).collect(),
    }
}

fn spread_quartiles(parameters: &[Parameter], answer: &PastAnswer) -> [f64; 3] {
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
