//! How the services reach the scheduler.

use opposition_proto::{
    Batch, Done, HeartbeatReply, HeartbeatRequest, JoinReply, JoinRequest, LeaseRequest, ReleaseRequest, ReportReply,
    ReportRequest,
};
use tokio::sync::{mpsc, oneshot, watch};

use crate::scheduler::Rejection;

pub(crate) type Reply<T> = oneshot::Sender<Result<T, Rejection>>;

pub(crate) enum Call {
    Join(JoinRequest, Reply<JoinReply>),
    Lease(LeaseRequest, Reply<Batch>),
    Report(ReportRequest, Reply<ReportReply>),
    Heartbeat(HeartbeatRequest, Reply<HeartbeatReply>),
    Release(ReleaseRequest, Reply<Done>),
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

/// Whether this coordinator is the one that schedules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Leadership {
    Starting,
    Leading,
    Standby,
    /// The database cannot be reached.
    CutOff,
}

#[derive(Clone)]
pub(crate) struct LeaderHandle {
    pub(super) calls: mpsc::Sender<Call>,
    pub leadership: watch::Receiver<Leadership>,
}

impl LeaderHandle {
    /// Returns once what the call has changed is committed.
    pub(crate) async fn call<Q, A>(&self, call: fn(Q, Reply<A>) -> Call, request: Q) -> Result<A, CallError> {
        if *self.leadership.borrow() != Leadership::Leading {
            return Err(CallError::NotLeading);
        }
        let (reply, answer) = oneshot::channel();
        self.calls.send(call(request, reply)).await.map_err(|_| CallError::NotLeading)?;
        Ok(answer.await.map_err(|_| CallError::NotLeading)??)
    }

    /// Returns once this coordinator, if it leads, has acted on the runs as they are stored.
    pub(crate) async fn nudge(&self) {
        let _ = self.call(Call::Nudge, ()).await;
    }
}
