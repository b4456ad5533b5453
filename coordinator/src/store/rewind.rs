//! What the leader does to a run that its scheduler does not hold: `redo`, clearing its queue, and halting it.

use opposition_model::Run;
use opposition_model::status::State;
use sqlx::{Connection, PgConnection};

use super::types::Count;
use super::{Lead, Result, StoreError, events, load, pairs, replays};
use crate::scheduler::RunId;

impl Lead {
    /// Takes a run back to before the first pair that a quarantined worker played.
    pub(crate) async fn rewind(&mut self, run: RunId) -> Result<()> {
        let mut session = self.session().await?;
        let mut transaction = session.connection().begin().await?;
        let db = &mut *transaction;
        let first_tainted: Option<Count> = sqlx::query_scalar(
            "select min(pair) from private.pairs
             where run = $1 and worker in (select id from private.workers where state = 'quarantined')",
        )
        .bind(run)
        .fetch_one(&mut *db)
        .await?;
        if let Some(first_tainted) = first_tainted {
            undo_from(db, run, first_tainted).await?;
        }
        sqlx::query("update private.runs set redo = false where id = $1").bind(run).execute(db).await?;
        Ok(transaction.commit().await?)
    }

    pub(crate) async fn clear_queue(&mut self, run: RunId) -> Result<()> {
        pairs::clear_queue(self.session().await?.connection(), run).await
    }

    /// Returns whether this build cannot play the run.
    pub(crate) async fn pause_if_unplayable(&mut self, run: RunId) -> Result<bool> {
        let mut session = self.session().await?;
        let mut transaction = session.connection().begin().await?;
        let is_unplayable = match load::definition(&mut transaction, run).await {
            // It fails when it is loaded.
            Err(StoreError::Unreadable(_)) => false,
            definition => pause_if_unplayable(&mut transaction, run, &definition?).await?,
        };
        transaction.commit().await?;
        Ok(is_unplayable)
    }

    pub(crate) async fn fail(&mut self, run: RunId, why: &str) -> Result<()> {
        let mut session = self.session().await?;
        let mut transaction = session.connection().begin().await?;
        sqlx::query("update private.runs set state = 'failed', message = $2, steered = steered + 1 where id = $1")
            .bind(run)
            .bind(why)
            .execute(&mut *transaction)
            .await?;
        events::record_halt(&mut transaction, run, events::COORDINATOR, State::Failed).await?;
        Ok(transaction.commit().await?)
    }
}

/// Returns whether this build cannot play the run. Such a run loses its leases, and nothing else.
pub(super) async fn pause_if_unplayable(db: &mut PgConnection, run: RunId, definition: &Run) -> Result<bool> {
    let Some(why) = definition.unplayable_message(run.0, opposition_core::bench::signature()) else { return Ok(false) };
    sqlx::query("delete from private.leases where run = $1").bind(run).execute(&mut *db).await?;
    let pause = sqlx::query(
        "update private.runs set state = 'paused', message = $2, steered = steered + 1, updated_at = now()
         where id = $1 and state in ('queued', 'running', 'verifying')",
    );
    if pause.bind(run).bind(why).execute(&mut *db).await?.rows_affected() > 0 {
        events::record_halt(db, run, events::COORDINATOR, State::Paused).await?;
    }
    Ok(true)
}

async fn undo_from(db: &mut PgConnection, run: RunId, first_tainted: Count) -> Result<()> {
    // A shard goes whole, and the moves of its earlier pairs are nowhere else.
    let from: Count = sqlx::query_scalar(
        "with gone as (delete from private.shards where run = $1 and end_pair > $2 returning first_pair)
         select least($2, min(first_pair)) from gone",
    )
    .bind(run)
    .bind(first_tainted)
    .fetch_one(&mut *db)
    .await?;
    replays::note_workers(db, run, from.0, None).await?;
    pairs::delete_from(db, run, from.0).await?;
    pairs::clear_queue(db, run).await?;
    for statement in [
        "delete from private.faults where run = $1 and pair >= $2",
        "with gone as (delete from private.answers where run = $1 and told > $2 returning generation)
         delete from private.members where run = $1 and generation in (select generation from gone)",
        "with gone as (delete from private.checkpoints where run = $1)
         delete from private.progress_matches where run = $1 and told > $2",
    ] {
        sqlx::query(statement).bind(run).bind(from).execute(&mut *db).await?;
    }
    Ok(())
}
