//! How the services reach the scheduler.

use opposition_proto::{
    Batch, HeartbeatReply, HeartbeatRequest, JoinReply, LeaseRequest, Offer, PairDetails, ReleaseReply, ReleaseRequest,
    ReportReply, ReportRequest,
};
use tokio::sync::{mpsc, oneshot, watch};

use crate::scheduler::{RefusalDetails, Rejection};

pub(crate) type Reply<T> = oneshot::Sender<Result<T, Rejection>>;

pub(crate) enum Call {
    Enrol(Offer, Reply<JoinReply>),
    Lease(LeaseRequest, Reply<Batch>),
    Report((ReportRequest, Vec<PairDetails>), Reply<ReportReply>),
    Heartbeat(HeartbeatRequest, Reply<HeartbeatReply>),
    Release((ReleaseRequest, RefusalDetails), Reply<ReleaseReply>),
    /// A command has changed a run.
    Nudge((), Reply<()>),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CallError {
    #[error("this coordinator is not scheduling: it stands by, or has lost its database")]
    NotLeading,
    #[error(transparent)]
    Rejected(#[from] Rejection),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Starting,
    Leading,
    Standby,
    /// The database cannot be reached.
    CutOff,
}

#[derive(Clone)]
pub(crate) struct LeaderHandle {
    pub(super) calls: mpsc::Sender<Call>,
    pub standing: watch::Receiver<Standing>,
}

impl LeaderHandle {
    /// Returns once what the call has changed is committed.
    pub async fn call<Q, A>(&self, call: fn(Q, Reply<A>) -> Call, request: Q) -> Result<A, CallError> {
        if *self.standing.borrow() != Standing::Leading {
            return Err(CallError::NotLeading);
        }
        let (reply, answer) = oneshot::channel();
        self.calls.send(call(request, reply)).await.map_err(|_| CallError::NotLeading)?;
        Ok(answer.await.map_err(|_| CallError::NotLeading)??)
    }

    /// Returns once this coordinator, if it leads, has acted on the runs as they are stored.
    pub async fn nudge(&self) {
        let _ = self.call(Call::Nudge, ()).await;
    }
}
