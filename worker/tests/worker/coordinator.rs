//! Just enough of a coordinator to see what a worker does.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use opposition_proto::debrief_server::{Debrief, DebriefServer};
use opposition_proto::fleet_server::{Fleet, FleetServer};
use opposition_proto::work_server::{Work, WorkServer};
use opposition_proto::*;
use opposition_worker::{Config, Options, Summary, WorkerError};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tonic::transport::server::{Server, TcpIncoming};
use tonic::{Request, Response, Status};

use crate::support::*;

const LONG_POLL: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct State {
    /// It has only `Fleet`, as the first release does.
    pub is_old: bool,
    pub terms: BTreeMap<u64, Terms>,
    /// The pairs that have a limit of their own, by number.
    pub limits: BTreeMap<u64, Limit>,
    /// Batches to hand out. A released batch goes back to the end, unless its run was refused.
    pub batches: VecDeque<(u64, Vec<Pair>)>,
    /// The live leases, with their unreported pairs.
    pub leases: BTreeMap<u64, (u64, Vec<Pair>)>,
    pub files: BTreeMap<String, Vec<u8>>,
    /// The answer to every call, while it is set.
    pub outage: Option<Status>,
    pub knows_worker: bool,

    pub joins: Vec<JoinRequest>,
    pub offers: Vec<Offer>,
    pub lease_requests: Vec<LeaseRequest>,
    pub granted: u64,
    pub results: Vec<PairResult>,
    pub details: Vec<PairDetails>,
    pub failed_calls: usize,
    pub heartbeats: Vec<HeartbeatRequest>,
    pub refusals: Vec<Refusal>,
    pub full_refusals: Vec<FullRefusal>,
    pub downloads: usize,
    pub has_left: bool,
}

#[derive(Clone, Default)]
struct Service(Arc<Mutex<State>>);

impl Service {
    fn reachable(&self) -> Result<MutexGuard<'_, State>, Status> {
        let mut state = self.0.lock().unwrap();
        state.failed_calls += usize::from(state.outage.is_some());
        state.outage.clone().map_or(Ok(state), Err)
    }

    fn upgraded(&self) -> Result<MutexGuard<'_, State>, Status> {
        Some(self.reachable()?).filter(|state| !state.is_old).ok_or_else(|| Status::unimplemented(""))
    }

    fn joined(&self) -> Result<MutexGuard<'_, State>, Status> {
        Some(self.reachable()?).filter(|state| state.knows_worker).ok_or_else(|| Status::not_found("join again"))
    }

    fn grant(&self, request: &LeaseRequest) -> Result<Option<LeaseReply>, Status> {
        let mut state = self.joined()?;
        let index = state.batches.iter().position(|(run, _)| !request.skip_runs.contains(run));
        Ok(index.filter(|_| !state.has_left).and_then(|index| state.batches.remove(index)).map(|(run, pairs)| {
            state.granted += 1;
            let lease = state.granted;
            state.leases.insert(lease, (run, pairs.clone()));
            LeaseReply { lease, run, pairs }
        }))
    }
}

type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl Fleet for Service {
    async fn join(&self, request: Request<JoinRequest>) -> Reply<JoinReply> {
        let mut state = self.reachable()?;
        state.knows_worker = true;
        state.has_left = false;
        state.joins.push(request.into_inner());
        Ok(Response::new(JoinReply { heartbeat_ms: 20 }))
    }

    async fn lease(&self, request: Request<LeaseRequest>) -> Reply<LeaseReply> {
        self.joined()?.lease_requests.push(request.get_ref().clone());
        let asked = Instant::now();
        while asked.elapsed() < LONG_POLL {
            if let Some(reply) = self.grant(request.get_ref())? {
                return Ok(Response::new(reply));
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(Response::new(LeaseReply::default()))
    }

    async fn report(&self, request: Request<ReportRequest>) -> Reply<ReportReply> {
        let mut state = self.reachable()?;
        let report = request.into_inner();
        let Some((_, pairs)) = state.leases.get_mut(&report.lease) else {
            return Ok(Response::new(ReportReply { ended: true }));
        };
        pairs.retain(|pair| report.results.iter().all(|result| result.number != pair.number));
        let ended = pairs.is_empty();
        state.leases.retain(|_, (_, pairs)| !pairs.is_empty());
        state.results.extend(report.results);
        Ok(Response::new(ReportReply { ended }))
    }

    async fn heartbeat(&self, request: Request<HeartbeatRequest>) -> Reply<HeartbeatReply> {
        let mut state = self.joined()?;
        let heartbeat = request.into_inner();
        let ended = heartbeat.leases.iter().copied().filter(|lease| !state.leases.contains_key(lease)).collect();
        state.heartbeats.push(heartbeat);
        Ok(Response::new(HeartbeatReply { ended }))
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Reply<ReleaseReply> {
        let state = &mut *self.reachable()?;
        let release = request.into_inner();
        let released = state.leases.extract_if(.., |lease, _| release.leaving || release.leases.contains(lease));
        state.batches.extend(released.map(|(_, batch)| batch));
        state.refusals.extend(release.refusal);
        state.batches.retain(|(run, _)| state.refusals.iter().all(|refusal| refusal.run != *run));
        state.has_left |= release.leaving;
        Ok(Response::new(ReleaseReply {}))
    }

    async fn get_rules(&self, request: Request<GetRulesRequest>) -> Reply<Rules> {
        Ok(Response::new(self.reachable()?.terms[&request.get_ref().run].rules.clone().unwrap()))
    }

    type DownloadStream = tokio_stream::Iter<std::vec::IntoIter<Result<Chunk, Status>>>;

    async fn download(&self, request: Request<Artefact>) -> Reply<Self::DownloadStream> {
        let mut state = self.reachable()?;
        state.downloads += 1;
        let mut chunks: Vec<_> =
            state.files[&request.get_ref().sha256].chunks(16).map(|data| Ok(Chunk { data: data.into() })).collect();
        if state.downloads == 1 {
            chunks.insert(1, Err(Status::unavailable("the first download always breaks off")));
        }
        Ok(Response::new(tokio_stream::iter(chunks)))
    }
}

#[tonic::async_trait]
impl Work for Service {
    async fn enrol(&self, request: Request<Offer>) -> Reply<JoinReply> {
        self.upgraded()?.offers.push(request.get_ref().clone());
        self.join(request.map(|offer| offer.introduction.unwrap())).await
    }

    async fn lease_batch(&self, request: Request<LeaseRequest>) -> Reply<Batch> {
        drop(self.upgraded()?);
        let reply = self.lease(request).await?.into_inner();
        let mut batch = Batch::default();
        batch.lease = reply.lease;
        batch.run = reply.run;
        for pair in reply.pairs {
            let mut assignment = Assignment::default();
            assignment.limit = self.0.lock().unwrap().limits.get(&pair.number).copied();
            assignment.pair = Some(pair);
            batch.assignments.push(assignment);
        }
        Ok(Response::new(batch))
    }

    async fn get_terms(&self, request: Request<GetRulesRequest>) -> Reply<Terms> {
        Ok(Response::new(self.upgraded()?.terms[&request.get_ref().run].clone()))
    }
}

#[tonic::async_trait]
impl Debrief for Service {
    async fn report_in_full(&self, request: Request<FullReport>) -> Reply<ReportReply> {
        self.upgraded()?.details.extend(request.get_ref().details.clone());
        self.report(request.map(|full| full.report.unwrap())).await
    }

    async fn refuse(&self, request: Request<FullRefusal>) -> Reply<ReleaseReply> {
        let full = request.into_inner();
        self.upgraded()?.full_refusals.push(full.clone());
        let mut release = full.release.clone().unwrap();
        if full.blame() == Blame::Passing {
            release.refusal = None;
        }
        self.release(Request::new(release)).await
    }
}

/// A coordinator on loopback, and the settings for its workers.
pub struct Coordinator {
    runtime: Runtime,
    service: Service,
    pub config: Config,
    pub options: Options,
    pub scratch: Scratch,
}

pub struct RunningWorker {
    pub drain: CancellationToken,
    pub abort: CancellationToken,
    task: JoinHandle<Result<Summary, WorkerError>>,
}

impl Coordinator {
    pub fn new() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let incoming = runtime.block_on(async { TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap() });
        let service = Service::default();
        let scratch = Scratch::new();
        let config = Config {
            coordinator: Address::new(&format!("http://{}", incoming.local_addr().unwrap()), None).unwrap(),
            name: "tester".into(),
            threads: 2,
            allow_engines: true,
            cache_dir: scratch.path("cache"),
            syzygy_path: None,
            only_run: None,
            scale_clocks: false,
            low_priority: false,
        };
        let server = Server::builder()
            .add_service(FleetServer::new(service.clone()))
            .add_service(WorkServer::new(service.clone()))
            .add_service(DebriefServer::new(service.clone()));
        runtime.spawn(server.serve_with_incoming(incoming.with_nodelay(Some(true))));
        Self { runtime, service, config, options: Options::default(), scratch }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.service.0.lock().unwrap()
    }

    pub fn queue(&self, run: u64, rules: &Rules, numbers: std::ops::Range<u64>) {
        self.queue_terms(run, terms(1, rules.clone()), numbers);
    }

    pub fn queue_terms(&self, run: u64, terms: Terms, numbers: std::ops::Range<u64>) {
        let mut state = self.state();
        state.terms.insert(run, terms);
        state.batches.push_back((run, numbers.map(pair).collect()));
    }

    pub fn wait_until(&self, what: &str, condition: impl Fn(&State) -> bool) {
        wait_until(what, || condition(&self.state()));
    }

    pub fn start_worker(&self) -> RunningWorker {
        let drain = CancellationToken::new();
        let abort = CancellationToken::new();
        let worker =
            opposition_worker::run_with(self.config.clone(), self.options.clone(), drain.clone(), abort.clone());
        let task = self.runtime.spawn(worker);
        RunningWorker { drain, abort, task }
    }

    pub fn outcome_of(&self, worker: RunningWorker) -> Result<Summary, WorkerError> {
        self.runtime.block_on(async { tokio::time::timeout(AGES, worker.task).await.unwrap().unwrap() })
    }

    /// Runs a worker until nothing is left to play.
    pub fn work_off(&self) -> Summary {
        let worker = self.start_worker();
        self.wait_until("all is played", |state| state.batches.is_empty() && state.leases.is_empty());
        worker.drain.cancel();
        self.outcome_of(worker).unwrap()
    }
}
