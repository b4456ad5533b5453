//! The answers that are not about one run.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{PoolStatus, Status};

/// Scripts and pages get [`RunList::to_json`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunList {
    /// The newest first, without their detail.
    pub runs: Vec<Status>,
    /// How many older runs are left out.
    pub unlisted: u64,
    /// The open ones that have given games to a run that was found.
    pub pools: Vec<PoolStatus>,
}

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
    pub user: Option<String>,
}
