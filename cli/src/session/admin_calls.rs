//! The coordinator's calls about tokens and projects.

use anyhow::Result;
use opposition_coordinator::token_hash;
use opposition_proto::{
    CreateTokenRequest, Fingerprint, GetCertificateRequest, Json, ListProjectsRequest, ListTokensRequest, ProjectRef,
    TokenRef, UserTokenRequest,
};
use opposition_spec::project::{ProjectList, RegisteredProject};
use opposition_spec::status::UserTokenList;

use super::Session;
use super::calls::parse;

impl Session {
    /// The certificate that new tokens name.
    pub async fn certificate(&mut self) -> Result<Fingerprint> {
        let named = self.call(async |clients| clients.runs.get_certificate(GetCertificateRequest::default()).await);
        Ok(named.await?.fingerprint.parse()?)
    }

    pub async fn add_token(&mut self, token: &str, role: &str, name: &str, user: Option<&str>) -> Result<u64> {
        let token = CreateTokenRequest { sha256: token_hash(token).into(), role: role.into(), name: name.into() };
        let Some(user) = user else {
            return Ok(self.call(async |clients| clients.control.create_token(token.clone()).await).await?.id);
        };
        let mut request = UserTokenRequest::default();
        request.token = Some(token);
        request.user = user.to_owned();
        Ok(self.call(async |clients| clients.runs.create_user_token(request.clone()).await).await?.id)
    }

    pub async fn tokens(&mut self) -> Result<UserTokenList> {
        parse(self.call(async |clients| clients.control.list_tokens(ListTokensRequest {}).await).await?)
    }

    pub async fn revoke_token(&mut self, id: u64) -> Result<()> {
        self.call(async |clients| clients.control.revoke_token(TokenRef { id }).await).await.map(drop)
    }

    pub async fn add_project(&mut self, project: &RegisteredProject, files: &[Vec<u8>]) -> Result<()> {
        self.upload(files).await?;
        self.call(async |clients| clients.runs.add_project(Json { text: project.to_json() }).await).await.map(drop)
    }

    pub async fn projects(&mut self) -> Result<ProjectList> {
        parse(self.call(async |clients| clients.runs.list_projects(ListProjectsRequest::default()).await).await?)
    }

    pub async fn remove_project(&mut self, name: &str) -> Result<()> {
        let mut project = ProjectRef::default();
        project.name = name.to_owned();
        self.call(async |clients| clients.runs.remove_project(project.clone()).await).await.map(drop)
    }
}
