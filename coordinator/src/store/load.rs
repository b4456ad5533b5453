//! What a scheduler reads: the workers, the runs, and what commands have asked of them.

use opposition_proto::{JoinRequest, Pair, PairResult};
use prost::Message;
use sqlx::{Connection, PgConnection};

use super::commit::delete_pairs_from;
use super::{Lead, Result, StoreError, artefacts, column, counts};
use crate::plan::Plan;
use crate::scheduler::{
    Extension, LeaseId, LeaseRecord, Play, RunId, Steering, StoredRun, WorkerId, WorkerRecord, WorkerState,
};
use crate::spec::Spec;

impl Lead {
    pub async fn workers(&mut self) -> Result<Vec<WorkerRecord>> {
        let rows: Vec<(Vec<u8>, String, i64, Option<String>)> = sqlx::query_as(
            "select introduction, state, confirmed, reason from private.workers
             where state = 'quarantined' or state <> 'left' and last_seen > now() - interval '1 hour'",
        )
        .fetch_all(self.session().await?.connection())
        .await?;
        let record = |(introduction, state, confirmed, reason): (Vec<u8>, String, i64, _)| {
            let states = [WorkerState::Active, WorkerState::Quarantined];
            Ok(WorkerRecord {
                introduction: decode::<JoinRequest>("worker", &introduction)?,
                state: states.into_iter().find(|known| known.name() == state).unwrap_or(WorkerState::Lost),
                confirmed: confirmed as u64,
                reason,
            })
        };
        rows.into_iter().map(record).collect()
    }

    /// The runs that are active or `loaded`, and with `or_leased` those that still have leases.
    pub async fn steering(&mut self, loaded: &[RunId], or_leased: bool) -> Result<Vec<Steering>> {
        let rows: Vec<(i64, String, i64, i64, bool)> = sqlx::query_as(
            "select id, state, games_total, steered, redo from private.runs
             where id in (select id from private.runs where state in ('queued', 'running', 'verifying')
                          union select unnest($1::bigint[])
                          union select run from private.leases where $2)
             order by id",
        )
        .bind(column(loaded, |run| run.0 as i64))
        .bind(or_leased)
        .fetch_all(self.session().await?.connection())
        .await?;
        let steering = |(run, state, games_total, steered, redo): (i64, String, i64, _, _)| {
            let state = state.parse().map_err(|error| StoreError::unreadable("state", error))?;
            Ok(Steering { run: RunId(run as u64), state, games_total: games_total as u64, steered, redo })
        };
        rows.into_iter().map(steering).collect()
    }

    pub async fn run(&mut self, id: RunId) -> Result<StoredRun> {
        let mut session = self.session().await?;
        let (db, run) = (session.connection(), id.0 as i64);
        let (spec, games, faults, seconds): (String, i64, Vec<i64>, f64) =
            sqlx::query_as("select spec, games, faults, seconds from private.runs where id = $1")
                .bind(run)
                .fetch_one(&mut *db)
                .await?;
        let spec = Spec::from_json(&spec).map_err(|error| StoreError::unreadable("spec", error))?;
        let checkpoint = checkpoint(db, id).await?;
        let extensions: Vec<(i64, i64)> =
            rows(db, "select told, pairs from private.extensions where run = $1 order by pairs", id).await?;
        let scores: Vec<(i64, i16)> =
            sqlx::query_as("select pair, score from private.pairs where run = $1 and pair >= $2")
                .bind(run)
                .bind(checkpoint.as_ref().map_or(0, Plan::told) as i64)
                .fetch_all(&mut *db)
                .await?;
        let queue: Vec<(Vec<u8>,)> = rows(db, "select work from private.queue where run = $1", id).await?;
        let held: Vec<(i64, Vec<u8>)> = rows(db, "select worker, result from private.held where run = $1", id).await?;
        let leases: Vec<(i64, i64, Vec<i64>)> =
            rows(db, "select id, worker, pairs from private.leases where run = $1", id).await?;
        let shares: Vec<(i64, Vec<i64>)> =
            rows(db, "select worker, array[lost, level, won] from private.shares where run = $1", id).await?;

        let play = |(worker, result): &(i64, Vec<u8>)| {
            Ok(Play { worker: WorkerId(*worker as u64), result: decode::<PairResult>("result", result)? })
        };
        let lease = |(lease, worker, pairs): &(i64, i64, Vec<i64>)| LeaseRecord {
            id: LeaseId(*lease as u64),
            run: id,
            worker: WorkerId(*worker as u64),
            pairs: column(pairs, |&pair| pair as u64),
        };
        Ok(StoredRun {
            id,
            book: book(db, &spec).await?,
            spec,
            checkpoint,
            extensions: column(&extensions, |&(told, pairs)| Extension { told: told as u64, pairs: pairs as u64 }),
            scores: scores.into_iter().map(|(pair, score)| (pair as u64, score as u8)).collect(),
            queue: queue.iter().map(|(work,)| decode::<Pair>("queue", work)).collect::<Result<_>>()?,
            held: held.iter().map(play).collect::<Result<_>>()?,
            leases: column(&leases, lease),
            shares: shares.iter().map(|(worker, share)| (WorkerId(*worker as u64), counts(share))).collect(),
            games: games as u64,
            faults: counts(&faults),
            seconds,
        })
    }

    /// Takes a run back to before the first pair that a quarantined worker played. It must not be loaded.
    pub async fn rewind(&mut self, id: RunId) -> Result<()> {
        let mut session = self.session().await?;
        let mut transaction = session.connection().begin().await?;
        let (db, run) = (&mut *transaction, id.0 as i64);
        let from: Option<i64> = sqlx::query_scalar(
            "select min(pair) from private.pairs
             where run = $1 and worker in (select id from private.workers where state = 'quarantined')",
        )
        .bind(run)
        .fetch_one(&mut *db)
        .await?;
        if let Some(from) = from {
            // A shard goes whole, and the moves of its earlier pairs are nowhere else.
            let from: i64 = sqlx::query_scalar(
                "with gone as (delete from private.shards where run = $1 and end_pair > $2 returning first_pair)
                 select least($2, min(first_pair)) from gone",
            )
            .bind(run)
            .bind(from)
            .fetch_one(&mut *db)
            .await?;
            delete_pairs_from(db, id, from as u64).await?;
            clear_queue(db, id).await?;
            for statement in [
                "with gone as (delete from private.answers where run = $1 and told > $2 returning generation)
                 delete from private.members where run = $1 and generation in (select generation from gone)",
                "with gone as (delete from private.checkpoints where run = $1)
                 delete from private.progress_matches where run = $1 and told > $2",
                "update private.runs
                 set (games, faults) = (select 2 * count(*) filter (where phase = 'tune'),
                                               array[coalesce(sum(first_faults), 0), coalesce(sum(second_faults), 0)]
                                        from private.pairs where run = $1 and pair < $2)
                 where id = $1",
            ] {
                sqlx::query(statement).bind(run).bind(from).execute(&mut *db).await?;
            }
        }
        sqlx::query("update private.runs set redo = false where id = $1").bind(run).execute(db).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn clear_queue(&mut self, id: RunId) -> Result<()> {
        clear_queue(self.session().await?.connection(), id).await
    }

    pub async fn fail(&mut self, id: RunId, why: &str) -> Result<()> {
        sqlx::query("update private.runs set state = 'failed', message = $2, steered = steered + 1 where id = $1")
            .bind(id.0 as i64)
            .bind(why)
            .execute(self.session().await?.connection())
            .await?;
        Ok(())
    }
}

pub(super) async fn clear_queue(db: &mut PgConnection, id: RunId) -> Result<()> {
    sqlx::query(
        "with leases as (delete from private.leases where run = $1), held as (delete from private.held where run = $1)
         delete from private.queue where run = $1",
    )
    .bind(id.0 as i64)
    .execute(db)
    .await?;
    Ok(())
}

async fn rows<T>(db: &mut PgConnection, statement: &'static str, run: RunId) -> Result<Vec<T>>
where
    T: for<'r> sqlx::FromRow<'r, sqlx::postgres::PgRow> + Send + Unpin,
{
    Ok(sqlx::query_as(statement).bind(run.0 as i64).fetch_all(db).await?)
}

pub(super) async fn checkpoint(db: &mut PgConnection, run: RunId) -> Result<Option<Plan>> {
    let statement = "select coalesce(plan, first_plan) from private.runs left join private.checkpoints on run = id
                     where id = $1 and coalesce(plan, first_plan) is not null";
    let plans: Vec<(String,)> = rows(db, statement, run).await?;
    let parse = |(plan,): &(String,)| serde_json::from_str(plan).map_err(|e| StoreError::unreadable("checkpoint", e));
    plans.first().map(parse).transpose()
}

async fn book(db: &mut PgConnection, spec: &Spec) -> Result<Option<String>> {
    let Some(book) = &spec.book else { return Ok(None) };
    let text = String::from_utf8(artefacts::read(db, &book.file).await?).ok();
    let text = text.filter(|text| text.lines().count() as u64 == book.positions);
    text.map(Some).ok_or_else(|| StoreError::unreadable("book", "it is not the one that the spec describes"))
}

pub(super) fn decode<M: Message + Default>(what: &str, bytes: &[u8]) -> Result<M> {
    M::decode(bytes).map_err(|error| StoreError::unreadable(what, error))
}
