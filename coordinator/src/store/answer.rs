//! Runs one statement of a user's on a connection, within the limits of time and size.

use std::time::Duration;

use opposition_model::status::QueryResult;
use sqlx::{AssertSqlSafe, Column, Connection, Executor, PgConnection, SqlSafeStr, Statement};
use tokio_stream::StreamExt;

use super::error::{Result, StoreError};

pub(super) const QUERY_TIME: Duration = Duration::from_secs(30);
const MAX_ROWS: usize = 100_000;
const MAX_ANSWER_BYTES: usize = 12 << 20;
const QUERY_CANCELED: &str = "57014";

/// Its transaction is rolled back.
pub(super) async fn answer(db: &mut PgConnection, sql: &str) -> Result<QueryResult> {
    let begin = format!("begin read only; set local statement_timeout = {}", QUERY_TIME.as_millis());
    let mut db = db.begin_with(AssertSqlSafe(begin)).await?;
    // Preparing runs nothing. It refuses several statements, and names the columns even when no row comes back.
    let statement = db.prepare(AssertSqlSafe(sql.to_owned()).into_sql_str()).await.map_err(refusal)?;
    let columns: Vec<String> = statement.columns().iter().map(|column| column.name().to_owned()).collect();
    if columns.is_empty() {
        return Err(StoreError::Invalid("queries are read-only; write a SELECT on the views".to_owned()));
    }

    let query = sqlx::query_scalar::<_, String>("select private.run_query($1, $2)");
    let mut stream = query.bind(sql).bind(MAX_ROWS as i32 + 1).fetch(&mut *db);
    let (mut rows, mut bytes) = (Vec::new(), 0);
    while let Some(row) = stream.next().await {
        let row = row.map_err(refusal)?;
        bytes += row.len();
        if rows.len() == MAX_ROWS || bytes > MAX_ANSWER_BYTES {
            return Err(StoreError::Invalid(format!(
                "the answer has over {MAX_ROWS} rows or {} MiB; add a LIMIT, or sum it up",
                MAX_ANSWER_BYTES >> 20
            )));
        }
        let unreadable = |error| StoreError::Invalid(format!("a value has no JSON form ({error}); cast it to text"));
        rows.push(serde_json::from_str(&row).map_err(unreadable)?);
    }
    Ok(QueryResult { columns, rows })
}

fn refusal(error: sqlx::Error) -> StoreError {
    match &error {
        sqlx::Error::Database(error) if error.code().as_deref() == Some(QUERY_CANCELED) => {
            StoreError::TooSlow(QUERY_TIME.as_secs())
        }
        sqlx::Error::Database(error) => StoreError::Invalid(format!("the query was refused: {}", error.message())),
        _ => error.into(),
    }
}
