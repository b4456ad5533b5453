//! Makes, lists and revokes tokens.

use opposition_model::check_name;
use opposition_model::status::TokenList;
use opposition_proto::{CreateTokenRequest, Fingerprint};

use super::{App, AppError, Result};
use crate::access::{Caller, Role};
use crate::store::{COORDINATOR, NewToken};

impl App {
    /// The client makes up the token, and sends only its hash.
    pub(crate) async fn add_token(&self, caller: &Caller, token: &CreateTokenRequest) -> Result<u64> {
        caller.require(Role::Admin)?;
        let user = token.user.as_deref();
        let invalid = |why: &str| AppError::Invalid(why.to_owned());
        let hash = token.sha256[..].try_into().map_err(|_| invalid("a token's hash has 32 bytes"))?;
        let role = token.role.parse().map_err(|_| invalid("a role is worker, reader, author or admin"))?;
        for name in user.into_iter().chain([token.name.as_str()]) {
            check_name(name).map_err(|error| invalid(&error.to_string()))?;
        }
        match user {
            None if role == Role::Author => return Err(invalid("an author's token needs a user; give --user NAME")),
            Some(COORDINATOR | "admin") => {
                return Err(invalid("the record of events uses that name; choose another user"));
            }
            _ => {}
        }
        let id = self.store.add_token(&NewToken { hash, role, name: &token.name, user }, &caller.name).await?;
        self.reload_tokens().await?;
        Ok(id)
    }

    /// The certificate that new tokens name.
    pub(crate) async fn certificate(&self, caller: &Caller) -> Result<Fingerprint> {
        caller.require(Role::Admin)?;
        Ok(self.store.identity().await?.fingerprint())
    }

    pub(crate) async fn tokens(&self, caller: &Caller) -> Result<TokenList> {
        caller.require(Role::Admin)?;
        Ok(TokenList { tokens: self.store.tokens().await? })
    }

    pub(crate) async fn revoke_token(&self, caller: &Caller, id: u64) -> Result<()> {
        caller.require(Role::Admin)?;
        self.store.revoke_token(id, &caller.name).await?;
        self.reload_tokens().await
    }

    /// Has the gates judge by the tokens as they are stored now.
    pub(crate) async fn reload_tokens(&self) -> Result<()> {
        self.tokens.replace(self.store.valid_tokens().await?);
        Ok(())
    }
}
