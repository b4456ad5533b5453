//! Backups: every table as lines of JSON, which either kind of database can write and read.

use std::io::{self, BufRead, Read, Write};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sqlx::{AssertSqlSafe, PgConnection};
use tokio_stream::StreamExt;

use super::migration::{Opener, schema_of, upgrade};
use super::{Database, Result, Store, StoreError};

const FORMAT: u32 = 1;
const BATCH_BYTES: usize = 4 << 20;
const MAX_HEADER_BYTES: u64 = 1 << 10;
/// PostgreSQL makes no longer text, so no backup has a longer row.
const MAX_ROW_BYTES: u64 = 1 << 30;
/// Runs come first, since other tables refer to them. Who leads is no part of a backup.
const TABLES: &str = "select tablename::text from pg_tables where schemaname = 'private' and tablename <> 'leader'
                      order by tablename <> 'runs', tablename";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line<'a> {
    /// The first line. `migration` is the last one that the database had.
    OppositionBackup {
        format: u32,
        migration: i64,
    },
    Table(String),
    #[serde(borrow)]
    Row(&'a RawValue),
    /// The last line, without which the file was cut short.
    End {
        rows: u64,
    },
}

/// Writes one consistent state of the database, and returns the number of rows.
pub async fn back_up(database: &Database, out: &mut impl Write) -> Result<u64> {
    let store = Store::open_as(database, Opener::Backup).await?;
    let rows = async {
        store.keep_key().await?;
        store.write_backup(out).await
    }
    .await;
    store.close().await;
    rows
}

/// Fills a database that has no runs, whole or not at all, and returns the number of rows.
pub async fn restore(database: &Database, backup: impl BufRead) -> Result<u64> {
    let store = Store::connect(database).await?;
    let rows = store.read_backup(backup).await;
    store.close().await;
    rows
}

impl Store {
    pub(super) async fn write_backup(&self, out: &mut impl Write) -> Result<u64> {
        let mut write = |line: &Line| {
            let text = serde_json::to_string(line).expect("a line is plain data");
            writeln!(out, "{text}").map_err(|error| StoreError::Invalid(format!("cannot write the backup: {error}")))
        };
        let mut db = self.pool.begin_with("begin isolation level repeatable read read only").await?;
        lift_timeouts(&mut db).await?;
        write(&Line::OppositionBackup { format: FORMAT, migration: last_migration(&mut db).await? })?;
        let mut rows = 0;
        for table in tables(&mut db).await? {
            write(&Line::Table(table.clone()))?;
            // A cursor, because the embedded database gathers a statement's whole answer in memory.
            let open = format!("declare backup cursor for select row_to_json(t)::text from private.\"{table}\" t");
            sqlx::raw_sql(AssertSqlSafe(open)).execute(&mut *db).await?;
            let page = if ["artefacts", "checkpoints"].contains(&table.as_str()) {
                "fetch 4 from backup"
            } else {
                "fetch 1000 from backup"
            };
            loop {
                let (before, mut page) =
                    (rows, sqlx::query_scalar::<_, String>(page).persistent(false).fetch(&mut *db));
                while let Some(row) = page.try_next().await? {
                    write(&Line::Row(
                        serde_json::from_str(&row).map_err(|error| StoreError::unreadable("row", error))?,
                    ))?;
                    rows += 1;
                }
                if rows == before {
                    break;
                }
            }
            sqlx::raw_sql("close backup").execute(&mut *db).await?;
        }
        db.commit().await?;
        write(&Line::End { rows })?;
        Ok(rows)
    }

    async fn read_backup(&self, mut backup: impl BufRead) -> Result<u64> {
        let damaged = |line: usize, why: &dyn std::fmt::Display| {
            StoreError::Invalid(format!(
                "{line}: this is not a whole backup ({why}); make it again with `opposition backup`"
            ))
        };
        let header = read_line(&mut backup, MAX_HEADER_BYTES).map_err(|error| damaged(1, &error))?.unwrap_or_default();
        let Ok(Line::OppositionBackup { format, migration }) = serde_json::from_str(&header) else {
            return Err(damaged(1, &"it has no header"));
        };
        if format != FORMAT || !opposition_migrations::MIGRATOR.version_exists(migration) {
            return Err(StoreError::Invalid("1: the backup is newer than this build; upgrade opposition".to_owned()));
        }
        let in_use = || StoreError::Forbidden("this database is in use; restore into a new one".to_owned());
        // This is asked first, so that a database which is refused has not been migrated.
        if holds_anything(&mut *self.pool.acquire().await?).await? {
            return Err(in_use());
        }
        // The rows go into the tables as they were, and the later migrations then bring them up to date.
        self.migrate_to(migration).await?;
        let mut db = self.begin_numbering().await?;
        lift_timeouts(&mut db).await?;
        if holds_anything(&mut db).await? || last_migration(&mut db).await? != migration {
            return Err(in_use());
        }

        let known_tables = tables(&mut db).await?;
        let (mut table, mut batch, mut rows, mut number) = (String::new(), String::new(), 0, 1);
        while let Some(text) = read_line(&mut backup, MAX_ROW_BYTES).map_err(|error| damaged(number + 1, &error))? {
            number += 1;
            let line: Line = serde_json::from_str(&text).map_err(|error| damaged(number, &error))?;
            if !matches!(line, Line::Row(_)) || batch.len() >= BATCH_BYTES {
                insert(&mut db, &table, &std::mem::take(&mut batch)).await?;
            }
            match line {
                Line::Table(name) if known_tables.contains(&name) => table = name,
                Line::Row(row) if !table.is_empty() => {
                    batch.extend([if batch.is_empty() { "" } else { "," }, row.get()]);
                    rows += 1;
                }
                Line::End { rows: written } if written == rows => {
                    upgrade(&mut db).await?;
                    db.commit().await?;
                    self.recover_keys().await?;
                    return Ok(rows);
                }
                _ => return Err(damaged(number, &"the line is out of place")),
            }
        }
        Err(damaged(number, &"its end is missing"))
    }
}

/// `None` at the end of the file.
fn read_line(backup: &mut impl BufRead, max_bytes: u64) -> io::Result<Option<String>> {
    let mut line = String::new();
    let bytes = backup.take(max_bytes + 1).read_line(&mut line)? as u64;
    if bytes > max_bytes {
        return Err(io::Error::other(format!("the line has over {max_bytes} bytes")));
    }
    Ok((bytes > 0).then_some(line))
}

async fn holds_anything(db: &mut PgConnection) -> Result<bool> {
    let query = "select exists (select from private.runs) or exists (select from private.tokens)";
    Ok(schema_of(db).await?.is_some() && sqlx::query_scalar(query).fetch_one(db).await?)
}

/// The transaction waits for the backup's file, which may be on a slow disk or be a pipe. Older servers lack the second
/// setting.
async fn lift_timeouts(db: &mut PgConnection) -> Result<()> {
    let statement = "select set_config(name, '0', true) from pg_settings
                     where name in ('idle_in_transaction_session_timeout', 'transaction_timeout')";
    sqlx::query(statement).execute(db).await?;
    Ok(())
}

async fn tables(db: &mut PgConnection) -> Result<Vec<String>> {
    Ok(sqlx::query_scalar(TABLES).fetch_all(db).await?)
}

pub(super) async fn last_migration(db: &mut PgConnection) -> Result<i64> {
    Ok(schema_of(db).await?.unwrap_or(0))
}

/// `table` is one that the catalogue has named.
async fn insert(db: &mut PgConnection, table: &str, rows: &str) -> Result<()> {
    if !rows.is_empty() {
        let table = format!("private.\"{table}\"");
        let insert = format!("insert into {table} select * from json_populate_recordset(null::{table}, $1::json)");
        sqlx::query(AssertSqlSafe(insert)).bind(format!("[{rows}]")).execute(db).await?;
    }
    Ok(())
}
