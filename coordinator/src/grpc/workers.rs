//! The calls of workers. Those of the first release use `Fleet` alone, which is the later services less their details.

use opposition_proto::debrief_server::Debrief;
use opposition_proto::fleet_server::Fleet;
use opposition_proto::work_server::Work;
use opposition_proto::{
    Artefact, Batch, Chunk, FullRefusal, FullReport, GetRulesRequest, HeartbeatReply, HeartbeatRequest, JoinReply,
    JoinRequest, LeaseReply, LeaseRequest, Offer, ReleaseReply, ReleaseRequest, ReportReply, ReportRequest, Rules,
    Terms,
};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};

use super::Answer;
use crate::access::Role;
use crate::app::Endpoint;
use crate::leader::{Call, CallError, Reply};
use crate::scheduler::{RefusalDetails, Rejection, RunId, plain_offer};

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
impl Work for Endpoint {
    async fn enrol(&self, request: Request<Offer>) -> Answer<JoinReply> {
        let JoinRequest { name, threads, .. } = request.get_ref().introduction.clone().unwrap_or_default();
        let reply = self.pass_on(Call::Enrol, request).await?;
        tracing::info!(worker = name, threads, "joined");
        Ok(reply)
    }

    async fn lease_batch(&self, request: Request<LeaseRequest>) -> Answer<Batch> {
        self.pass_on(Call::Lease, request).await
    }

    async fn get_terms(&self, request: Request<GetRulesRequest>) -> Answer<Terms> {
        let (caller, GetRulesRequest { run }) = self.open(request)?;
        Ok(Response::new(self.app.terms(&caller, RunId(run)).await?))
    }
}

#[tonic::async_trait]
impl Debrief for Endpoint {
    async fn report_in_full(&self, request: Request<FullReport>) -> Answer<ReportReply> {
        self.pass_on(Call::Report, request.map(|full| (full.report.unwrap_or_default(), full.details))).await
    }

    async fn refuse(&self, request: Request<FullRefusal>) -> Answer<ReleaseReply> {
        let with_details = |full: FullRefusal| {
            let blame = full.blame();
            (full.release.unwrap_or_default(), RefusalDetails { blame, log: full.log })
        };
        self.pass_on(Call::Release, request.map(with_details)).await
    }
}

#[tonic::async_trait]
impl Fleet for Endpoint {
    async fn join(&self, request: Request<JoinRequest>) -> Answer<JoinReply> {
        self.enrol(request.map(plain_offer)).await
    }

    /// A worker that has only joined offers no feature, so none of its pairs names a limit.
    async fn lease(&self, request: Request<LeaseRequest>) -> Answer<LeaseReply> {
        let Batch { lease, run, assignments, .. } = self.lease_batch(request).await?.into_inner();
        let pairs = assignments.into_iter().filter_map(|assignment| assignment.pair).collect();
        Ok(Response::new(LeaseReply { lease, run, pairs }))
    }

    async fn report(&self, request: Request<ReportRequest>) -> Answer<ReportReply> {
        self.pass_on(Call::Report, request.map(|report| (report, Vec::new()))).await
    }

    async fn heartbeat(&self, request: Request<HeartbeatRequest>) -> Answer<HeartbeatReply> {
        self.pass_on(Call::Heartbeat, request).await
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Answer<ReleaseReply> {
        self.pass_on(Call::Release, request.map(|release| (release, RefusalDetails::default()))).await
    }

    async fn get_rules(&self, request: Request<GetRulesRequest>) -> Answer<Rules> {
        Ok(self.get_terms(request).await?.map(|terms| terms.rules.unwrap_or_default()))
    }

    type DownloadStream = ReceiverStream<Result<Chunk, Status>>;

    async fn download(&self, request: Request<Artefact>) -> Answer<Self::DownloadStream> {
        let (caller, artefact) = self.open(request)?;
        let mut download = self.app.begin_download(&caller, artefact).await?;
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
