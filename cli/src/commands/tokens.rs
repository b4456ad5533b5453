//! `token`: makes, lists and revokes access tokens.

use anyhow::Result;
use clap::Subcommand;
use opposition_coordinator::{Role, new_token};
use opposition_spec::status::{TokenInfo, TokenList};
use serde_json::json;

use crate::globals::Globals;
use crate::output::emit;
use crate::render;
use crate::session::{Purpose, Session};

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Print a new token, which cannot be shown again
    Create {
        /// worker, reader or admin
        #[arg(long)]
        role: Role,
        /// Whom it is for
        #[arg(long, default_value = "unnamed")]
        name: String,
    },
    /// List the tokens' ids and roles
    List,
    /// Refuse a token from now on
    Revoke { id: u64 },
}

pub async fn run(globals: &Globals, command: TokenCommand) -> Result<()> {
    let work = async |session: &mut Session| match command {
        TokenCommand::Create { role, name } => {
            let token = new_token();
            let id = session.add_token(&token, role, &name).await?;
            emit(globals, &json!({ "id": id, "role": role.name(), "token": token }), |_| format!("{token}\n"))
        }
        TokenCommand::List => emit(globals, &session.tokens().await?, list),
        TokenCommand::Revoke { id } => {
            session.revoke_token(id).await?;
            emit(globals, &json!({ "id": id, "revoked": true }), |_| format!("token {id} is revoked\n"))
        }
    };
    Session::with(globals, Purpose::Ask, work).await
}

fn list(list: &TokenList) -> String {
    let row = |token: &TokenInfo| {
        let state = if token.revoked { "revoked" } else { "valid" };
        vec![token.id.to_string(), token.role.clone(), token.name.clone(), token.created_at.clone(), state.to_owned()]
    };
    render::table(&["id", "role", "name", "created", "state"], &list.tokens.iter().map(row).collect::<Vec<_>>())
}
