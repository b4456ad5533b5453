//! Deletes runs with all that only they need.

use std::sync::PoisonError;

use sqlx::{AssertSqlSafe, PgConnection};

use super::{Backend, Result, Store, StoreError, events, pools};
use crate::scheduler::RunId;

/// Those with a column `run`, apart from the record of events and the notices that are still owed.
const TABLES_OF_A_RUN: [&str; 16] = [
    "answers",
    "archive",
    "checkpoints",
    "faults",
    "held",
    "journal",
    "leases",
    "logs",
    "members",
    "pairs",
    "parameters",
    "pool_members",
    "progress_matches",
    "queue",
    "shards",
    "shares",
];

impl Store {
    /// All of them or none.
    pub(crate) async fn delete_runs(&self, runs: &[RunId], who: &str) -> Result<()> {
        let mut transaction = self.begin_numbering().await?;
        let db = &mut *transaction;
        check_unneeded(db, runs).await?;
        check_whole_tests(db, runs).await?;
        for table in TABLES_OF_A_RUN {
            let statement = format!("delete from private.{table} where run = any($1)");
            sqlx::query(AssertSqlSafe(statement)).bind(runs).execute(&mut *db).await?;
        }
        pools::delete_empty(db).await?;
        let of_tests = "delete from private.tests where id in (select family from private.runs where id = any($1))";
        sqlx::query(of_tests).bind(runs).execute(&mut *db).await?;
        let query = sqlx::query_as("delete from private.runs where id = any($1) returning id, name, files");
        let deleted: Vec<(RunId, String, Option<Vec<String>>)> = query.bind(runs).fetch_all(&mut *db).await?;
        for (run, name, files) in deleted {
            delete_unused_files(db, &files.unwrap_or_default()).await?;
            events::record(db, Some(run), who, &format!("deleted {name}")).await?;
        }
        transaction.commit().await?;
        self.definitions.lock().unwrap_or_else(PoisonError::into_inner).retain(|run, _| !runs.contains(run));
        self.free_the_disk().await
    }

    /// Rewriting the tables gives their room back to the system, but holds up every run. So while one is active, the
    /// room is only made ready for new rows.
    async fn free_the_disk(&self) -> Result<()> {
        let any_active = "select exists (select from private.runs where state in ('queued', 'running', 'verifying'))";
        let is_busy: bool = sqlx::query_scalar(any_active).fetch_one(&self.pool).await?;
        // On a server, a leader elsewhere would lose its lock while it waited for the tables.
        let may_rewrite = !is_busy && !matches!(self.backend, Backend::Server(_));
        let tables = "private.pairs, private.artefacts, private.members, private.answers, private.logs, private.faults";
        let vacuum = format!("vacuum {} {tables}", if may_rewrite { "full" } else { "" });
        // Both on one connection, so that a snapshot cannot end between them.
        let mut connection = self.pool.acquire().await?;
        sqlx::raw_sql(AssertSqlSafe(vacuum)).execute(&mut *connection).await?;
        if may_rewrite {
            sqlx::raw_sql("checkpoint").execute(&mut *connection).await?;
        }
        Ok(())
    }
}

async fn check_unneeded(db: &mut PgConnection, runs: &[RunId]) -> Result<()> {
    let query = sqlx::query_as(
        "select id, state not in ('finished', 'stopped', 'failed') or exists (select from private.leases where run = r.id)
         from private.runs r where id = any($1) order by id for update",
    );
    let rows: Vec<(RunId, bool)> = query.bind(runs).fetch_all(&mut *db).await?;
    if let Some((run, _)) = rows.iter().find(|(_, is_in_play)| *is_in_play) {
        return Err(StoreError::Invalid(format!("run {run} has not ended; `opposition stop {run}` ends it")));
    }
    let query =
        sqlx::query_as("select parent, id from private.runs where parent = any($1) and id <> all($1) order by id");
    let needed: Option<(RunId, RunId)> = query.bind(runs).fetch_optional(db).await?;
    match needed {
        Some((parent, child)) => Err(StoreError::Invalid(format!(
            "run {child} continues run {parent}, and needs its openings to keep its own fresh; delete both, or neither"
        ))),
        None => Ok(()),
    }
}

/// A test's verdict is that of all its stages, so the rest would have another.
async fn check_whole_tests(db: &mut PgConnection, runs: &[RunId]) -> Result<()> {
    let query = sqlx::query_scalar(
        "select family from private.runs
         where family in (select t.id from private.tests t join private.runs r on r.family = t.id where r.id = any($1))
         group by family having bool_or(id <> all($1)) order by family",
    );
    match query.bind(runs).fetch_optional(db).await? {
        Some::<RunId>(test) => Err(StoreError::Invalid(format!(
            "a test keeps all of its stages, since they give its verdict together; `opposition delete {test}` deletes it"
        ))),
        None => Ok(()),
    }
}

/// Those of these hashes that no run and no project names.
pub(super) async fn delete_unused_files(db: &mut PgConnection, hashes: &[String]) -> Result<()> {
    sqlx::query(
        "delete from private.artefacts where sha256 in (
             select hash from unnest($1::text[]) as hash
             where not exists (select from private.runs where coalesce(hash = any(files), strpos(spec, hash) > 0))
               and not exists (select from private.projects where hash = any(files))
         )",
    )
    .bind(hashes)
    .execute(db)
    .await?;
    Ok(())
}
