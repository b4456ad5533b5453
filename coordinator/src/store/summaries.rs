//! Lists and finds runs.

use opposition_proto::FindRunsRequest;
use opposition_spec::status::{Background, Claim, Progress, Summary, SummaryList, Tested, Verdict};
use sqlx::types::Json;
use sqlx::{FromRow, PgConnection, PgTransaction};

use super::types::{Count, counts};
use super::{Result, Store, StoreError, parse_state};
use crate::scheduler::RunId;

const LISTED_RUNS: u32 = 1000;
/// PostgreSQL's class of errors for a value that it cannot read.
const BAD_VALUE: &str = "22";

#[derive(FromRow)]
struct SummaryRow {
    run: RunId,
    name: String,
    state: String,
    kind: String,
    optimiser: Option<String>,
    priority: i32,
    generation: Count,
    games: Count,
    games_total: Count,
    games_per_second: f64,
    eta: Option<f64>,
    seconds: f64,
    faults: Vec<Count>,
    message: Option<String>,
    waiting: Option<String>,
    claims: Option<Json<Vec<Claim>>>,
    owner: Option<String>,
    note: Option<String>,
    created_at: String,
    finished_at: Option<String>,
    tested: Option<Json<Tested>>,
    next_stage: Option<RunId>,
    stages_left: Count,
    test_verdict: Option<Json<Verdict>>,
    replayed_for: Vec<String>,
}

impl Store {
    /// The newest runs.
    pub async fn summaries(&self) -> Result<SummaryList> {
        self.find_runs(&FindRunsRequest::default()).await
    }

    /// The newest of those that meet every condition.
    pub async fn find_runs(&self, wanted: &FindRunsRequest) -> Result<SummaryList> {
        let query = sqlx::query_scalar(
            "select id from private.runs
             where ($1::text is null or owner = $1)
               and ($2::text is null or strpos(lower(concat_ws(' ', name, note, owner, keywords)), lower($2)) > 0)
               and ($3::text is null or claims->0->>'verdict' = $3)
               and ($4::text is null or submitted_at >= $4::text::timestamp at time zone 'UTC')
             order by id desc",
        );
        let found = query.bind(&wanted.user).bind(&wanted.search).bind(&wanted.verdict).bind(&wanted.since);
        let mut db = self.begin_reading().await?;
        let found: Vec<RunId> = found.fetch_all(&mut *db).await.map_err(explain_bad_value)?;
        let listed = found.len().min(wanted.limit.unwrap_or(LISTED_RUNS).min(LISTED_RUNS) as usize);
        let runs = summaries_of(&mut db, &found[..listed]).await?;
        db.commit().await?;
        Ok(SummaryList::new(runs, (found.len() - listed) as u64))
    }

    pub async fn summary(&self, run: RunId) -> Result<Summary> {
        summaries_of(&mut *self.pool.acquire().await?, &[run]).await?.pop().ok_or(StoreError::no_run(run))
    }

    /// The runs of the same test or gauntlet, the oldest first.
    pub async fn family(&self, run: RunId) -> Result<Vec<Summary>> {
        let mut db = self.begin_reading().await?;
        let members = family(&mut db, run).await?;
        db.commit().await?;
        Ok(members)
    }

    /// All its statements see the same runs, so a stage that has passed is never seen without the next.
    async fn begin_reading(&self) -> Result<PgTransaction<'static>> {
        Ok(self.pool.begin_with("begin isolation level repeatable read read only").await?)
    }
}

/// The oldest first.
pub(super) async fn family(db: &mut PgConnection, run: RunId) -> Result<Vec<Summary>> {
    let query = "select id from private.runs where family = (select family from private.runs where id = $1)";
    let members: Vec<RunId> = sqlx::query_scalar(query).bind(run).fetch_all(&mut *db).await?;
    Ok(summaries_of(db, &members).await?.into_iter().rev().collect())
}

/// The newest first.
async fn summaries_of(db: &mut PgConnection, runs: &[RunId]) -> Result<Vec<Summary>> {
    let query = sqlx::query_as(
        r#"select p.*, r.claims, r.owner, r.note, r.tested, r.next_stage, r.replayed_for,
                  to_jsonb(r.test_verdict) as test_verdict, cardinality(r.later_stages)::bigint as stages_left,
                  to_char(r.submitted_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') as created_at,
                  case when r.state in ('finished', 'stopped', 'failed')
                       then to_char(r.ended_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') end as finished_at
           from private.runs r join run_progress p on p.run = r.id
           where r.id = any($1) and p.run = any($1) order by r.id desc"#,
    );
    let rows: Vec<SummaryRow> = query.bind(runs).fetch_all(db).await?;
    rows.into_iter().map(SummaryRow::into_summary).collect()
}

fn explain_bad_value(error: sqlx::Error) -> StoreError {
    match error.as_database_error().filter(|error| error.code().is_some_and(|code| code.starts_with(BAD_VALUE))) {
        Some(error) => {
            StoreError::Invalid(format!("{}; search for plain text, and write a date as 2026-01-31", error.message()))
        }
        None => error.into(),
    }
}

impl SummaryRow {
    fn into_summary(self) -> Result<Summary> {
        let progress = Progress {
            run: self.run.0,
            name: self.name,
            state: parse_state(&self.state)?,
            kind: self.kind,
            optimiser: self.optimiser,
            priority: self.priority,
            generation: self.generation.0,
            games: self.games.0,
            games_total: self.games_total.0,
            games_per_second: self.games_per_second,
            eta: self.eta,
            seconds: self.seconds,
            faults: counts(&self.faults),
            message: self.message,
            verification: None,
            rating: None,
        };
        let mut background = Background::default();
        background.owner = self.owner;
        background.note = self.note;
        background.created_at = Some(self.created_at);
        background.finished_at = self.finished_at;
        background.tested = self.tested.map(|tested| tested.0).unwrap_or_default();
        background.next_stage = self.next_stage.map(|run| run.0);
        background.stages_left = self.stages_left.0;
        background.test_verdict = self.test_verdict.map(|verdict| verdict.0);
        background.replayed_for = self.replayed_for;
        Ok(Summary::new(progress, self.claims.map(|claims| claims.0).unwrap_or_default(), self.waiting, background))
    }
}
