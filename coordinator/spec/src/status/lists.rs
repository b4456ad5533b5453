//! The answers that are not about one run.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The answer to a query.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct QueryResult {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TokenList {
    pub tokens: Vec<TokenInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TokenInfo {
    pub id: u64,
    pub role: String,
    pub name: String,
    pub created_at: String,
    pub revoked: bool,
}

/// A [`TokenList`], with each token's user.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UserTokenList {
    pub tokens: Vec<UserToken>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UserToken {
    #[serde(flatten)]
    pub token: TokenInfo,
    pub user: Option<String>,
}

impl UserToken {
    pub fn new(token: TokenInfo, user: Option<String>) -> Self {
        Self { token, user }
    }
}
