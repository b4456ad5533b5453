//! Makes, lists and revokes tokens.

use opposition_spec::status::TokenList;

use super::{App, AppError, Result};
use crate::access::{Caller, Role};

impl App {
    /// The client makes up the token, and sends only its hash.
    pub async fn add_token(&self, caller: Caller, sha256: &[u8], role: &str, name: &str) -> Result<u64> {
        caller.require(Role::Admin)?;
        let hash = sha256.try_into().map_err(|_| AppError::Invalid("a token's hash has 32 bytes".to_owned()))?;
        opposition_proto::check_name(name).map_err(|error| AppError::Invalid(error.to_string()))?;
        let id = self.store.add_token(hash, role.parse().map_err(AppError::Invalid)?, name).await?;
        self.reload_tokens().await?;
        Ok(id)
    }

    pub async fn tokens(&self, caller: Caller) -> Result<TokenList> {
        caller.require(Role::Admin)?;
        Ok(TokenList { tokens: self.store.tokens().await? })
    }

    pub async fn revoke_token(&self, caller: Caller, id: u64) -> Result<()> {
        caller.require(Role::Admin)?;
        self.store.revoke_token(id).await?;
        self.reload_tokens().await
    }

    /// Has the gates judge by the tokens as they are stored now.
    pub async fn reload_tokens(&self) -> Result<()> {
        self.tokens.replace(self.store.valid_tokens().await?);
        Ok(())
    }
}
