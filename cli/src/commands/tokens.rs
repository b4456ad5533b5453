//! `token`: makes, lists and revokes access tokens.

use anyhow::Result;
use clap::Subcommand;
use opposition_coordinator::{new_token, token_hash};
use opposition_model::status::{TokenInfo, TokenList};
use opposition_proto::{CreateTokenRequest, GetCertificateRequest, ListTokensRequest, TokenRef, token_for};
use serde_json::json;

use crate::globals::Globals;
use crate::output::emit;
use crate::render;
use crate::session::Session;

#[derive(Subcommand)]
pub(crate) enum TokenCommand {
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

pub(crate) async fn run(globals: &Globals, command: TokenCommand) -> Result<()> {
    let work = async |session: &mut Session| match command {
        TokenCommand::Create { role, user, name } => {
            let certificate =
                session.call(async |client| client.get_certificate(GetCertificateRequest {}).await).await?;
            let token = token_for(&new_token(), certificate.fingerprint.parse()?);
            let sha256 = token_hash(&token).into();
            let request = CreateTokenRequest { sha256, role: role.clone(), name, user: user.clone() };
            let id = session.call(async |client| client.create_token(request.clone()).await).await?.id;
            emit(globals, &json!({ "id": id, "role": role, "user": user, "token": token }), |_| format!("{token}\n"))
        }
        TokenCommand::List => {
            let tokens = session.read(async |client| client.list_tokens(ListTokensRequest {}).await).await?;
            emit(globals, &tokens, list)
        }
        TokenCommand::Revoke { id } => {
            session.call(async |client| client.revoke_token(TokenRef { id }).await).await?;
            emit(globals, &json!({ "id": id, "revoked": true }), |_| format!("token {id} is revoked\n"))
        }
    };
    Session::ask(globals, work).await
}

fn list(list: &TokenList) -> String {
    let row = |token: &TokenInfo| {
        vec![
            token.id.to_string(),
            token.role.clone(),
            token.name.clone(),
            token.created_at.clone(),
            (if token.revoked { "revoked" } else { "valid" }).to_owned(),
            token.user.clone().unwrap_or_default(),
        ]
    };
    let rows: Vec<_> = list.tokens.iter().map(row).collect();
    render::table(&["id", "role", "name", "created", "state", "user"], &rows)
}
