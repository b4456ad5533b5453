//! The calls of commands.

use opposition_proto::control_server::Control;
use opposition_proto::{
    Artefact, CertificateRef, Chunk, CreateTokenRequest, Done, EditRequest, FindRunsRequest, GetCertificateRequest,
    GetGamesReply, GetGamesRequest, GetReportReply, Json, ListProjectsRequest, ListShardsReply, ListTaintedPairsReply,
    ListTokensRequest, ProjectRef, QueryRequest, RunRef, RunRefs, Shard, StatusRequest, SteerRequest, SubmitRequest,
    TokenRef,
};
use tonic::{Request, Response, Streaming};

use super::{Answer, json};
use crate::app::{AppError, Endpoint};
use crate::scheduler::RunId;

fn done(result: Result<(), AppError>) -> Answer<Done> {
    result?;
    Ok(Response::new(Done {}))
}

#[tonic::async_trait]
impl Control for Endpoint {
    async fn upload(&self, request: Request<Streaming<Chunk>>) -> Answer<Artefact> {
        let (caller, mut chunks) = self.open(request)?;
        let mut upload = self.app.begin_upload(&caller)?;
        while let Some(chunk) = chunks.message().await? {
            upload.add(&chunk.data)?;
        }
        Ok(Response::new(Artefact::from(&self.app.finish_upload(upload).await?)))
    }

    async fn submit(&self, request: Request<SubmitRequest>) -> Answer<RunRefs> {
        let (caller, SubmitRequest { key, runs, are_stages }) = self.open(request)?;
        let texts: Vec<&str> = runs.iter().map(|run| run.text.as_str()).collect();
        let queued = self.app.submit(&caller, key, &texts, are_stages).await?;
        Ok(Response::new(RunRefs { runs: queued.iter().map(|run| run.0).collect() }))
    }

    async fn get_run(&self, request: Request<RunRef>) -> Answer<Json> {
        let (caller, RunRef { run }) = self.open(request)?;
        json(&*self.app.reader(&caller)?.definition(RunId(run)).await?)
    }

    async fn get_status(&self, request: Request<StatusRequest>) -> Answer<Json> {
        let (caller, StatusRequest { run, games }) = self.open(request)?;
        json(&self.app.reader(&caller)?.past_status(RunId(run), games).await?)
    }

    async fn find_runs(&self, request: Request<FindRunsRequest>) -> Answer<Json> {
        let (caller, wanted) = self.open(request)?;
        json(&self.app.reader(&caller)?.find_runs(&wanted).await?)
    }

    async fn get_logs(&self, request: Request<RunRef>) -> Answer<Json> {
        let (caller, RunRef { run }) = self.open(request)?;
        json(&self.app.reader(&caller)?.logs(RunId(run)).await?)
    }

    async fn get_games(&self, request: Request<GetGamesRequest>) -> Answer<GetGamesReply> {
        let (caller, GetGamesRequest { run, from_pair }) = self.open(request)?;
        let played = self.app.reader(&caller)?.played_pairs(RunId(run), from_pair).await?;
        Ok(Response::new(GetGamesReply { pairs: played.iter().map(Into::into).collect() }))
    }

    async fn get_report(&self, request: Request<RunRef>) -> Answer<GetReportReply> {
        let (caller, RunRef { run }) = self.open(request)?;
        Ok(Response::new(GetReportReply { html: crate::web::report(self.app.reader(&caller)?, RunId(run)).await? }))
    }

    async fn query(&self, request: Request<QueryRequest>) -> Answer<Json> {
        let (caller, QueryRequest { sql }) = self.open(request)?;
        json(&self.app.query(&caller, &sql).await?)
    }

    async fn steer(&self, request: Request<SteerRequest>) -> Answer<Done> {
        let (caller, request) = self.open(request)?;
        done(self.app.steer(&caller, RunId(request.run), request.action(), request.games).await)
    }

    async fn finish(&self, request: Request<RunRef>) -> Answer<Done> {
        let (caller, RunRef { run }) = self.open(request)?;
        done(self.app.finish(&caller, RunId(run)).await)
    }

    async fn edit(&self, request: Request<EditRequest>) -> Answer<Done> {
        let (caller, edit) = self.open(request)?;
        done(self.app.edit(&caller, &edit).await)
    }

    async fn delete(&self, request: Request<RunRefs>) -> Answer<Done> {
        let (caller, RunRefs { runs }) = self.open(request)?;
        done(self.app.delete(&caller, &runs.into_iter().map(RunId).collect::<Vec<_>>()).await)
    }

    async fn add_shard(&self, request: Request<Shard>) -> Answer<Done> {
        let (caller, shard) = self.open(request)?;
        done(self.app.add_shard(&caller, &shard).await)
    }

    async fn list_shards(&self, request: Request<RunRef>) -> Answer<ListShardsReply> {
        let (caller, RunRef { run }) = self.open(request)?;
        Ok(Response::new(ListShardsReply { shards: self.app.reader(&caller)?.shards(RunId(run)).await? }))
    }

    async fn list_tainted_pairs(&self, request: Request<RunRef>) -> Answer<ListTaintedPairsReply> {
        let (caller, RunRef { run }) = self.open(request)?;
        Ok(Response::new(ListTaintedPairsReply { ranges: self.app.reader(&caller)?.tainted_pairs(RunId(run)).await? }))
    }

    async fn create_token(&self, request: Request<CreateTokenRequest>) -> Answer<TokenRef> {
        let (caller, token) = self.open(request)?;
        Ok(Response::new(TokenRef { id: self.app.add_token(&caller, &token).await? }))
    }

    async fn list_tokens(&self, request: Request<ListTokensRequest>) -> Answer<Json> {
        let (caller, _) = self.open(request)?;
        json(&self.app.tokens(&caller).await?)
    }

    async fn revoke_token(&self, request: Request<TokenRef>) -> Answer<Done> {
        let (caller, TokenRef { id }) = self.open(request)?;
        done(self.app.revoke_token(&caller, id).await)
    }

    async fn get_certificate(&self, request: Request<GetCertificateRequest>) -> Answer<CertificateRef> {
        let (caller, _) = self.open(request)?;
        Ok(Response::new(CertificateRef { fingerprint: self.app.certificate(&caller).await?.to_string() }))
    }

    async fn add_project(&self, request: Request<Json>) -> Answer<Done> {
        let (caller, project) = self.open(request)?;
        done(self.app.add_project(&caller, &project.text).await)
    }

    async fn list_projects(&self, request: Request<ListProjectsRequest>) -> Answer<Json> {
        let (caller, _) = self.open(request)?;
        json(&self.app.projects(&caller).await?)
    }

    async fn remove_project(&self, request: Request<ProjectRef>) -> Answer<Done> {
        let (caller, project) = self.open(request)?;
        done(self.app.remove_project(&caller, &project.name).await)
    }
}
