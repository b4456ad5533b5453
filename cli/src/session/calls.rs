//! The coordinator's calls, in the types that commands work with.

use anyhow::{Context, Result};
use opposition_coordinator::spec::{Resolved, Spec};
use opposition_coordinator::status::{Progress, RunList, RunStatus, Table, TokenList};
use opposition_coordinator::{Role, random_key, token_hash};
use opposition_proto::steer_request::Action;
use opposition_proto::{
    CHUNK_BYTES, Chunk, CreateTokenRequest, GetGamesRequest, Json, ListRunsRequest, ListTokensRequest, PairResult,
    QueryRequest, RunRef, Shard, SteerRequest, SubmitRequest, TokenRef,
};
use serde::de::DeserializeOwned;

use super::Session;

fn parse<T: DeserializeOwned>(json: Json) -> Result<T> {
    serde_json::from_str(&json.text).context("the coordinator's answer cannot be read; use the same version as it")
}

impl Session {
    pub async fn submit(&mut self, resolved: &Resolved) -> Result<u64> {
        for file in &resolved.files {
            let chunks = || file.chunks(CHUNK_BYTES).map(|data| Chunk { data: data.to_vec() }).collect::<Vec<_>>();
            self.call(async |control| control.upload(tokio_stream::iter(chunks())).await).await?;
        }
        let request = SubmitRequest { key: random_key(), spec: Some(Json { text: resolved.spec.to_json() }) };
        Ok(self.call(async |control| control.submit(request.clone()).await).await?.run)
    }

    pub async fn spec(&mut self, run: u64) -> Result<Spec> {
        Ok(Spec::from_json(&self.call(async |control| control.get_spec(RunRef { run }).await).await?.text)?)
    }

    pub async fn status(&mut self, run: u64) -> Result<RunStatus> {
        parse(self.call(async |control| control.get_status(RunRef { run }).await).await?)
    }

    pub async fn runs(&mut self) -> Result<RunList> {
        self.list(0).await
    }

    pub async fn progress(&mut self, run: u64) -> Result<Progress> {
        self.list(run).await?.runs.pop().context("the coordinator did not list the run")
    }

    async fn list(&mut self, only_run: u64) -> Result<RunList> {
        parse(self.call(async |control| control.list_runs(ListRunsRequest { only_run }).await).await?)
    }

    pub async fn steer(&mut self, run: u64, action: Action, games: Option<u64>) -> Result<()> {
        let request = SteerRequest { run, action: action.into(), games: games.unwrap_or(0) };
        self.call(async |control| control.steer(request).await).await.map(drop)
    }

    pub async fn query(&mut self, sql: &str) -> Result<Table> {
        parse(self.call(async |control| control.query(QueryRequest { sql: sql.to_owned() }).await).await?)
    }

    pub async fn games(&mut self, run: u64, from_pair: u64) -> Result<Vec<PairResult>> {
        Ok(self.call(async |control| control.get_games(GetGamesRequest { run, from_pair }).await).await?.pairs)
    }

    pub async fn shards(&mut self, run: u64) -> Result<Vec<Shard>> {
        Ok(self.call(async |control| control.list_shards(RunRef { run }).await).await?.shards)
    }

    pub async fn add_shard(&mut self, shard: &Shard) -> Result<()> {
        self.call(async |control| control.add_shard(shard.clone()).await).await.map(drop)
    }

    pub async fn report(&mut self, run: u64) -> Result<String> {
        Ok(self.call(async |control| control.get_report(RunRef { run }).await).await?.html)
    }

    pub async fn add_token(&mut self, token: &str, role: Role, name: &str) -> Result<u64> {
        let request =
            CreateTokenRequest { sha256: token_hash(token).into(), role: role.name().into(), name: name.into() };
        Ok(self.call(async |control| control.create_token(request.clone()).await).await?.id)
    }

    pub async fn tokens(&mut self) -> Result<TokenList> {
        parse(self.call(async |control| control.list_tokens(ListTokensRequest {}).await).await?)
    }

    pub async fn revoke_token(&mut self, id: u64) -> Result<()> {
        self.call(async |control| control.revoke_token(TokenRef { id }).await).await.map(drop)
    }
}
