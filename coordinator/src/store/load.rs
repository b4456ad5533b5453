//! What a scheduler reads: the workers, the runs, and what commands have asked of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use opposition_model::{Artefact, MatchupId, Run};
use opposition_proto::stored::{read_offer, read_pair, read_result};
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{FromRow, PgConnection};
use sqlx_macros::FromRow;

use super::types::{Count, column};
use super::{Lead, Result, StoreError, artefacts, logs, parse_state, pools};
use crate::plan::{BookTexts, Input, JournalEntry, PairScore, Plan};
use crate::scheduler::{
    LeaseId, LeaseRecord, PackedPair, Play, RunId, Share, Steering, StoredPlan, StoredRun, StoredTally, WorkerId,
    WorkerRecord, WorkerState,
};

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

impl Lead {
    pub(crate) async fn workers(&mut self) -> Result<Vec<WorkerRecord>> {
        let rows: Vec<(Vec<u8>, String, Count, Option<String>)> = sqlx::query_as(
            "select introduction, state, confirmed, reason from private.workers
             where state = 'quarantined' or state <> 'left' and last_seen > now() - interval '1 hour'
             order by id",
        )
        .fetch_all(self.session().await?.connection())
        .await?;
        let record = |(introduction, state, Count(confirmed), reason): (Vec<u8>, String, _, _)| {
            let offer = read_offer(&introduction).map_err(|error| StoreError::unreadable("worker", error))?;
            Ok(WorkerRecord { offer, state: state.parse().unwrap_or(WorkerState::Lost), confirmed, reason })
        };
        rows.into_iter().map(record).collect()
    }

    /// The runs that are active or `loaded`, and with `or_leased` those that still have leases.
    pub(crate) async fn steering(&mut self, loaded: &[RunId], or_leased: bool) -> Result<Vec<Steering>> {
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

    pub(crate) async fn run(&mut self, id: RunId) -> Result<StoredRun> {
        let mut session = self.session().await?;
        let db = session.connection();
        let query = sqlx::query_as("select owner, family, standing, audit, seconds from private.runs where id = $1");
        let (owner, family, standing, Json(audit), seconds) = query.bind(id).fetch_one(&mut *db).await?;
        let definition = definition(db, id).await?;
        Ok(StoredRun {
            id,
            owner,
            family,
            standing: Option::map(standing, |Json(standing)| standing),
            plan: plan(db, id, &definition).await?,
            definition: Arc::new(definition),
            queue: queue(db, id).await?,
            held: held(db, id).await?,
            leases: leases(db, id).await?,
            audit,
            tally: StoredTally { shares: shares(db, id).await?, faults: logs::faults_by_pair(db, id).await?, seconds },
        })
    }
}

pub(super) async fn definition(db: &mut PgConnection, run: RunId) -> Result<Run> {
    let query = if run.is_pool() {
        sqlx::query_scalar("select spec from private.pools where id = $1").bind(pools::number(run))
    } else {
        sqlx::query_scalar("select spec from private.runs where id = $1").bind(run)
    };
    let text: String = query.fetch_optional(db).await?.ok_or(StoreError::no_run(run))?;
    Run::from_json(&text).map_err(|error| StoreError::unreadable("spec", error))
}

async fn plan(db: &mut PgConnection, run: RunId, definition: &Run) -> Result<StoredPlan> {
    let checkpoint = checkpoint(db, run).await?;
    Ok(StoredPlan {
        books: books(db, definition).await?,
        journal: journal(db, run).await?,
        scores: scores_from(db, run, checkpoint.as_ref().map_or(0, Plan::told)).await?,
        checkpoint,
    })
}

pub(super) async fn journal(db: &mut PgConnection, run: RunId) -> Result<Vec<JournalEntry>> {
    let entries: Vec<(Count, Json<Input>)> =
        rows(db, "select told, input from private.journal where run = $1 order by position", run).await?;
    Ok(entries.into_iter().map(|(Count(told), Json(input))| JournalEntry { told, input }).collect())
}

pub(super) async fn scores_from(db: &mut PgConnection, run: RunId, from: u64) -> Result<BTreeMap<u64, PairScore>> {
    let query = sqlx::query_as("select pair, score, is_drawn from private.pairs where run = $1 and pair >= $2");
    let scores: Vec<(Count, i16, Option<bool>)> = query.bind(run).bind(Count(from)).fetch_all(db).await?;
    let by_number = |(Count(pair), score, is_drawn)| (pair, PairScore { half_points: score as u8, is_drawn });
    Ok(scores.into_iter().map(by_number).collect())
}

/// The latest, or else the plan with which a run that continues another begins.
pub(super) async fn checkpoint(db: &mut PgConnection, run: RunId) -> Result<Option<Plan>> {
    let statement = "select coalesce(plan, first_plan) from private.runs left join private.checkpoints on run = id
                     where id = $1 and coalesce(plan, first_plan) is not null";
    let plans: Vec<(String,)> = rows(db, statement, run).await?;
    let plan = plans.first().map(|(plan,)| Plan::from_json(plan)).transpose();
    plan.map_err(|error| StoreError::unreadable("checkpoint", error))
}

pub(super) async fn book_texts(db: &mut PgConnection, definition: &Run) -> Result<BookTexts> {
    Ok(BookTexts {
        book: text(db, definition.book().map(|book| &book.file)).await?,
        avoided: text(db, definition.book().and_then(|book| book.avoided.as_ref())).await?,
    })
}

async fn books(db: &mut PgConnection, definition: &Run) -> Result<BookTexts> {
    let texts = book_texts(db, definition).await?;
    if !texts.fit(definition) {
        return Err(StoreError::unreadable("book", "it is not the one that the spec describes"));
    }
    Ok(texts)
}

pub(super) async fn text(db: &mut PgConnection, file: Option<&Artefact>) -> Result<String> {
    let Some(file) = file else { return Ok(String::new()) };
    String::from_utf8(artefacts::read(db, file).await?).map_err(|error| StoreError::unreadable("book", error))
}

async fn queue(db: &mut PgConnection, run: RunId) -> Result<Vec<PackedPair>> {
    let queue: Vec<(Vec<u8>,)> = rows(db, "select work from private.queue where run = $1 order by pair", run).await?;
    // A packed pair has no matchup; the plan knows it.
    let pairs = queue.iter().map(|(work,)| read_pair(work, MatchupId::FIRST).map(PackedPair::new));
    pairs.collect::<std::result::Result<_, _>>().map_err(|error| StoreError::unreadable("queue", error))
}

async fn held(db: &mut PgConnection, run: RunId) -> Result<Vec<Play>> {
    let statement = "select worker, result, details from private.held where run = $1 order by pair, worker";
    let play = |(worker, result, details): (WorkerId, Vec<u8>, Option<Vec<u8>>)| {
        let result = read_result(&result, details.as_deref());
        Ok(Play { worker, result: result.map_err(|error| StoreError::unreadable("result", error))? })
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

/// Without the pairs that pools have given it. Only then must its pairs be counted anew.
async fn shares(db: &mut PgConnection, run: RunId) -> Result<BTreeMap<WorkerId, Share>> {
    let statement = "with pooled as (select from private.pool_members where run = $1 and pairs > 0)
                     select worker, lost, level, won from private.shares
                     where run = $1 and lost + level + won > 0 and not exists (select from pooled)
                     union all
                     select worker, count(*) filter (where score < 2), count(*) filter (where score = 2),
                            count(*) filter (where score > 2)
                     from private.pairs where run = $1 and pool is null and exists (select from pooled) group by worker";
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
