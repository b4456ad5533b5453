//! The embedded PostgreSQL. Its library is young, so nothing outside this folder knows of it.

mod entrance;
mod folder;
mod light_query;
mod safety_copy;
mod snapshot;
#[cfg(test)]
mod tests;
mod vacuum;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use entrance::Entrance;
use folder::{CLUSTER, DATA};
use oliphaunt_pgwire_server::{AsyncOliphauntServer, DatabaseStorage};
use opposition_model::status::QueryResult;
use safety_copy::SafetyCopy;
pub use snapshot::answer_on_snapshot;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, PgPool};

use super::error::{Result, StoreError};

/// Requests wait in line for the one connection.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(120);
const NO_SUCH_DATABASE: &str = "3D000";

pub(super) struct Embedded {
    server: AsyncOliphauntServer,
    pub folder: PathBuf,
    _entrance: Entrance,
    query_command: Vec<OsString>,
}

impl Embedded {
    pub(crate) async fn start(folder: &Path, query_command: &[OsString]) -> Result<(PgPool, Self)> {
        let folder = std::path::absolute(folder).map_err(failure)?;
        folder::prepare(&folder)?;
        let entrance = Entrance::to(&folder)?;
        Self::start_behind(entrance, folder, query_command).await
    }

    async fn start_behind(entrance: Entrance, folder: PathBuf, query_command: &[OsString]) -> Result<(PgPool, Self)> {
        let (pool, server) = serve(&folder, &entrance).await?;
        folder::mark_as_made(&folder)?;
        drop_templates(&pool, &folder).await?;
        if entrance.is_open_to_all() {
            let name = entrance::give_secret_name(&pool, &folder).await?;
            pool.set_connect_options(PgConnectOptions::clone(&pool.connect_options()).database(&name));
        }
        // Short commands never get to tidy.
        vacuum::freeze_old_tables(&pool).await?;
        safety_copy::delete_expired(&folder);
        Ok((pool, Self { server, folder, _entrance: entrance, query_command: query_command.to_vec() }))
    }

    /// Answers a user's query.
    pub(crate) async fn query(&self, pool: &PgPool, sql: &str) -> Result<QueryResult> {
        match light_query::answer_in_place(pool, sql).await {
            Some(answer) => answer,
            None => self.query_a_snapshot(pool, sql).await,
        }
    }

    pub(crate) fn begin_copy_before_migration(&self, schema: i64) -> Result<SafetyCopy> {
        SafetyCopy::begin(&self.folder, schema)
    }

    pub(crate) async fn stop(&self, pool: &PgPool) {
        // Every start is a recovery, and this leaves it nothing to replay.
        let _ = sqlx::raw_sql("checkpoint").execute(pool).await;
        pool.close().await;
        if let Err(error) = self.server.close().await {
            tracing::warn!("the embedded database did not close cleanly, and will recover at its next start: {error}");
        }
    }
}

/// The upkeep that is due every now and then while the database is open.
pub(super) async fn tidy(pool: &PgPool, folder: &Path) -> Result<()> {
    safety_copy::delete_expired(folder);
    vacuum::run(pool).await
}

async fn serve(folder: &Path, entrance: &Entrance) -> Result<(PgPool, AsyncOliphauntServer)> {
    let server = AsyncOliphauntServer::builder()
        .storage(DatabaseStorage::Directory(folder.join(DATA)))
        .listen(entrance.listen.clone())
        .startup_gucs([("shared_buffers", "32MB"), ("min_wal_size", "32MB"), ("log_min_messages", "fatal")])
        .start()
        .await
        .map_err(failure)?;
    let options: PgConnectOptions = server.connection_string().parse()?;
    if let Some(name) = entrance::secret_name(folder) {
        match connect(options.clone().database(&name)).await {
            // The last start has ended before the database got its name.
            Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some(NO_SUCH_DATABASE) => {}
            pool => return Ok((pool?, server)),
        }
    }
    Ok((connect(options).await?, server))
}

/// Each new connection starts the whole backend again, so the one is kept for good.
async fn connect(options: PgConnectOptions) -> sqlx::Result<PgPool> {
    PgPoolOptions::new()
        .max_connections(1)
        .idle_timeout(None)
        .max_lifetime(None)
        .test_before_acquire(false)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .connect_with(options.disable_statement_logging())
        .await
}

/// No other database is ever made here. The templates have two thirds of the files, and every start syncs each file.
async fn drop_templates(pool: &PgPool, folder: &Path) -> Result<()> {
    let query = "select datname::text, oid::text from pg_database \
                 where datname in ('template0', 'template1') and datname <> current_database()";
    for (template, number) in sqlx::query_as::<_, (String, String)>(query).fetch_all(pool).await? {
        sqlx::query("update pg_database set datistemplate = false where datname = $1")
            .bind(&template)
            .execute(pool)
            .await?;
        sqlx::raw_sql(AssertSqlSafe(format!("drop database {template}"))).execute(pool).await?;
        // Its sandbox makes the database overlook half of the files that it means to delete.
        let _ = std::fs::remove_dir_all(folder.join(DATA).join(CLUSTER).join("base").join(number));
    }
    Ok(())
}

fn failure(error: impl ToString) -> StoreError {
    StoreError::Embedded(error.to_string())
}
