//! The embedded PostgreSQL. Its library is young, so nothing outside this file knows of it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use oliphaunt_pgwire_server::{AsyncOliphauntServer, DatabaseStorage, ServerListen};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, PgPool};
use tokio::io::AsyncWriteExt;

use super::query::{QUERY_TIME, answer};
use super::{Result, StoreError};
use opposition_spec::status::QueryResult;

/// The version of the data folder: its layout, and the PostgreSQL major version that can open it.
const FORMAT: &str = "1";
const FORMAT_FILE: &str = "format";
const DATA: &str = "postgres";
const SNAPSHOTS: &str = "snapshots";
/// Requests wait in line for the one connection.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(120);
/// The time that a snapshot gets to start, on top of its query's.
const SNAPSHOT_START: Duration = Duration::from_secs(20);

pub(super) struct Embedded {
    server: AsyncOliphauntServer,
    folder: PathBuf,
    query_command: Vec<OsString>,
}

impl Embedded {
    pub async fn start(folder: &Path, query_command: &[OsString]) -> Result<(PgPool, Self)> {
        let folder = std::path::absolute(folder).map_err(failure)?;
        prepare_folder(&folder)?;
        let (pool, server) = serve(&folder).await?;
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

    /// Nothing can interrupt a query here, so a user's runs on a copy, in a process that can be killed.
    pub async fn query(&self, pool: &PgPool, sql: &str) -> Result<QueryResult> {
        let snapshot = tempfile::tempdir_in(self.folder.join(SNAPSHOTS)).map_err(failure)?;
        let (from, to) = (self.folder.join(DATA), snapshot.path().join(DATA));
        // Holding the one connection keeps the files still.
        let mut connection = pool.acquire().await?;
        sqlx::raw_sql("checkpoint").execute(&mut *connection).await?;
        tokio::task::spawn_blocking(move || copy_folder(&from, &to)).await.map_err(failure)?.map_err(failure)?;
        drop(connection);

        let (program, arguments) = self.query_command.split_first().ok_or_else(|| failure("no query command"))?;
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).arg(snapshot.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().map_err(failure)?;
        let run = async {
            if let Some(mut input) = child.stdin.take() {
                input.write_all(sql.as_bytes()).await?;
            }
            child.wait_with_output().await
        };
        let too_slow = || StoreError::TooSlow(QUERY_TIME.as_secs());
        let output = tokio::time::timeout(QUERY_TIME + SNAPSHOT_START, run).await.map_err(|_| too_slow())?;
        match serde_json::from_slice(&output.map_err(failure)?.stdout)
            .map_err(|_| failure("the query's process died"))?
        {
            Outcome::Answered(table) => Ok(table),
            Outcome::Refused(why) => Err(StoreError::Invalid(why)),
            Outcome::TooSlow => Err(too_slow()),
            Outcome::Failed(why) => Err(StoreError::Embedded(why)),
        }
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
enum Outcome {
    Answered(QueryResult),
    Refused(String),
    TooSlow,
    Failed(String),
}

/// What the process of a query prints. It must then exit at once, since the query may still be running.
pub async fn answer_on_snapshot(snapshot: &Path, sql: &str) -> String {
    let run = async {
        let (pool, server) = serve(snapshot).await?;
        // The snapshot is thrown away, and closing it would wait for the query.
        std::mem::forget(server);
        let mut connection = pool.acquire().await?.detach();
        let too_slow = |_| StoreError::TooSlow(QUERY_TIME.as_secs());
        tokio::time::timeout(QUERY_TIME, answer(&mut connection, sql)).await.map_err(too_slow)?
    };
    let outcome = match run.await {
        Ok(table) => Outcome::Answered(table),
        Err(StoreError::Invalid(why)) => Outcome::Refused(why),
        Err(StoreError::TooSlow(_)) => Outcome::TooSlow,
        Err(error) => Outcome::Failed(error.to_string()),
    };
    serde_json::to_string(&outcome).expect("a table is plain data")
}

fn prepare_folder(folder: &Path) -> Result<()> {
    let in_folder = |error: io::Error| failure(format!("{}: {error}", folder.display()));
    let mut builder = fs::DirBuilder::new();
    // The database trusts whoever can reach its socket.
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(in_folder)?;

    let format = fs::read_to_string(folder.join(FORMAT_FILE)).unwrap_or_default();
    match format.trim() {
        FORMAT => {}
        "" => fs::write(folder.join(FORMAT_FILE), format!("{FORMAT}\n")).map_err(in_folder)?,
        other => {
            return Err(failure(format!(
                "{} has format {other} and this build reads format {FORMAT}; upgrade opposition",
                folder.display()
            )));
        }
    }
    // What a killed process left behind.
    let _ = fs::remove_dir_all(folder.join(SNAPSHOTS));
    fs::create_dir_all(folder.join(SNAPSHOTS)).map_err(in_folder)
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

/// A socket in the private folder where its path is short and plain enough, and a loopback port otherwise.
fn socket_in(folder: &Path) -> ServerListen {
    #[cfg(unix)]
    if folder.to_str().is_some_and(|path| path.len() <= 80) {
        let _ = fs::remove_file(folder.join(".s.PGSQL.5432"));
        return ServerListen::unix(folder);
    }
    ServerListen::tcp()
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    fs::set_permissions(to, from.metadata()?.permissions())?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}

fn failure(error: impl ToString) -> StoreError {
    StoreError::Embedded(error.to_string())
}
