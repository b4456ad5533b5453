//! `token`: makes, lists and revokes access tokens.

use anyhow::Result;
use clap::Subcommand;
use opposition_coordinator::new_token;
use opposition_proto::token_for;
use opposition_spec::status::{UserToken, UserTokenList};
use serde_json::json;

use crate::globals::Globals;
use crate::output::emit;
use crate::render;
use crate::session::{Purpose, Session};

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Print a new token, which cannot be shown again
    Create {
        /// An author submits runs and steers their own; an admin may do everything
        #[arg(long, value_parser = ["worker", "reader", "author", "admin"])]
        role: String,
        /// The person whose name its runs bear
        #[arg(long, value_name = "NAME", required_if_eq("role", "author"))]
        user: Option<String>,
        /// What it is for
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
        TokenCommand::Create { role, user, name } => {
            let token = token_for(&new_token(), session.certificate().await?);
            let id = session.add_token(&token, &role, &name, user.as_deref()).await?;
            emit(globals, &json!({ "id": id, "role": role, "user": user, "token": token }), |_| format!("{token}\n"))
        }
        TokenCommand::List => emit(globals, &session.tokens().await?, list),
        TokenCommand::Revoke { id } => {
            session.revoke_token(id).await?;
            emit(globals, &json!({ "id": id, "revoked": true }), |_| format!("token {id} is revoked\n"))
        }
    };
    Session::with(globals, Purpose::Ask, work).await
}

fn list(list: &UserTokenList) -> String {
    let row = |UserToken { token, user, .. }: &UserToken| {
        vec![
            token.id.to_string(),
            token.role.clone(),
            token.name.clone(),
            token.created_at.clone(),
            (if token.revoked { "revoked" } else { "valid" }).to_owned(),
            user.clone().unwrap_or_default(),
        ]
    };
    let rows: Vec<_> = list.tokens.iter().map(row).collect();
    render::table(&["id", "role", "name", "created", "state", "user"], &rows)
}
