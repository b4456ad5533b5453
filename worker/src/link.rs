//! Calls to the coordinator, with deadlines, retries and joining.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use backon::{ExponentialBuilder, Retryable};
use opposition_model::{Offer, Refusal};
use opposition_proto::fleet_client::FleetClient;
use opposition_proto::{
    Address, Connection, JoinRequest, PROTOCOL, ReleaseRequest, RunRefusal, is_transient, protocol_mismatch,
};
use tokio::sync::watch;
use tonic::{Code, Response, Status};
use tracing::{info, warn};

use crate::WorkerError;

pub(crate) const CALL_DEADLINE: Duration = Duration::from_secs(30);
const FAREWELL_DEADLINE: Duration = Duration::from_secs(1);
/// The waits between tries of a call. Jitter makes each up to twice as long, and keeps a fleet from coming back in step.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(25))
    .with_max_delay(Duration::from_secs(1))
    .with_jitter()
    .without_max_times();
/// The longest wait between tries, for a coordinator that moves within this machine.
const HANDOVER_DELAY: Duration = Duration::from_millis(50);
const SHORTEST_CONNECTION: Duration = Duration::from_secs(5);
const SHORTEST_HEARTBEAT_MS: u32 = 10;

pub(crate) type Fleet = FleetClient<Connection>;

/// A call that asking again will not mend.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CallError {
    /// The worker cannot go on.
    #[error(transparent)]
    Fatal(WorkerError),
    /// Only this request is turned down.
    #[error("{}", .0.message())]
    Rejected(Status),
}

impl CallError {
    /// Logs a rejection, and passes on what is fatal.
    pub(crate) fn tolerate(self, what: &str) -> Result<(), WorkerError> {
        match self {
            Self::Fatal(error) => return Err(error),
            Self::Rejected(status) => warn!("the coordinator rejected {what}: {}", status.message()),
        }
        Ok(())
    }
}

struct Connected {
    fleet: Fleet,
    since: Instant,
    moves: Option<watch::Receiver<Address>>,
}

pub(crate) struct Link {
    connected: Mutex<Connected>,
    coordinator: Address,
    offer: Offer,
    heartbeat_ms: AtomicU64,
    joins: AtomicU64,
    is_down: AtomicBool,
}

impl Link {
    pub(crate) fn new(address: &Address, moves: Option<watch::Receiver<Address>>, offer: Offer) -> Self {
        Self {
            connected: Mutex::new(Connected { fleet: address.fleet(), since: Instant::now(), moves }),
            coordinator: address.clone(),
            offer,
            heartbeat_ms: AtomicU64::new(0),
            joins: AtomicU64::new(0),
            is_down: AtomicBool::new(false),
        }
    }

    pub(crate) fn worker(&self) -> u64 {
        self.offer.worker
    }

    pub(crate) fn offer(&self) -> &Offer {
        &self.offer
    }

    pub(crate) fn heartbeat_interval(&self) -> Duration {
        Duration::from_millis(self.heartbeat_ms.load(Ordering::Relaxed))
    }

    /// How often we have joined. After a new join, a run's number may mean another run.
    pub(crate) fn joins(&self) -> u64 {
        self.joins.load(Ordering::Relaxed)
    }

    pub(crate) async fn join(&self) -> Result<(), WorkerError> {
        let join = |mut fleet: Fleet| async move { fleet.join(JoinRequest::from(&self.offer)).await };
        let reply = self.persist(CALL_DEADLINE, &join).await.map_err(|status| match self.classify(status) {
            CallError::Fatal(error) => error,
            CallError::Rejected(status) => self.refused(&status),
        })?;
        if let Some(reason) = protocol_mismatch("worker", PROTOCOL, reply.protocol) {
            return Err(WorkerError::Refused { coordinator: self.coordinator.to_string(), reason });
        }
        self.heartbeat_ms.store(reply.heartbeat_ms.max(SHORTEST_HEARTBEAT_MS).into(), Ordering::Relaxed);
        self.joins.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// Makes a call until it is answered, joining again if the coordinator has forgotten us.
    pub(crate) async fn call<T, F>(&self, call: impl Fn(Fleet) -> F) -> Result<T, CallError>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        self.call_within(CALL_DEADLINE, call).await
    }

    pub(crate) async fn call_within<T, F>(&self, deadline: Duration, call: impl Fn(Fleet) -> F) -> Result<T, CallError>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let joins = self.joins();
        match self.persist(deadline, &call).await {
            Err(status) if status.code() == Code::NotFound => {
                if self.joins() == joins {
                    self.join().await.map_err(CallError::Fatal)?;
                }
                self.persist(deadline, &call).await
            }
            answer => answer,
        }
        .map_err(|status| self.classify(status))
    }

    pub(crate) async fn release(&self, leases: Vec<u64>) -> Result<(), WorkerError> {
        self.send_release(leases, None).await
    }

    /// Releases the leases, and says why we cannot play their run.
    pub(crate) async fn refuse(&self, leases: Vec<u64>, run: u64, refusal: &Refusal) -> Result<(), WorkerError> {
        self.send_release(leases, Some(RunRefusal::new(run, refusal))).await
    }

    async fn send_release(&self, leases: Vec<u64>, refusal: Option<RunRefusal>) -> Result<(), WorkerError> {
        let request = &ReleaseRequest { worker: self.worker(), leases, refusal, leaving: false };
        let answer = self.call(|mut fleet| async move { fleet.release(request.clone()).await }).await;
        answer.map(drop).or_else(|error| error.tolerate("a release"))
    }

    /// One brief try: if it fails, the leases expire by themselves.
    pub(crate) async fn leave(&self, leases: Vec<u64>) {
        let request = ReleaseRequest { worker: self.worker(), leases, refusal: None, leaving: true };
        let _ = tokio::time::timeout(FAREWELL_DEADLINE, self.fleet().release(request)).await;
    }

    async fn persist<T, F>(&self, deadline: Duration, call: &impl Fn(Fleet) -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let try_once = || async {
            let answer = tokio::time::timeout(deadline, call(self.fleet())).await;
            answer.unwrap_or_else(|_| Err(no_answer()))
        };
        let answer = try_once
            .retry(if self.may_move() { BACKOFF.with_max_delay(HANDOVER_DELAY) } else { BACKOFF })
            .when(|status| is_transient(status) || status.code() == Code::ResourceExhausted)
            .notify(|status, _| self.note_outage(status))
            .await;
        if self.is_down.swap(false, Ordering::Relaxed) {
            info!("the coordinator at {} answers again", self.coordinator);
        }
        answer.map(Response::into_inner)
    }

    fn note_outage(&self, status: &Status) {
        if self.may_move() {
            return;
        }
        self.look_elsewhere();
        if !self.is_down.swap(true, Ordering::Relaxed) {
            warn!("no service from the coordinator at {} ({}); retrying", self.coordinator, status.message());
        }
    }

    fn connected(&self) -> MutexGuard<'_, Connected> {
        self.connected.lock().expect("no task panics while it holds the connection")
    }

    fn may_move(&self) -> bool {
        self.connected().moves.is_some()
    }

    fn fleet(&self) -> Fleet {
        let connected = &mut *self.connected();
        if let Some(moves) = &mut connected.moves
            && moves.has_changed().unwrap_or(false)
        {
            connected.fleet = moves.borrow_and_update().fleet();
        }
        connected.fleet.clone()
    }

    /// A balancer sends only new connections to the leader, so one that leads to a standby must be given up.
    fn look_elsewhere(&self) {
        let mut connected = self.connected();
        if connected.since.elapsed() >= SHORTEST_CONNECTION {
            connected.fleet = self.coordinator.fleet();
            connected.since = Instant::now();
        }
    }

    fn classify(&self, status: Status) -> CallError {
        let coordinator = self.coordinator.to_string();
        if let Some(reason) = opposition_proto::Distrust::causing(&status) {
            return CallError::Fatal(WorkerError::Distrusted { coordinator, reason });
        }
        CallError::Fatal(match status.code() {
            Code::Unauthenticated | Code::PermissionDenied => {
                WorkerError::Token { coordinator, reason: status.message().to_owned() }
            }
            Code::FailedPrecondition => self.refused(&status),
            Code::Unimplemented => WorkerError::NotACoordinator(coordinator),
            _ => return CallError::Rejected(status),
        })
    }

    fn refused(&self, status: &Status) -> WorkerError {
        WorkerError::Refused { coordinator: self.coordinator.to_string(), reason: status.message().to_owned() }
    }
}

pub(crate) fn no_answer() -> Status {
    Status::deadline_exceeded("no answer in time")
}

/// The standard library keys its hashers from the operating system's generator.
pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(())
}
