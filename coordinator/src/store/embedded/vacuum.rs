//! What autovacuum and the checkpointer do on a server. The embedded database has neither.

use sqlx::{AssertSqlSafe, PgPool};

use crate::store::error::Result;

/// PostgreSQL stops when a table has gone two billion transactions without being frozen. Freezing reads only what is
/// new since the last time, so doing it this often keeps each pause short.
pub(super) const TRANSACTIONS_BETWEEN_FREEZES: i32 = 100_000;

/// Frees the dead rows of the tables that churn, renews the planner's statistics, and freezes what is due.
pub(super) async fn run(pool: &PgPool) -> Result<()> {
    let vacuum = "vacuum (analyze) private.queue, private.leases, private.held, private.runs, \
                  private.checkpoints, private.workers, private.shares, private.archive, private.logs";
    sqlx::raw_sql(vacuum).execute(pool).await?;
    freeze_old_tables(pool).await?;
    sqlx::raw_sql("checkpoint").execute(pool).await?;
    Ok(())
}

/// Vacuums each table whose turn has come, the catalogue's too. Requests get the connection between two tables.
pub(super) async fn freeze_old_tables(pool: &PgPool) -> Result<()> {
    let query = "select oid::regclass::text from pg_class \
                 where relkind in ('r', 'm', 't') and greatest(age(relfrozenxid), mxid_age(relminmxid)) > $1";
    let tables: Vec<String> = sqlx::query_scalar(query).bind(TRANSACTIONS_BETWEEN_FREEZES).fetch_all(pool).await?;
    for table in tables {
        sqlx::raw_sql(AssertSqlSafe(format!("vacuum (freeze) {table}"))).execute(pool).await?;
    }
    Ok(())
}
