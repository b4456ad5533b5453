//! Brings a database of any release up to this build: its tables, and the JSON in them.

mod plan;
mod player;
mod project;
mod run;

use serde_json::Value;
use sqlx::migrate::MigrateError;
use sqlx::{AssertSqlSafe, PgConnection, PgTransaction};

use crate::MIGRATOR;

/// The schema whose columns the rewriting names. Any later migration finds the JSON rewritten.
const REWRITING_SCHEMA: i64 = 11;

struct Table {
    name: &'static str,
    key: &'static str,
    key_type: &'static str,
}

const RUNS: Table = Table { name: "runs", key: "id", key_type: "bigint" };
const CHECKPOINTS: Table = Table { name: "checkpoints", key: "run", key_type: "bigint" };
const PROJECTS: Table = Table { name: "projects", key: "name", key_type: "text" };

/// Gives `None` for what is not in the format that it rewrites.
type Rewrite = fn(&Value) -> Option<Value>;

/// Nothing changes until the caller commits, so an upgrade that is interrupted leaves the database as it was.
///
/// What cannot be understood stays as it is, and fails alone when it is read.
pub async fn upgrade(db: &mut PgTransaction<'_>) -> Result<(), MigrateError> {
    let query = sqlx::query_scalar::<_, Option<i64>>("select max(version) from _sqlx_migrations");
    if query.fetch_one(&mut **db).await? < Some(REWRITING_SCHEMA) {
        MIGRATOR.run_direct(Some(REWRITING_SCHEMA), &mut **db, false).await?;
        rewrite_column(db, RUNS, "spec", run::of_spec).await?;
        rewrite_column(db, RUNS, "first_plan", plan::of_first_release).await?;
        rewrite_column(db, CHECKPOINTS, "plan", plan::of_first_release).await?;
        rewrite_column(db, PROJECTS, "project", project::of_format_1).await?;
        rewrite_later_stages(db).await?;
    }
    MIGRATOR.run_direct(None, &mut **db, false).await
}

/// One row at a time, since a plan can have many megabytes.
async fn rewrite_column(db: &mut PgConnection, table: Table, column: &str, rewrite: Rewrite) -> sqlx::Result<()> {
    let Table { name: table, key, key_type } = table;
    let list = format!("select {key}::text from private.{table} where {column} is not null");
    let rows: Vec<String> = sqlx::query_scalar(AssertSqlSafe(list)).fetch_all(&mut *db).await?;
    for row in rows {
        let read = format!("select {column} from private.{table} where {key} = $1::{key_type}");
        let old: String = sqlx::query_scalar(AssertSqlSafe(read)).bind(&row).fetch_one(&mut *db).await?;
        if let Some(new) = rewritten(&old, rewrite) {
            let write = format!("update private.{table} set {column} = $2 where {key} = $1::{key_type}");
            sqlx::query(AssertSqlSafe(write)).bind(&row).bind(new).execute(&mut *db).await?;
        }
    }
    Ok(())
}

async fn rewrite_later_stages(db: &mut PgConnection) -> sqlx::Result<()> {
    let query = sqlx::query_as("select id, later_stages from private.tests where later_stages <> '{}'");
    let tests: Vec<(i64, Vec<String>)> = query.fetch_all(&mut *db).await?;
    for (id, specs) in tests {
        let runs: Vec<String> = specs.into_iter().map(|spec| rewritten(&spec, run::of_spec).unwrap_or(spec)).collect();
        let update = sqlx::query("update private.tests set later_stages = $2 where id = $1");
        update.bind(id).bind(runs).execute(&mut *db).await?;
    }
    Ok(())
}

fn rewritten(text: &str, rewrite: Rewrite) -> Option<String> {
    Some(rewrite(&serde_json::from_str(text).ok()?)?.to_string())
}

/// Null in place of 0 or "", which stood for none.
fn optional(value: &Value) -> Value {
    if *value == 0 || *value == "" { Value::Null } else { value.clone() }
}

/// Empty if the list is absent.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
