//! Users' queries that may take long. Nothing can interrupt one here, so each runs on a copy, in a process that can be killed.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use opposition_model::status::QueryResult;
use sqlx::PgPool;
use tokio::io::AsyncWriteExt;

use super::entrance::{Entrance, NAME_FILE, secret_name};
use super::folder::{CLUSTER, DATA, SNAPSHOTS};
use super::{Embedded, failure, serve};
use crate::store::answer::{QUERY_TIME, answer};
use crate::store::error::{Result, StoreError};

/// The time that a snapshot gets to start, on top of its query's.
const SNAPSHOT_START: Duration = Duration::from_secs(20);
/// After so many copies that a checkpoint has spoilt, the database is held still for one.
const TRIES_WHILE_IN_USE: usize = 3;
const LOG: &str = "pg_wal";
/// It changes with every checkpoint.
const CONTROL_FILE: &str = "global/pg_control";

impl Embedded {
    pub(super) async fn query_a_snapshot(&self, pool: &PgPool, sql: &str) -> Result<QueryResult> {
        let snapshot = self.snapshot(pool).await?;
        let (program, arguments) = self.query_command.split_first().ok_or_else(|| failure("no query command"))?;
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).arg(snapshot.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        opposition_play::secrets::withhold_from(command.as_std_mut());
        let mut child = command.spawn().map_err(failure)?;
        let run = async {
            if let Some(mut input) = child.stdin.take() {
                input.write_all(sql.as_bytes()).await?;
            }
            child.wait_with_output().await
        };
        let too_slow = || StoreError::TooSlow(QUERY_TIME.as_secs());
        let output = tokio::time::timeout(QUERY_TIME + SNAPSHOT_START, run).await.map_err(|_| too_slow())?;
        // Deleting a large copy takes long enough to hold up other tasks.
        tokio::task::spawn_blocking(move || drop(snapshot)).await.map_err(failure)?;
        let outcome = serde_json::from_slice(&output.map_err(failure)?.stdout);
        match outcome.map_err(|_| failure("the query's process died"))? {
            Outcome::Answered(table) => Ok(table),
            Outcome::Refused(why) => Err(StoreError::Invalid(why)),
            Outcome::TooSlow => Err(too_slow()),
            Outcome::Failed(why) => Err(StoreError::Embedded(why)),
        }
    }

    /// Copies the database while the scheduler goes on using it. The copy recovers as if from a crash: the log has all
    /// that changed since the last checkpoint, so long as no other checkpoint comes between.
    async fn snapshot(&self, pool: &PgPool) -> Result<tempfile::TempDir> {
        for _ in 0..TRIES_WHILE_IN_USE {
            let before = self.last_checkpoint(pool).await?;
            let snapshot = self.copy().await?;
            if self.last_checkpoint(pool).await? == before {
                return Ok(snapshot);
            }
        }
        let _only_connection = pool.acquire().await?;
        self.copy().await
    }

    async fn last_checkpoint(&self, pool: &PgPool) -> Result<Vec<u8>> {
        // This waits for a checkpoint that is under way.
        let _only_connection = pool.acquire().await?;
        fs::read(self.folder.join(DATA).join(CLUSTER).join(CONTROL_FILE)).map_err(failure)
    }

    async fn copy(&self) -> Result<tempfile::TempDir> {
        let snapshot = tempfile::tempdir_in(self.folder.join(SNAPSHOTS)).map_err(failure)?;
        if let Some(name) = secret_name(&self.folder) {
            fs::write(snapshot.path().join(NAME_FILE), name).map_err(failure)?;
        }
        let (from, to) = (self.folder.join(DATA), snapshot.path().join(DATA));
        let copied = tokio::task::spawn_blocking(move || copy_folder(&from, &to)).await.map_err(failure)?;
        copied.map_err(|error| failure(format!("a query needs room for a copy of the database: {error}")))?;
        Ok(snapshot)
    }
}

/// The log comes last, so that it is at least as new as every page.
fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    fs::set_permissions(to, from.metadata()?.permissions())?;
    let mut entries = fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(|entry| (entry.file_name() == LOG, entry.file_name()));
    for entry in entries {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        let copied = if from.is_dir() { copy_folder(&from, &to) } else { fs::copy(from, to).map(drop) };
        match copied {
            // The database has dropped it meanwhile.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            other => other?,
        }
    }
    Ok(())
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
        let entrance = Entrance::to(snapshot)?;
        let (pool, server) = serve(snapshot, &entrance).await?;
        // The snapshot is thrown away, and closing it would wait for the query.
        std::mem::forget(server);
        let mut connection = pool.acquire().await?.detach();
        // This process may be killed, and needs no other connection.
        drop(entrance);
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
