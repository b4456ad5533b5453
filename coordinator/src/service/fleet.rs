//! The calls of workers.

use std::sync::Arc;

use opposition_proto::fleet_server::Fleet;
use opposition_proto::{
    Artefact, Chunk, GetRulesRequest, HeartbeatReply, HeartbeatRequest, JoinReply, JoinRequest, LeaseReply,
    LeaseRequest, ReleaseReply, ReleaseRequest, ReportReply, ReportRequest, Rules,
};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};

use super::{Answer, Service};
use crate::access::Role;
use crate::leader::Call;

#[tonic::async_trait]
impl Fleet for Service {
    async fn join(&self, request: Request<JoinRequest>) -> Answer<JoinReply> {
        let introduction = self.open(request, Role::Worker)?;
        let (worker, threads) = (introduction.name.clone(), introduction.threads);
        let reply = self.leader.call(Call::Join, introduction).await?;
        tracing::info!(worker, threads, "joined");
        Ok(Response::new(reply))
    }

    async fn lease(&self, request: Request<LeaseRequest>) -> Answer<LeaseReply> {
        self.leader.call(Call::Lease, self.open(request, Role::Worker)?).await.map(Response::new)
    }

    async fn report(&self, request: Request<ReportRequest>) -> Answer<ReportReply> {
        self.leader.call(Call::Report, self.open(request, Role::Worker)?).await.map(Response::new)
    }

    async fn heartbeat(&self, request: Request<HeartbeatRequest>) -> Answer<HeartbeatReply> {
        self.leader.call(Call::Heartbeat, self.open(request, Role::Worker)?).await.map(Response::new)
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Answer<ReleaseReply> {
        self.leader.call(Call::Release, self.open(request, Role::Worker)?).await.map(Response::new)
    }

    async fn get_rules(&self, request: Request<GetRulesRequest>) -> Answer<Rules> {
        let run = self.open(request, Role::Worker)?.run;
        Ok(Response::new(self.store.spec(run).await?.rules.clone()))
    }

    type DownloadStream = ReceiverStream<Result<Chunk, Status>>;

    async fn download(&self, request: Request<Artefact>) -> Answer<Self::DownloadStream> {
        let artefact = self.open(request, Role::Worker)?;
        if !artefact.is_well_formed() || !self.store.has_artefact(&artefact).await? {
            return Err(Status::not_found("the coordinator has no such file"));
        }
        let (sender, chunks) = mpsc::channel(1);
        let store = Arc::clone(&self.store);
        tokio::spawn(async move {
            for index in 0.. {
                let Some(chunk) = store.artefact_chunk(&artefact, index).await.transpose() else { return };
                let is_error = chunk.is_err();
                if sender.send(chunk.map(|data| Chunk { data }).map_err(Status::from)).await.is_err() || is_error {
                    return;
                }
            }
        });
        Ok(Response::new(ReceiverStream::new(chunks)))
    }
}
