//! The coordinator's services, and the way back to `Fleet` where it lacks the newer ones.
//!
//! A coordinator may be upgraded or downgraded while we run. So each call tries the newer service first, and what it
//! learns of one that is missing holds only for a minute, or until we join again or the connection breaks.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use opposition_core::Edition;
use opposition_proto::debrief_client::DebriefClient;
use opposition_proto::fleet_client::FleetClient;
use opposition_proto::work_client::WorkClient;
use opposition_proto::{
    Address, Assignment, Batch, Blame, Connection, FullRefusal, FullReport, GetRulesRequest, JoinReply, LeaseReply,
    LeaseRequest, MAX_MESSAGE_BYTES, Offer, ReleaseReply, ReportReply, Terms,
};
use tonic::{Code, Response, Status};

type Answer<T> = Result<Response<T>, Status>;

const MEMORY_OF_MISSING_SERVICE: Duration = Duration::from_secs(60);

/// When the coordinator last answered that it lacks a service.
#[derive(Clone, Default)]
struct Missing(Arc<Mutex<Option<Instant>>>);

impl Missing {
    /// Makes a call of this service, or returns `None` if the coordinator lacks it.
    async fn unless_missing<T>(&self, call: impl Future<Output = Answer<T>>) -> Option<Answer<T>> {
        if self.since().is_some_and(|since| since.elapsed() < MEMORY_OF_MISSING_SERVICE) {
            return None;
        }
        let answer = call.await;
        if answer.as_ref().is_err_and(|status| status.code() == Code::Unimplemented) {
            *self.since() = Some(Instant::now());
            return None;
        }
        Some(answer)
    }

    fn since(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().expect("no task panics while it holds the time")
    }
}

#[derive(Clone)]
pub(crate) struct Services {
    pub fleet: FleetClient<Connection>,
    work: WorkClient<Connection>,
    debrief: DebriefClient<Connection>,
    work_missing: Missing,
    debrief_missing: Missing,
    /// We last joined through `Fleet`, so the coordinator has not heard our offer.
    joined_without_offer: Arc<AtomicBool>,
    /// It has just answered a call of `Work`.
    can_hear_offer: Arc<AtomicBool>,
}

impl Services {
    pub fn new(address: &Address) -> Self {
        let connection = address.connection();
        Self {
            fleet: FleetClient::new(connection.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES),
            work: WorkClient::new(connection.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES),
            debrief: DebriefClient::new(connection),
            work_missing: Missing::default(),
            debrief_missing: Missing::default(),
            joined_without_offer: Arc::default(),
            can_hear_offer: Arc::default(),
        }
    }

    /// The same services on a connection of their own.
    pub fn reconnected(&self, address: &Address) -> Self {
        let Self { fleet, work, debrief, .. } = Self::new(address);
        Self { fleet, work, debrief, ..self.clone() }
    }

    /// Another build of the coordinator may answer from now on.
    pub fn forget_what_is_missing(&self) {
        *self.work_missing.since() = None;
        *self.debrief_missing.since() = None;
    }

    pub async fn join(mut self, offer: Offer) -> Answer<JoinReply> {
        self.forget_what_is_missing();
        self.can_hear_offer.store(false, Ordering::Relaxed);
        let mut introduction = offer.introduction.clone().unwrap_or_default();
        if let Some(core) = &mut introduction.core {
            core.bench_nodes = bench_without_offer();
        }
        match self.work_missing.unless_missing(self.work.enrol(offer)).await {
            Some(answer) => answer.inspect(|_| self.joined_without_offer.store(false, Ordering::Relaxed)),
            None => {
                self.joined_without_offer.store(true, Ordering::Relaxed);
                self.fleet.join(introduction).await
            }
        }
    }

    /// An upgraded coordinator may remember us from before. It must still hear our offer, by another join.
    pub fn should_offer_again(&self) -> bool {
        self.can_hear_offer.swap(false, Ordering::Relaxed) && self.joined_without_offer.load(Ordering::Relaxed)
    }

    pub async fn lease(mut self, request: LeaseRequest) -> Answer<Batch> {
        match self.work_missing.unless_missing(self.work.lease_batch(request.clone())).await {
            Some(answer) => answer.inspect(|_| self.can_hear_offer.store(true, Ordering::Relaxed)),
            None => Ok(self.fleet.lease(request).await?.map(batch_of)),
        }
    }

    /// This always tries `Work`, since rules without their terms could be played by the wrong arbiter.
    pub async fn terms(mut self, run: u64) -> Answer<Terms> {
        let request = GetRulesRequest { run };
        match self.work.get_terms(request).await {
            Err(status) if status.code() == Code::Unimplemented => {
                let mut terms = Terms::default();
                terms.rules = Some(self.fleet.get_rules(request).await?.into_inner());
                terms.arbiter = 1;
                terms.built_in_bench = bench_without_offer();
                Ok(Response::new(terms))
            }
            answer => answer,
        }
    }

    pub async fn report(mut self, report: &FullReport) -> Answer<ReportReply> {
        // Most reports have no details, and `Fleet` takes those from workers of any age.
        if !report.details.is_empty()
            && let Some(answer) = self.debrief_missing.unless_missing(self.debrief.report_in_full(report.clone())).await
        {
            return answer;
        }
        self.fleet.report(report.report.clone().unwrap_or_default()).await
    }

    /// `Fleet` takes every refusal as final. So it hears of a passing fault only if that has become `lasting`.
    pub async fn refuse(mut self, refusal: &FullRefusal, lasting: bool) -> Answer<ReleaseReply> {
        if let Some(answer) = self.debrief_missing.unless_missing(self.debrief.refuse(refusal.clone())).await {
            return answer;
        }
        let mut release = refusal.release.clone().unwrap_or_default();
        if refusal.blame() == Blame::Passing && !lasting {
            release.refusal = None;
        }
        self.fleet.release(release).await
    }
}

/// A coordinator that hears no offer knows of one built-in engine for each worker, so we are the one of its own age.
fn bench_without_offer() -> u64 {
    Edition::all().last().unwrap_or_default().signature()
}

fn batch_of(reply: LeaseReply) -> Batch {
    let assignment = |pair| {
        let mut assignment = Assignment::default();
        assignment.pair = Some(pair);
        assignment
    };
    let mut batch = Batch::default();
    batch.lease = reply.lease;
    batch.run = reply.run;
    batch.assignments = reply.pairs.into_iter().map(assignment).collect();
    batch
}
