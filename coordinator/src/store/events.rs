//! The record of who did what, and the notices that webhooks are owed.
//!
//! Both are written in the transaction of the change itself, so that no crash can lose one.

use opposition_model::status::State;
use sqlx::PgConnection;
use sqlx_macros::FromRow;

use super::{Result, Store};
use crate::scheduler::RunId;

/// Who did what nobody asked for.
pub(crate) const COORDINATOR: &str = "coordinator";
/// The event of a run that has played nothing for long. Each other notice is named for the state that its run reached.
const WAITING: &str = "waiting";

#[derive(FromRow)]
pub(crate) struct Notice {
    /// The same in every attempt.
    pub id: String,
    pub run: RunId,
    pub event: String,
    /// The post, where it has been written out since its run was to be deleted.
    pub body: Option<String>,
}

impl Notice {
    pub(crate) fn is_of_a_wait(&self) -> bool {
        self.event == WAITING
    }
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
    sqlx::query("update private.runs set ended_at = now() where id = $1").bind(run).execute(&mut *db).await?;
    owe_notices(db, run, state.name()).await
}

/// The run has waited for long. That is posted again only after it has played more games.
pub(super) async fn record_wait(db: &mut PgConnection, run: RunId) -> Result<()> {
    let mark = sqlx::query(
        "update private.runs set wait_posted_at_games = games
         where id = $1 and wait_posted_at_games is distinct from games and state in ('queued', 'running', 'verifying')",
    );
    if mark.bind(run).execute(&mut *db).await?.rows_affected() == 0 {
        return Ok(());
    }
    record(db, Some(run), COORDINATOR, WAITING).await?;
    owe_notices(db, run, WAITING).await
}

async fn owe_notices(db: &mut PgConnection, run: RunId, event: &str) -> Result<()> {
    let insert = "insert into private.notices (webhook, run, action) select sha256, $1, $2 from private.webhooks";
    sqlx::query(insert).bind(run).bind(event).execute(db).await?;
    Ok(())
}

impl Store {
    /// From now on these are owed notices too. Those that are not named stay, since another coordinator may serve them.
    pub(crate) async fn add_webhooks(&self, hashes: &[[u8; 32]]) -> Result<()> {
        let query = sqlx::query("insert into private.webhooks select unnest($1::bytea[]) on conflict do nothing");
        query.bind(hashes).execute(&self.pool).await?;
        Ok(())
    }

    /// It is owed nothing any more, until a coordinator is started with it again.
    pub(crate) async fn remove_webhook(&self, hash: &[u8; 32]) -> Result<()> {
        let query = sqlx::query(
            "with owed as (delete from private.notices where webhook = $1) delete from private.webhooks where sha256 = $1",
        );
        query.bind(hash).execute(&self.pool).await?;
        Ok(())
    }

    /// What any webhook is owed about these runs.
    pub(crate) async fn notices_about(&self, runs: &[RunId]) -> Result<Vec<Notice>> {
        let query = sqlx::query_as("select id, run, action as event, body from private.notices where run = any($1)");
        Ok(query.bind(runs).fetch_all(&self.pool).await?)
    }

    pub(crate) async fn set_notice_body(&self, notice: &Notice, body: &str) -> Result<()> {
        let query = sqlx::query("update private.notices set body = $2 where id = $1");
        query.bind(&notice.id).bind(body).execute(&self.pool).await?;
        Ok(())
    }

    /// The oldest, unless it has failed more often than another: one that is always refused must not hold up the rest.
    pub(crate) async fn next_notice(&self, webhook: &[u8; 32]) -> Result<Option<Notice>> {
        let query = "select id, run, action as event, body from private.notices
                     where webhook = $1 order by attempts / 3, at limit 1";
        Ok(sqlx::query_as(query).bind(webhook).fetch_optional(&self.pool).await?)
    }

    pub(crate) async fn note_attempt(&self, notice: &Notice, is_settled: bool) -> Result<()> {
        let statement = if is_settled {
            "delete from private.notices where id = $1"
        } else {
            "update private.notices set attempts = attempts + 1 where id = $1"
        };
        sqlx::query(statement).bind(&notice.id).execute(&self.pool).await?;
        Ok(())
    }
}
