//! Access tokens, of which only the hashes are kept.

mod certificates;

use opposition_model::status::TokenInfo;

use super::types::Count;
use super::{Result, Store, StoreError, events};
use crate::access::{Caller, Role, TokenHash};

pub(crate) struct NewToken<'a> {
    pub hash: &'a TokenHash,
    pub role: Role,
    pub name: &'a str,
    pub user: Option<&'a str>,
}

impl Store {
    pub(crate) async fn add_token(&self, token: &NewToken<'_>, who: &str) -> Result<u64> {
        let mut transaction = self.begin_numbering().await?;
        let query = sqlx::query_scalar(
            r#"insert into private.tokens (id, sha256, role, name, "user")
               select coalesce(max(id), 0) + 1, $1, $2, $3, $4 from private.tokens
               on conflict (sha256) do update set name = $3 returning id"#,
        );
        let query = query.bind(token.hash).bind(token.role.to_string()).bind(token.name).bind(token.user);
        let Count(id) = query.fetch_one(&mut *transaction).await?;
        events::record(&mut transaction, None, who, &format!("made token {id}")).await?;
        transaction.commit().await?;
        Ok(id)
    }

    pub(crate) async fn revoke_token(&self, id: u64, who: &str) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query("update private.tokens set revoked_at = coalesce(revoked_at, now()) where id = $1");
        if query.bind(Count(id)).execute(&mut *transaction).await?.rows_affected() == 0 {
            return Err(StoreError::NotFound(format!("there is no token {id}; `opposition token list` lists them")));
        }
        events::record(&mut transaction, None, who, &format!("revoked token {id}")).await?;
        Ok(transaction.commit().await?)
    }

    pub(crate) async fn tokens(&self) -> Result<Vec<TokenInfo>> {
        let rows: Vec<(Count, String, String, String, bool, Option<String>)> = sqlx::query_as(
            r#"select id, role, name, to_json(date_trunc('second', created_at)) #>> '{}', revoked_at is not null, "user"
               from private.tokens order by id"#,
        )
        .fetch_all(&self.pool)
        .await?;
        let token = |(Count(id), role, name, created_at, revoked, user)| TokenInfo {
            id,
            role,
            name,
            created_at,
            revoked,
            user,
        };
        Ok(rows.into_iter().map(token).collect())
    }

    pub(crate) async fn valid_tokens(&self) -> Result<Vec<(TokenHash, Caller)>> {
        let query = sqlx::query_as(
            r#"select sha256, role, "user", coalesce("user", format('token %s (%s)', id, name))
               from private.tokens where revoked_at is null"#,
        );
        let rows: Vec<(TokenHash, String, Option<String>, String)> = query.fetch_all(&self.pool).await?;
        let holder = |(hash, role, user, name): (TokenHash, String, Option<String>, String)| {
            Some((hash, Caller { role: role.parse().ok()?, user: user.map(Into::into), name: name.into() }))
        };
        Ok(rows.into_iter().filter_map(holder).collect())
    }
}
