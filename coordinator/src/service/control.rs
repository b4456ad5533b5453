//! The calls of commands.

use opposition_proto::control_server::Control;
use opposition_proto::{
    AddShardReply, Artefact, Chunk, CreateTokenRequest, GetGamesReply, GetGamesRequest, GetReportReply, Json,
    ListRunsRequest, ListShardsReply, ListTokensRequest, MAX_ARTEFACT_BYTES, QueryRequest, RevokeTokenReply, RunRef,
    Shard, SteerReply, SteerRequest, SubmitRequest, TokenRef,
};
use tonic::{Request, Response, Status, Streaming};

use super::{Answer, Service};
use crate::access::Role;
use crate::spec::{Spec, SpecError, check_name};
use crate::status::{RunList, TokenList};

impl From<SpecError> for Status {
    fn from(error: SpecError) -> Self {
        Self::invalid_argument(error.to_string())
    }
}

fn json(value: &impl serde::Serialize) -> Answer<Json> {
    Ok(Response::new(Json { text: serde_json::to_string(value).expect("a status is plain data") }))
}

#[tonic::async_trait]
impl Control for Service {
    async fn upload(&self, request: Request<Streaming<Chunk>>) -> Answer<Artefact> {
        let mut chunks = self.open(request, Role::Admin)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = chunks.message().await? {
            bytes.extend(chunk.data);
            if bytes.len() as u64 > MAX_ARTEFACT_BYTES {
                return Err(Status::invalid_argument(format!(
                    "a file can be at most {} MiB",
                    MAX_ARTEFACT_BYTES >> 20
                )));
            }
        }
        Ok(Response::new(self.store.put_artefact(&bytes).await?))
    }

    async fn submit(&self, request: Request<SubmitRequest>) -> Answer<RunRef> {
        let SubmitRequest { key, spec } = self.open(request, Role::Admin)?;
        let spec = Spec::from_json(&spec.unwrap_or_default().text)?;
        let run = self.store.submit(key, &spec).await?;
        tracing::info!(run, name = spec.name, "submitted");
        self.leader.nudge().await;
        Ok(Response::new(RunRef { run }))
    }

    async fn get_spec(&self, request: Request<RunRef>) -> Answer<Json> {
        let run = self.open(request, Role::Reader)?.run;
        json(&*self.store.spec(run).await?)
    }

    async fn get_status(&self, request: Request<RunRef>) -> Answer<Json> {
        let run = self.open(request, Role::Reader)?.run;
        json(&self.store.status(run).await?)
    }

    async fn list_runs(&self, request: Request<ListRunsRequest>) -> Answer<Json> {
        let only_run = Some(self.open(request, Role::Reader)?.only_run).filter(|&run| run > 0);
        json(&RunList { runs: self.store.progress(only_run).await? })
    }

    async fn steer(&self, request: Request<SteerRequest>) -> Answer<SteerReply> {
        let request = self.open(request, Role::Admin)?;
        self.store.steer(request.run, request.action(), request.games).await?;
        self.leader.nudge().await;
        Ok(Response::new(SteerReply {}))
    }

    async fn query(&self, request: Request<QueryRequest>) -> Answer<Json> {
        let is_admin = self.admit(&request, Role::Reader)? == Role::Admin;
        json(&self.store.query(&request.get_ref().sql, is_admin).await?)
    }

    async fn get_games(&self, request: Request<GetGamesRequest>) -> Answer<GetGamesReply> {
        let GetGamesRequest { run, from_pair } = self.open(request, Role::Reader)?;
        Ok(Response::new(GetGamesReply { pairs: self.store.games(run, from_pair).await? }))
    }

    async fn add_shard(&self, request: Request<Shard>) -> Answer<AddShardReply> {
        self.store.add_shard(&self.open(request, Role::Admin)?).await?;
        Ok(Response::new(AddShardReply {}))
    }

    async fn list_shards(&self, request: Request<RunRef>) -> Answer<ListShardsReply> {
        let run = self.open(request, Role::Reader)?.run;
        Ok(Response::new(ListShardsReply { shards: self.store.shards(run).await? }))
    }

    async fn get_report(&self, request: Request<RunRef>) -> Answer<GetReportReply> {
        let run = self.open(request, Role::Reader)?.run;
        Ok(Response::new(GetReportReply { html: crate::web::report(&self.store, run).await? }))
    }

    async fn create_token(&self, request: Request<CreateTokenRequest>) -> Answer<TokenRef> {
        let CreateTokenRequest { sha256, role, name } = self.open(request, Role::Admin)?;
        let hash = sha256.try_into().map_err(|_| Status::invalid_argument("a token's hash has 32 bytes"))?;
        check_name(&name)?;
        let id = self.store.add_token(&hash, role.parse().map_err(Status::invalid_argument)?, &name).await?;
        self.tokens.replace(self.store.valid_tokens().await?);
        Ok(Response::new(TokenRef { id }))
    }

    async fn list_tokens(&self, request: Request<ListTokensRequest>) -> Answer<Json> {
        self.open(request, Role::Admin)?;
        json(&TokenList { tokens: self.store.tokens().await? })
    }

    async fn revoke_token(&self, request: Request<TokenRef>) -> Answer<RevokeTokenReply> {
        let id = self.open(request, Role::Admin)?.id;
        self.store.revoke_token(id).await?;
        self.tokens.replace(self.store.valid_tokens().await?);
        Ok(Response::new(RevokeTokenReply {}))
    }
}
