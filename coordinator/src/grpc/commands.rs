//! The calls of commands that the first release had.

use opposition_proto::control_server::Control;
use opposition_proto::runs_server::Runs;
use opposition_proto::{
    AddShardReply, Artefact, Chunk, CreateTokenRequest, GetGamesReply, GetGamesRequest, GetReportReply, Json,
    ListRunsRequest, ListShardsReply, ListTaintedPairsReply, ListTokensRequest, QueryRequest, RevokeTokenReply, RunRef,
    Shard, SteerReply, SteerRequest, SubmitRequest, TokenRef,
};
use opposition_spec::status::SummaryList;
use tonic::{Request, Response, Streaming};

use super::{Answer, json};
use crate::app::Endpoint;
use crate::scheduler::RunId;

#[tonic::async_trait]
impl Control for Endpoint {
    async fn upload(&self, request: Request<Streaming<Chunk>>) -> Answer<Artefact> {
        let (caller, mut chunks) = self.open(request)?;
        let mut upload = self.app.begin_upload(&caller)?;
        while let Some(chunk) = chunks.message().await? {
            upload.add(&chunk.data)?;
        }
        Ok(Response::new(self.app.finish_upload(upload).await?))
    }

    async fn submit(&self, request: Request<SubmitRequest>) -> Answer<RunRef> {
        let (caller, SubmitRequest { key, spec }) = self.open(request)?;
        let RunId(run) = self.app.submit(&caller, key, &spec.unwrap_or_default().text).await?;
        Ok(Response::new(RunRef { run }))
    }

    async fn get_spec(&self, request: Request<RunRef>) -> Answer<Json> {
        let (caller, RunRef { run }) = self.open(request)?;
        json(self.app.reader(&caller)?.definition(RunId(run)).await?.spec())
    }

    async fn get_status(&self, request: Request<RunRef>) -> Answer<Json> {
        let (caller, RunRef { run }) = self.open(request)?;
        json(&self.app.reader(&caller)?.report(RunId(run)).await?)
    }

    async fn list_runs(&self, request: Request<ListRunsRequest>) -> Answer<Json> {
        let (caller, ListRunsRequest { only_run }) = self.open(request)?;
        let store = self.app.reader(&caller)?;
        match only_run {
            0 => json(&store.summaries().await?),
            run => json(&SummaryList::new(vec![store.summary(RunId(run)).await?], 0)),
        }
    }

    async fn steer(&self, request: Request<SteerRequest>) -> Answer<SteerReply> {
        let (caller, request) = self.open(request)?;
        let games = Some(request.games).filter(|&games| games > 0);
        self.app.steer(&caller, RunId(request.run), request.action(), games).await?;
        Ok(Response::new(SteerReply {}))
    }

    async fn query(&self, request: Request<QueryRequest>) -> Answer<Json> {
        let (caller, QueryRequest { sql }) = self.open(request)?;
        json(&self.app.query(&caller, &sql).await?)
    }

    async fn get_games(&self, request: Request<GetGamesRequest>) -> Answer<GetGamesReply> {
        let played = self.get_played_pairs(request).await?.into_inner();
        Ok(Response::new(GetGamesReply { pairs: played.pairs.into_iter().filter_map(|pair| pair.result).collect() }))
    }

    async fn add_shard(&self, request: Request<Shard>) -> Answer<AddShardReply> {
        let (caller, shard) = self.open(request)?;
        self.app.add_shard(&caller, &shard).await?;
        Ok(Response::new(AddShardReply {}))
    }

    async fn list_shards(&self, request: Request<RunRef>) -> Answer<ListShardsReply> {
        let (caller, RunRef { run }) = self.open(request)?;
        Ok(Response::new(ListShardsReply { shards: self.app.reader(&caller)?.shards(RunId(run)).await? }))
    }

    async fn list_tainted_pairs(&self, request: Request<RunRef>) -> Answer<ListTaintedPairsReply> {
        let (caller, RunRef { run }) = self.open(request)?;
        Ok(Response::new(ListTaintedPairsReply { ranges: self.app.reader(&caller)?.tainted_pairs(RunId(run)).await? }))
    }

    async fn get_report(&self, request: Request<RunRef>) -> Answer<GetReportReply> {
        let (caller, RunRef { run }) = self.open(request)?;
        Ok(Response::new(GetReportReply { html: crate::web::report(self.app.reader(&caller)?, RunId(run)).await? }))
    }

    async fn create_token(&self, request: Request<CreateTokenRequest>) -> Answer<TokenRef> {
        let (caller, token) = self.open(request)?;
        Ok(Response::new(TokenRef { id: self.app.add_token(&caller, &token, None).await? }))
    }

    async fn list_tokens(&self, request: Request<ListTokensRequest>) -> Answer<Json> {
        let (caller, _) = self.open(request)?;
        json(&self.app.tokens(&caller).await?)
    }

    async fn revoke_token(&self, request: Request<TokenRef>) -> Answer<RevokeTokenReply> {
        let (caller, TokenRef { id }) = self.open(request)?;
        self.app.revoke_token(&caller, id).await?;
        Ok(Response::new(RevokeTokenReply {}))
    }
}
