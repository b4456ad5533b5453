//! The embedded PostgreSQL. Its library is young, so nothing outside this folder knows of it.

mod folder;
mod snapshot;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use folder::{CLUSTER, DATA};
use oliphaunt_pgwire_server::{AsyncOliphauntServer, DatabaseStorage, ServerListen};
pub use snapshot::answer_on_snapshot;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, PgPool};

use super::error::{Result, StoreError};

/// Requests wait in line for the one connection.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) struct Embedded {
    server: AsyncOliphauntServer,
    folder: PathBuf,
    query_command: Vec<OsString>,
}

impl Embedded {
    pub async fn start(folder: &Path, query_command: &[OsString]) -> Result<(PgPool, Self)> {
        let folder = std::path::absolute(folder).map_err(failure)?;
        folder::prepare(&folder)?;
        let (pool, server) = serve(&folder).await?;
        folder::mark_as_made(&folder)?;
        drop_templates(&pool, &folder).await?;
        Ok((pool, Self { server, folder, query_command: query_command.to_vec() }))
    }

    pub async fn stop(&self, pool: &PgPool) {
        // Every start is a recovery, and this leaves it nothing to replay.
        let _ = sqlx::raw_sql("checkpoint").execute(pool).await;
        pool.close().await;
        if let Err(error) = self.server.close().await {
            tracing::warn!("the embedded database did not close cleanly, and will recover at its next start: {error}");
        }
    }
}

async fn serve(folder: &Path) -> Result<(PgPool, AsyncOliphauntServer)> {
    let server = AsyncOliphauntServer::builder()
        .storage(DatabaseStorage::Directory(folder.join(DATA)))
        .listen(socket_in(folder))
        .startup_gucs([("shared_buffers", "32MB"), ("min_wal_size", "32MB"), ("log_min_messages", "fatal")])
        .start()
        .await
        .map_err(failure)?;
    let options: PgConnectOptions = server.connection_string().parse()?;
    // Each new connection starts the whole backend again, so the one is kept for good.
    let pool = PgPoolOptions::new()
        .max_connections(1)
        .idle_timeout(None)
        .max_lifetime(None)
        .test_before_acquire(false)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .connect_with(options.disable_statement_logging())
        .await?;
    Ok((pool, server))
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

/// A socket in the private folder where its path is short and plain enough, and a loopback port otherwise.
fn socket_in(folder: &Path) -> ServerListen {
    #[cfg(unix)]
    if folder.to_str().is_some_and(|path| path.len() <= 80) {
        let _ = std::fs::remove_file(folder.join(".s.PGSQL.5432"));
        return ServerListen::unix(folder);
    }
    ServerListen::tcp()
}

fn failure(error: impl ToString) -> StoreError {
    StoreError::Embedded(error.to_string())
}
