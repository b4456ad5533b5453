//! The record of who did what, and the notices that webhooks are owed.
//!
//! Both are written in the transaction of the change itself, so that no crash can lose one.

use opposition_model::status::State;
use sqlx::types::Json;
use sqlx::{FromRow, PgConnection};

use super::{Result, Store};
use crate::scheduler::RunId;

/// Who did what nobody asked for.
pub(crate) const COORDINATOR: &str = "coordinator";

#[derive(FromRow)]
pub(crate) struct Notice {
    /// The same in every attempt.
    pub id: String,
    pub run: RunId,
    /// What the run has come to.
    pub state: Json<State>,
    /// The post, where it has been written out since its run was to be deleted.
    pub body: Option<String>,
}

pub(super) async fn record(db: &mut PgConnection, run: Option<RunId>, who: &str, action: &str) -> Result<()> {
    let query = sqlx::query("insert into private.events (run, who, action) values ($1, $2, $3)");
    query.bind(run).bind(who).bind(action).execute(db).await?;
    Ok(())
}

/// The run has just come to a state in which it plays no games.
pub(super) async fn record_halt(db: &mut PgConnection, run: RunId, who: &str, state: State) -> Result<()> {
    record(db, Some(run), who, state.name()).await?;
    // Whoever pauses a run knows that they have.
    if state == State::Paused && who != COORDINATOR {
        return Ok(());
    }
    sqlx::query(
        "with noticed as (insert into private.notices (webhook, run, action) select sha256, $1, $2 from private.webhooks)
         update private.runs set ended_at = now() where id = $1",
    )
    .bind(run)
    .bind(state.name())
    .execute(db)
    .await?;
    Ok(())
}

impl Store {
    /// From now on these are owed notices too. None is ever taken off, since another coordinator may serve it.
    pub(crate) async fn add_webhooks(&self, hashes: &[[u8; 32]]) -> Result<()> {
        let query = sqlx::query("insert into private.webhooks select unnest($1::bytea[]) on conflict do nothing");
        query.bind(hashes).execute(&self.pool).await?;
        Ok(())
    }

    /// What any webhook is owed about these runs.
    pub(crate) async fn notices_about(&self, runs: &[RunId]) -> Result<Vec<Notice>> {
        let query =
            sqlx::query_as("select id, run, to_jsonb(action) as state, body from private.notices where run = any($1)");
        Ok(query.bind(runs).fetch_all(&self.pool).await?)
    }

    pub(crate) async fn set_notice_body(&self, notice: &Notice, body: &str) -> Result<()> {
        let query = sqlx::query("update private.notices set body = $2 where id = $1");
        query.bind(&notice.id).bind(body).execute(&self.pool).await?;
        Ok(())
    }

    /// The oldest, unless it has failed more often than another: one that is always refused must not hold up the rest.
    pub(crate) async fn next_notice(&self, webhook: &[u8; 32]) -> Result<Option<Notice>> {
        let query = "select id, run, to_jsonb(action) as state, body from private.notices
                     where webhook = $1 order by attempts / 3, at limit 1";
        Ok(sqlx::query_as(query).bind(webhook).fetch_optional(&self.pool).await?)
    }

    pub(crate) async fn note_attempt(&self, notice: &Notice, was_delivered: bool) -> Result<()> {
        let statement = if was_delivered {
            "delete from private.notices where id = $1"
        } else {
            "update private.notices set attempts = attempts + 1 where id = $1"
        };
        sqlx::query(statement).bind(&notice.id).execute(&self.pool).await?;
        Ok(())
    }
}
