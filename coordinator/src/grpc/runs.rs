//! The calls of commands that came after the first release.

use opposition_proto::control_server::Control;
use opposition_proto::runs_server::Runs;
use opposition_proto::{
    CertificateRef, Done, EditRequest, Family, FamilyRequest, FindRunsRequest, GetCertificateRequest, GetGamesRequest,
    Json, ListProjectsRequest, PastStatusRequest, PlayedPairs, ProjectRef, RunRef, SubmitRequest, TokenRef,
    UserTokenRequest,
};
use tonic::{Request, Response};

use super::{Answer, json};
use crate::app::{AppError, Endpoint, Succession};
use crate::scheduler::RunId;

fn done(outcome: Result<(), AppError>) -> Answer<Done> {
    outcome?;
    Ok(Response::new(Done::default()))
}

#[tonic::async_trait]
impl Runs for Endpoint {
    async fn submit_run(&self, request: Request<SubmitRequest>) -> Answer<RunRef> {
        self.submit(request).await
    }

    async fn get_logs(&self, request: Request<RunRef>) -> Answer<Json> {
        let (caller, RunRef { run }) = self.open(request)?;
        json(&self.app.logs(&caller, RunId(run)).await?)
    }

    async fn get_played_pairs(&self, request: Request<GetGamesRequest>) -> Answer<PlayedPairs> {
        let (caller, GetGamesRequest { run, from_pair }) = self.open(request)?;
        let mut played = PlayedPairs::default();
        played.pairs = self.app.reader(&caller)?.played_pairs(RunId(run), from_pair).await?;
        Ok(Response::new(played))
    }

    async fn submit_family(&self, request: Request<FamilyRequest>) -> Answer<Family> {
        let (caller, request) = self.open(request)?;
        let specs: Vec<&str> = request.specs.iter().map(|spec| spec.text.as_str()).collect();
        let succession = if request.are_stages { Succession::Stages } else { Succession::SideBySide };
        let mut family = Family::default();
        family.runs =
            self.app.submit_family(&caller, request.key, &specs, succession).await?.iter().map(|run| run.0).collect();
        Ok(Response::new(family))
    }

    async fn find_runs(&self, request: Request<FindRunsRequest>) -> Answer<Json> {
        let (caller, wanted) = self.open(request)?;
        json(&self.app.reader(&caller)?.find_runs(&wanted).await?)
    }

    async fn get_past_status(&self, request: Request<PastStatusRequest>) -> Answer<Json> {
        let (caller, request) = self.open(request)?;
        json(&self.app.reader(&caller)?.past_report(RunId(request.run), Some(request.games)).await?)
    }

    async fn finish(&self, request: Request<RunRef>) -> Answer<Done> {
        let (caller, RunRef { run }) = self.open(request)?;
        done(self.app.finish(&caller, RunId(run)).await)
    }

    async fn edit(&self, request: Request<EditRequest>) -> Answer<Done> {
        let (caller, edit) = self.open(request)?;
        done(self.app.edit(&caller, &edit).await)
    }

    async fn delete(&self, request: Request<Family>) -> Answer<Done> {
        let (caller, family) = self.open(request)?;
        done(self.app.delete(&caller, &family.runs.into_iter().map(RunId).collect::<Vec<_>>()).await)
    }

    async fn create_user_token(&self, request: Request<UserTokenRequest>) -> Answer<TokenRef> {
        let (caller, request) = self.open(request)?;
        let id = self.app.add_token(&caller, &request.token.unwrap_or_default(), Some(&request.user)).await?;
        Ok(Response::new(TokenRef { id }))
    }

    async fn get_certificate(&self, request: Request<GetCertificateRequest>) -> Answer<CertificateRef> {
        let (caller, _) = self.open(request)?;
        let mut certificate = CertificateRef::default();
        certificate.fingerprint = self.app.certificate(&caller).await?.to_string();
        Ok(Response::new(certificate))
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
