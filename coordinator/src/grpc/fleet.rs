//! The calls of workers.

use opposition_model::MatchupId;
use opposition_proto::fleet_server::Fleet;
use opposition_proto::{
    Artefact, Batch, Chunk, Done, HeartbeatReply, HeartbeatRequest, JoinReply, JoinRequest, Json, LeaseRequest,
    MatchupRef, ReleaseRequest, ReportReply, ReportRequest,
};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};

use super::{Answer, json};
use crate::access::Role;
use crate::app::Endpoint;
use crate::leader::{Call, CallError, Reply};
use crate::scheduler::{Rejection, RunId};

impl From<CallError> for Status {
    fn from(error: CallError) -> Self {
        let message = error.to_string();
        match error {
            CallError::NotLeading => Self::unavailable(message),
            CallError::Rejected(Rejection::Malformed(_)) => Self::invalid_argument(message),
            CallError::Rejected(Rejection::UnknownWorker) => Self::not_found(message),
            CallError::Rejected(Rejection::Quarantined(_)) => Self::failed_precondition(message),
        }
    }
}

impl Endpoint {
    /// Passes a worker's call on to the leader.
    async fn pass_on<Q, A>(&self, call: fn(Q, Reply<A>) -> Call, request: Request<Q>) -> Answer<A> {
        let (caller, message) = self.open(request)?;
        caller.require(Role::Worker)?;
        Ok(Response::new(self.app.leader().call(call, message).await?))
    }
}

#[tonic::async_trait]
impl Fleet for Endpoint {
    async fn join(&self, request: Request<JoinRequest>) -> Answer<JoinReply> {
        let JoinRequest { name, threads, .. } = request.get_ref().clone();
        let reply = self.pass_on(Call::Join, request).await?;
        tracing::info!(worker = name, threads, "joined");
        Ok(reply)
    }

    async fn lease(&self, request: Request<LeaseRequest>) -> Answer<Batch> {
        self.pass_on(Call::Lease, request).await
    }

    async fn report(&self, request: Request<ReportRequest>) -> Answer<ReportReply> {
        self.pass_on(Call::Report, request).await
    }

    async fn heartbeat(&self, request: Request<HeartbeatRequest>) -> Answer<HeartbeatReply> {
        self.pass_on(Call::Heartbeat, request).await
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Answer<Done> {
        self.pass_on(Call::Release, request).await
    }

    async fn get_matchup(&self, request: Request<MatchupRef>) -> Answer<Json> {
        let (caller, MatchupRef { run, matchup }) = self.open(request)?;
        json(&self.app.matchup(&caller, RunId(run), MatchupId(matchup as usize)).await?)
    }

    type DownloadStream = ReceiverStream<Result<Chunk, Status>>;

    async fn download(&self, request: Request<Artefact>) -> Answer<Self::DownloadStream> {
        let (caller, artefact) = self.open(request)?;
        let mut download = self.app.begin_download(&caller, artefact.try_into()?).await?;
        let (sender, chunks) = mpsc::channel(1);
        tokio::spawn(async move {
            while let Some(chunk) = download.next_chunk().await.transpose() {
                let is_error = chunk.is_err();
                if sender.send(chunk.map(|data| Chunk { data }).map_err(Status::from)).await.is_err() || is_error {
                    return;
                }
            }
        });
        Ok(Response::new(ReceiverStream::new(chunks)))
    }
}
