//! Users' own SQL: one statement, read-only, on the views alone, for a limited time.

use opposition_model::status::QueryResult;
use sqlx::{Connection, PgConnection};

use super::answer::answer;
use super::{Backend, Result, Store, StoreError};

const MAX_QUERY_BYTES: usize = 100_000;

impl Store {
    pub(crate) async fn query(&self, sql: &str, is_admin: bool) -> Result<QueryResult> {
        if sql.len() > MAX_QUERY_BYTES || sql.contains('\0') {
            return Err(StoreError::Invalid(format!("a query is text of at most {MAX_QUERY_BYTES} bytes")));
        }
        let _turn = self.query_turns.acquire().await;
        match &self.backend {
            #[cfg(feature = "embedded")]
            Backend::Embedded(embedded) => embedded.query(&self.pool, sql).await,
            Backend::Server(options) => {
                // A connection of its own, so that no setting or lock outlives the query.
                let mut connection = super::server::connect(options).await?;
                if !is_admin && !is_confined(&mut connection).await? {
                    return Err(StoreError::Forbidden(
                        "this database lacks the role opposition_query, so only an admin may send queries".to_owned(),
                    ));
                }
                let table = answer(&mut connection, sql).await;
                let _ = connection.close().await;
                table
            }
        }
    }
}

async fn is_confined(db: &mut PgConnection) -> Result<bool> {
    let query =
        "select pg_get_userbyid(proowner) = 'opposition_query' from pg_proc where oid = 'private.run_query'::regproc";
    Ok(sqlx::query_scalar(query).fetch_one(db).await?)
}
