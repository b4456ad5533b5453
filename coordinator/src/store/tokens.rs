//! Access tokens, of which only the hashes are kept.

use super::types::Count;
use super::{Result, Store, StoreError};
use crate::access::{Role, TokenHash};
use opposition_spec::status::TokenInfo;

impl Store {
    pub async fn add_token(&self, hash: &TokenHash, role: Role, name: &str) -> Result<u64> {
        let mut transaction = self.begin_numbering().await?;
        let query = sqlx::query_scalar::<_, Count>(
            "insert into private.tokens (id, sha256, role, name)
             select coalesce(max(id), 0) + 1, $1, $2, $3 from private.tokens
             on conflict (sha256) do update set name = $3 returning id",
        );
        let id = query.bind(hash).bind(role.name()).bind(name).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(id.0)
    }

    pub async fn revoke_token(&self, id: u64) -> Result<()> {
        let query = sqlx::query("update private.tokens set revoked_at = coalesce(revoked_at, now()) where id = $1");
        if query.bind(Count(id)).execute(&self.pool).await?.rows_affected() == 0 {
            return Err(StoreError::NotFound(format!("there is no token {id}; `opposition token list` lists them")));
        }
        Ok(())
    }

    pub async fn tokens(&self) -> Result<Vec<TokenInfo>> {
        let rows: Vec<(Count, String, String, String, bool)> = sqlx::query_as(
            "select id, role, name, to_json(date_trunc('second', created_at)) #>> '{}', revoked_at is not null
             from private.tokens order by id",
        )
        .fetch_all(&self.pool)
        .await?;
        let info = |(Count(id), role, name, created_at, revoked)| TokenInfo { id, role, name, created_at, revoked };
        Ok(rows.into_iter().map(info).collect())
    }

    pub async fn valid_tokens(&self) -> Result<Vec<(TokenHash, Role)>> {
        let query = sqlx::query_as("select sha256, role from private.tokens where revoked_at is null");
        let rows: Vec<(TokenHash, String)> = query.fetch_all(&self.pool).await?;
        Ok(rows.into_iter().filter_map(|(hash, role)| Some((hash, role.parse().ok()?))).collect())
    }
}
