//! All that a page shows of one run. `pages/types.d.ts` describes the same data to the scripts.

use opposition_model::KindName;
use opposition_model::stats::{Pentanomial, Sprt, Strength};
use opposition_model::status::{Claim, RunName, State, Status, Test};
use opposition_spec::export;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::diff::diff_address;
use super::situation::Situation;
use super::tune_view::TuneView;
use crate::scheduler::RunId;
use crate::store::{Store, StoreError};

const MOST_TRACE_POINTS: u64 = 200;
/// A match's trace is read from its pairs, which for a longer one would hold up the scheduler.
const MOST_TRACED_PAIRS: u64 = 50_000;
/// The trace is read again once the match has grown by this factor, so all readings together take linear time.
const TRACE_GROWTH: f64 = 1.05;

/// The detail that a page has already.
#[derive(Default, Deserialize)]
pub(super) struct Known {
    version: Option<String>,
    /// Given while the page is content with any detail from this state.
    state: Option<State>,
}

#[derive(Serialize)]
pub(super) struct RunView {
    #[serde(rename = "progress", serialize_with = "as_scripts_read_it")]
    pub status: Status,
    /// The stages of its test, or the matches of its gauntlet.
    family: Vec<Value>,
    /// That of its test, or else its own.
    situation: Situation,
    /// The verdict of its test, in words.
    test_conclusion: Option<String>,
    /// What authors paste into a commit message.
    block: Option<String>,
    sharing: SharingView,
    /// The costly part, left out if the page knows it.
    pub detail: Option<DetailView>,
}

#[derive(Serialize)]
struct SharingView {
    /// What its shared games measured.
    summary: Option<String>,
    /// The runs that it has shared games with.
    companions: Vec<RunName>,
    hindrances: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct DetailView {
    version: String,
    players: [String; 2],
    limits: [String; 2],
    /// In a match: all that the players differ in.
    differences: Option<String>,
    /// The page that compares its two commits.
    diff: Option<String>,
    seed: u64,
    tainted_by: Vec<String>,
    /// A match's result as it grew.
    #[serde(rename = "course")]
    trace: Vec<TracePoint>,
    pub tune: Option<TuneView>,
}

/// A match's result after so many games.
#[derive(Serialize)]
struct TracePoint {
    games: u64,
    elo: f64,
    elo_error: f64,
    strength: Strength,
    llr: Option<f64>,
}

fn as_scripts_read_it<S: Serializer>(status: &Status, serializer: S) -> Result<S::Ok, S::Error> {
    status.to_json().serialize(serializer)
}

impl RunView {
    pub(super) async fn read(store: &Store, run: RunId, known: &Known) -> Result<Self, StoreError> {
        let status = store.summary(run).await?;
        let family = store.family(run).await?;
        let test = Test::of(&family);
        Ok(Self {
            detail: DetailView::read_unless_known(store, &status, known).await?,
            block: export::whole_block(&status, &family),
            sharing: SharingView::read(store, &status).await?,
            situation: test.as_ref().map_or_else(|| Situation::of_run(&status), Situation::of_test),
            test_conclusion: test.map(|test| test.sentence()),
            family: family.iter().map(Status::to_json).collect(),
            status,
        })
    }
}

impl SharingView {
    async fn read(store: &Store, status: &Status) -> Result<Self, StoreError> {
        let mut names = store.run_names(&status.sharing.other_runs()).await?;
        let hindrances = status.hindrances_to_sharing(&names);
        names.retain(|named| status.sharing.pooled_with.contains(&named.run));
        Ok(Self { summary: status.shared_games_in_words(), companions: names, hindrances })
    }
}

impl DetailView {
    async fn read_unless_known(store: &Store, summary: &Status, known: &Known) -> Result<Option<Self>, StoreError> {
        if known.state == Some(summary.state) {
            return Ok(None);
        }
        let id = RunId(summary.run);
        // The version is read first, so that the detail is never older than it.
        let pairs = traced_pairs(summary);
        let growth = (pairs as f64).ln_1p() / TRACE_GROWTH.ln();
        let replays = summary.replayed_for.len();
        let version = format!("{}-{}-{replays}-{growth:.0}", summary.state, store.history_mark(id).await?);
        if known.version.as_ref() == Some(&version) {
            return Ok(None);
        }

        let run = store.definition(id).await?;
        let status = store.status(id).await?;
        let tune = TuneView::read(store, &run, &status).await?;
        let detail = status.detail.unwrap_or_default();
        Ok(Some(Self {
            version,
            players: detail.players,
            limits: detail.limits,
            differences: run.differences(),
            diff: diff_address(&run),
            seed: detail.seed,
            tainted_by: detail.tainted_by,
            trace: trace(store, id, pairs, run.sprt()).await?,
            tune,
        }))
    }
}

/// A tune has no trace, since its players keep changing. Nor has a run of parts, which has a result for each.
fn traced_pairs(status: &Status) -> u64 {
    match status.kind {
        KindName::Match | KindName::SelfPlay => status.claims.first().map_or(0, Claim::pairs),
        KindName::Tune | KindName::Parts => 0,
    }
}

async fn trace(store: &Store, run: RunId, pairs: u64, sprt: Option<Sprt>) -> Result<Vec<TracePoint>, StoreError> {
    if !(1..=MOST_TRACED_PAIRS).contains(&pairs) {
        return Ok(Vec::new());
    }
    let mut points = Vec::new();
    let mut results = Pentanomial::default();
    for stretch in store.results_by_stretch(run, pairs, pairs.div_ceil(MOST_TRACE_POINTS)).await? {
        results = Pentanomial(std::array::from_fn(|score| results.0[score] + stretch.0[score]));
        let estimate = results.estimate();
        points.push(TracePoint {
            games: 2 * results.pairs(),
            elo: estimate.elo,
            elo_error: estimate.elo_error,
            strength: Strength::of(&results, sprt.as_ref()),
            llr: sprt.map(|sprt| sprt.llr(&results)),
        });
    }
    Ok(points)
}
