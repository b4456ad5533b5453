//! Calls to the coordinator, with deadlines, retries and joining.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use opposition_proto::{Address, FullRefusal, Offer, Refusal, ReleaseRequest, is_transient};
use tonic::{Code, Response, Status};
use tracing::{info, warn};

use crate::WorkerError;
use crate::runs::Refused;
use crate::services::Services;

pub(crate) const CALL_DEADLINE: Duration = Duration::from_secs(30);
const FAREWELL_DEADLINE: Duration = Duration::from_secs(1);
const FIRST_BACKOFF: Duration = Duration::from_millis(50);
pub(crate) const LONGEST_BACKOFF: Duration = Duration::from_secs(2);
const SHORTEST_CONNECTION: Duration = Duration::from_secs(5);
const SHORTEST_HEARTBEAT_MS: u32 = 10;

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
    pub fn tolerate(self, what: &str) -> Result<(), WorkerError> {
        match self {
            Self::Fatal(error) => return Err(error),
            Self::Rejected(status) => warn!("the coordinator rejected {what}: {}", status.message()),
        }
        Ok(())
    }
}

struct Connected {
    services: Services,
    since: Instant,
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
    pub fn new(address: &Address, offer: Offer) -> Self {
        Self {
            connected: Mutex::new(Connected { services: Services::new(address), since: Instant::now() }),
            coordinator: address.clone(),
            offer,
            heartbeat_ms: AtomicU64::new(0),
            joins: AtomicU64::new(0),
            is_down: AtomicBool::new(false),
        }
    }

    pub fn worker(&self) -> u64 {
        self.offer.introduction.as_ref().map_or(0, |introduction| introduction.worker)
    }

    pub fn heartbeat_interval(&self) -> Duration {
        Duration::from_millis(self.heartbeat_ms.load(Ordering::Relaxed))
    }

    /// How often we have joined. After a new join, a run's number may mean another run.
    pub fn joins(&self) -> u64 {
        self.joins.load(Ordering::Relaxed)
    }

    pub async fn join(&self) -> Result<(), WorkerError> {
        let join = |services: Services| services.join(self.offer.clone());
        let reply = self.persist(CALL_DEADLINE, &join).await.map_err(|status| match self.classify(status) {
            CallError::Fatal(error) => error,
            CallError::Rejected(status) => self.refused(&status),
        })?;
        self.heartbeat_ms.store(reply.heartbeat_ms.max(SHORTEST_HEARTBEAT_MS).into(), Ordering::Relaxed);
        self.joins.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// Joins again if the coordinator has been upgraded, and has yet to hear what we offer.
    pub async fn renew_offer(&self) -> Result<(), WorkerError> {
        if self.services().should_offer_again() { self.join().await } else { Ok(()) }
    }

    /// Makes a call until it is answered, joining again if the coordinator has forgotten us.
    pub async fn call<T, F>(&self, call: impl Fn(Services) -> F) -> Result<T, CallError>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        self.call_within(CALL_DEADLINE, call).await
    }

    pub async fn call_within<T, F>(&self, deadline: Duration, call: impl Fn(Services) -> F) -> Result<T, CallError>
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

    pub async fn release(&self, leases: Vec<u64>) -> Result<(), WorkerError> {
        let request = &ReleaseRequest { worker: self.worker(), leases, refusal: None, leaving: false };
        let answer = self.call(|mut services| async move { services.fleet.release(request.clone()).await }).await;
        answer.map(drop).or_else(|error| error.tolerate("a release"))
    }

    /// Releases the leases, and says why we cannot play their run.
    pub async fn refuse(&self, leases: Vec<u64>, refused: &Refused) -> Result<(), WorkerError> {
        let reason = Refusal { run: refused.run, reason: refused.error.to_string() };
        let mut refusal = FullRefusal::default();
        refusal.release = Some(ReleaseRequest { worker: self.worker(), leases, refusal: Some(reason), leaving: false });
        refusal.set_blame(refused.error.blame());
        refusal.log = refused.error.log().to_owned();
        let answer = self.call(|services| services.refuse(&refusal, refused.is_lasting)).await;
        answer.map(drop).or_else(|error| error.tolerate("a refusal"))
    }

    /// One brief try: if it fails, the leases expire by themselves.
    pub async fn leave(&self, leases: Vec<u64>) {
        let request = ReleaseRequest { worker: self.worker(), leases, refusal: None, leaving: true };
        let _ = tokio::time::timeout(FAREWELL_DEADLINE, self.services().fleet.release(request)).await;
    }

    async fn persist<T, F>(&self, deadline: Duration, call: &impl Fn(Services) -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let mut backoff = FIRST_BACKOFF;
        loop {
            let answer = tokio::time::timeout(deadline, call(self.services())).await;
            match answer.unwrap_or_else(|_| Err(no_answer())) {
                Err(status) if is_transient(&status) || status.code() == Code::ResourceExhausted => {
                    self.look_elsewhere();
                    if !self.is_down.swap(true, Ordering::Relaxed) {
                        warn!(
                            "no service from the coordinator at {} ({}); retrying",
                            self.coordinator,
                            status.message()
                        );
                    }
                }
                answer => {
                    if self.is_down.swap(false, Ordering::Relaxed) {
                        info!("the coordinator at {} answers again", self.coordinator);
                    }
                    return answer.map(Response::into_inner);
                }
            }
            // Jitter keeps a fleet from coming back in step.
            tokio::time::sleep(backoff.mul_f64(0.5 + (random() % 500) as f64 / 1000.0)).await;
            backoff = LONGEST_BACKOFF.min(2 * backoff);
        }
    }

    fn connected(&self) -> MutexGuard<'_, Connected> {
        self.connected.lock().expect("no task panics while it holds the connection")
    }

    fn services(&self) -> Services {
        self.connected().services.clone()
    }

    /// A balancer sends only new connections to the leader, so one that leads to a standby must be given up.
    fn look_elsewhere(&self) {
        let mut connected = self.connected();
        connected.services.forget_what_is_missing();
        if connected.since.elapsed() >= SHORTEST_CONNECTION {
            connected.services = connected.services.reconnected(&self.coordinator);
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
