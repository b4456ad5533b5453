//! What a scheduler reads: the workers, the runs, and what commands have asked of them.

use std::sync::Arc;

use opposition_proto::Artefact;
use opposition_spec::definition::Definition;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{FromRow, PgConnection};

use super::types::{Count, column};
use super::{Lead, Result, StoreError, artefacts, decode, logs, parse_state};
use crate::plan::{BookTexts, PairScore, Plan};
use crate::scheduler::{
    AuditRecord, Extension, LeaseId, LeaseRecord, PackedPair, Play, RunId, Share, Steering, StoredPlan, StoredRun,
    StoredTally, WorkerId, WorkerRecord, WorkerState, plain_offer,
};

#[derive(FromRow)]
struct WorkerRow {
    introduction: Vec<u8>,
    offer: Option<Vec<u8>>,
    state: String,
    confirmed: Count,
    reason: Option<String>,
}

#[derive(FromRow)]
struct RunRow {
    spec: String,
    owner: Option<String>,
    audit: Json<AuditRecord>,
    seconds: f64,
}

#[derive(FromRow)]
struct SteeringRow {
    id: RunId,
    state: String,
    games_total: Count,
    steered: i64,
    redo: bool,
    needs_replay: bool,
    priority: i32,
    is_cut_short: bool,
}

#[derive(FromRow)]
struct HeldRow {
    worker: WorkerId,
    result: Vec<u8>,
    details: Option<Vec<u8>>,
}

impl Lead {
    pub async fn workers(&mut self) -> Result<Vec<WorkerRecord>> {
        let rows: Vec<WorkerRow> = sqlx::query_as(
            "select introduction, offer, state, confirmed, reason from private.workers
             where state = 'quarantined' or state <> 'left' and last_seen > now() - interval '1 hour'
             order by id",
        )
        .fetch_all(self.session().await?.connection())
        .await?;
        let record = |row: WorkerRow| {
            let offer = match &row.offer {
                Some(offer) => decode("worker", offer)?,
                None => plain_offer(decode("worker", &row.introduction)?),
            };
            let states = [WorkerState::Active, WorkerState::Quarantined];
            let state = states.into_iter().find(|known| known.name() == row.state).unwrap_or(WorkerState::Lost);
            Ok(WorkerRecord { offer, state, confirmed: row.confirmed.0, reason: row.reason })
        };
        rows.into_iter().map(record).collect()
    }

    /// The runs that are active or `loaded`, and with `or_leased` those that still have leases.
    pub async fn steering(&mut self, loaded: &[RunId], or_leased: bool) -> Result<Vec<Steering>> {
        let rows: Vec<SteeringRow> = sqlx::query_as(
            "select id, state, games_total, steered, redo, needs_replay, priority, is_cut_short from private.runs
             where id in (select id from private.runs where state in ('queued', 'running', 'verifying')
                          union select unnest($1::bigint[])
                          union select run from private.leases where $2)
             order by id",
        )
        .bind(loaded)
        .bind(or_leased)
        .fetch_all(self.session().await?.connection())
        .await?;
        let steering = |SteeringRow { id, state, games_total, steered, redo, needs_replay, priority, is_cut_short }| {
            let state = parse_state(&state)?;
            Ok(Steering {
                run: id,
                state,
                games_total: games_total.0,
                steered,
                redo,
                needs_replay,
                priority,
                is_cut_short,
            })
        };
        rows.into_iter().map(steering).collect()
    }

    pub async fn run(&mut self, id: RunId) -> Result<StoredRun> {
        let mut session = self.session().await?;
        let db = session.connection();
        let query = sqlx::query_as("select spec, owner, audit, seconds from private.runs where id = $1");
        let row: RunRow = query.bind(id).fetch_one(&mut *db).await?;
        let definition = Definition::from_json(&row.spec).map_err(|error| StoreError::unreadable("spec", error))?;
        let queue: Vec<(Vec<u8>,)> =
            rows(db, "select work from private.queue where run = $1 order by pair", id).await?;
        Ok(StoredRun {
            id,
            owner: row.owner,
            plan: plan(db, id, &definition).await?,
            definition: Arc::new(definition),
            queue: queue.iter().map(|(work,)| decode("queue", work).map(PackedPair::new)).collect::<Result<_>>()?,
            held: held(db, id).await?,
            leases: leases(db, id).await?,
            audit: row.audit.0,
            tally: StoredTally {
                shares: shares(db, id).await?,
                faults: logs::faults_by_pair(db, id).await?,
                seconds: row.seconds,
            },
        })
    }
}

async fn plan(db: &mut PgConnection, run: RunId, definition: &Definition) -> Result<StoredPlan> {
    let checkpoint = checkpoint(db, run, definition).await?;
    let extensions: Vec<(Count, Count)> =
        rows(db, "select told, pairs from private.extensions where run = $1 order by pairs", run).await?;
    let scores: Vec<(Count, i16, Option<bool>)> =
        sqlx::query_as("select pair, score, is_drawn from private.pairs where run = $1 and pair >= $2")
            .bind(run)
            .bind(Count(checkpoint.as_ref().map_or(0, Plan::told)))
            .fetch_all(&mut *db)
            .await?;
    Ok(StoredPlan {
        books: books(db, definition).await?,
        checkpoint,
        extensions: column(&extensions, |&(Count(told), Count(pairs))| Extension { told, pairs }),
        scores: scores
            .into_iter()
            .map(|(Count(pair), score, is_drawn)| (pair, PairScore { half_points: score as u8, is_drawn }))
            .collect(),
    })
}

/// The latest, or else the plan with which a run that continues another begins.
pub(super) async fn checkpoint(db: &mut PgConnection, run: RunId, definition: &Definition) -> Result<Option<Plan>> {
    let statement = "select coalesce(plan, first_plan) from private.runs left join private.checkpoints on run = id
                     where id = $1 and coalesce(plan, first_plan) is not null";
    let plans: Vec<(String,)> = rows(db, statement, run).await?;
    let plan = plans.first().map(|(plan,)| Plan::from_json(plan, definition)).transpose();
    plan.map_err(|error| StoreError::unreadable("checkpoint", error))
}

pub(super) async fn book_texts(db: &mut PgConnection, definition: &Definition) -> Result<BookTexts> {
    Ok(BookTexts {
        book: text(db, definition.book().map(|book| &book.file)).await?,
        tuned_on_before: text(db, definition.tuned_on_before()).await?,
    })
}

async fn books(db: &mut PgConnection, definition: &Definition) -> Result<BookTexts> {
    let texts = book_texts(db, definition).await?;
    if !texts.fit(definition) {
        return Err(StoreError::unreadable("book", "it is not the one that the spec describes"));
    }
    Ok(texts)
}

async fn text(db: &mut PgConnection, file: Option<&Artefact>) -> Result<String> {
    let Some(file) = file else { return Ok(String::new()) };
    String::from_utf8(artefacts::read(db, file).await?).map_err(|error| StoreError::unreadable("book", error))
}

async fn held(db: &mut PgConnection, run: RunId) -> Result<Vec<Play>> {
    let statement = "select worker, result, details from private.held where run = $1 order by pair, worker";
    let play = |row: HeldRow| {
        let details = row.details.map(|details| decode("result", &details).map(Box::new)).transpose()?;
        Ok(Play { worker: row.worker, result: decode("result", &row.result)?, details })
    };
    rows(db, statement, run).await?.into_iter().map(play).collect()
}

async fn leases(db: &mut PgConnection, run: RunId) -> Result<Vec<LeaseRecord>> {
    let leases: Vec<(LeaseId, WorkerId, Vec<Count>)> =
        rows(db, "select id, worker, pairs from private.leases where run = $1", run).await?;
    Ok(column(&leases, |(id, worker, pairs)| LeaseRecord {
        id: *id,
        run,
        worker: *worker,
        pairs: column(pairs, |pair| pair.0),
    }))
}

async fn shares(db: &mut PgConnection, run: RunId) -> Result<std::collections::BTreeMap<WorkerId, Share>> {
    let statement = "select worker, lost, level, won from private.shares where run = $1 and lost + level + won > 0";
    let shares: Vec<(WorkerId, Count, Count, Count)> = rows(db, statement, run).await?;
    let share = |(worker, Count(lost), Count(level), Count(won))| (worker, Share { lost, level, won });
    Ok(shares.into_iter().map(share).collect())
}

async fn rows<T>(db: &mut PgConnection, statement: &'static str, run: RunId) -> Result<Vec<T>>
where
    T: for<'r> FromRow<'r, PgRow> + Send + Unpin,
{
    Ok(sqlx::query_as(statement).bind(run).fetch_all(db).await?)
}
