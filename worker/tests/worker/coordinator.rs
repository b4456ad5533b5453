//! Just enough of a coordinator to see what a worker does.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use opposition_model::{Blame, Matchup, MatchupId, PairResult, Refusal};
use opposition_proto::fleet_server::{Fleet, FleetServer};
use opposition_proto::*;
use opposition_worker::{Config, Summary, WorkerError};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tonic::transport::server::{Server, TcpIncoming};
use tonic::{Request, Response, Status};

use crate::support::*;

const LONG_POLL: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct State {
    /// The protocol that it says it speaks.
    pub protocol: u32,
    /// As JSON, by run and place.
    pub matchups: BTreeMap<(u64, u32), String>,
    /// Batches to hand out. A released batch goes back to the end, unless its run was refused for good.
    pub batches: VecDeque<Batch>,
    /// The live leases, with their unreported pairs.
    pub leases: BTreeMap<u64, Batch>,
    pub files: BTreeMap<String, Vec<u8>>,
    /// The answer to every call, while it is set.
    pub outage: Option<Status>,
    pub knows_worker: bool,
    pub halted_runs: Vec<u64>,

    pub joins: Vec<JoinRequest>,
    pub lease_requests: Vec<LeaseRequest>,
    pub granted: u64,
    pub results: Vec<PairResult>,
    /// Those of each report.
    pub builds: Vec<Vec<Built>>,
    pub matchups_asked_for: usize,
    pub failed_calls: usize,
    pub heartbeats: Vec<HeartbeatRequest>,
    pub refusals: Vec<(u64, Refusal)>,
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

    fn joined(&self) -> Result<MutexGuard<'_, State>, Status> {
        Some(self.reachable()?).filter(|state| state.knows_worker).ok_or_else(|| Status::not_found("join again"))
    }

    fn grant(&self, request: &LeaseRequest) -> Result<Option<Batch>, Status> {
        let mut state = self.joined()?;
        let index = state.batches.iter().position(|batch| !request.skip_runs.contains(&batch.run));
        Ok(index.filter(|_| !state.has_left).and_then(|index| state.batches.remove(index)).map(|batch| {
            state.granted += 1;
            let lease = state.granted;
            state.leases.insert(lease, batch.clone());
            Batch { lease, ..batch }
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
        Ok(Response::new(JoinReply { heartbeat_ms: 20, protocol: state.protocol }))
    }

    async fn lease(&self, request: Request<LeaseRequest>) -> Reply<Batch> {
        self.joined()?.lease_requests.push(request.get_ref().clone());
        let asked = Instant::now();
        while asked.elapsed() < LONG_POLL {
            if let Some(reply) = self.grant(request.get_ref())? {
                return Ok(Response::new(reply));
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(Response::new(Batch::default()))
    }

    async fn report(&self, request: Request<ReportRequest>) -> Reply<ReportReply> {
        let mut state = self.reachable()?;
        let report = request.into_inner();
        let Some(batch) = state.leases.get_mut(&report.lease) else {
            return Ok(Response::new(ReportReply { ended: true }));
        };
        let number_of = |pair: &[u8]| stored::read_pair(pair, MatchupId::FIRST).unwrap().number;
        let reported: BTreeSet<u64> = report.results.iter().map(|result| result.number).collect();
        batch.pairs.retain(|pair| !reported.contains(&number_of(pair)));
        let ended = batch.pairs.is_empty();
        state.leases.retain(|_, batch| !batch.pairs.is_empty());
        state.builds.push(report.builds);
        state.results.extend(report.results.into_iter().map(|result| result.try_into().unwrap()));
        Ok(Response::new(ReportReply { ended }))
    }

    async fn heartbeat(&self, request: Request<HeartbeatRequest>) -> Reply<HeartbeatReply> {
        let mut state = self.joined()?;
        let heartbeat = request.into_inner();
        let ended = heartbeat.leases.iter().copied().filter(|lease| !state.leases.contains_key(lease)).collect();
        let halted_runs =
            heartbeat.preparing_runs.iter().copied().filter(|run| state.halted_runs.contains(run)).collect();
        state.heartbeats.push(heartbeat);
        Ok(Response::new(HeartbeatReply { ended, halted_runs }))
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Reply<Done> {
        let state = &mut *self.reachable()?;
        let release = request.into_inner();
        let released = state.leases.extract_if(.., |lease, _| release.leaving || release.leases.contains(lease));
        state.batches.extend(released.map(|(_, batch)| batch));
        state.refusals.extend(release.refusal.map(|refusal| (refusal.run, refusal.into())));
        for (run, _) in state.refusals.iter().filter(|(_, refusal)| refusal.blame != Blame::Passing) {
            state.batches.retain(|batch| batch.run != *run);
        }
        state.has_left |= release.leaving;
        Ok(Response::new(Done {}))
    }

    async fn get_matchup(&self, request: Request<MatchupRef>) -> Reply<Json> {
        let MatchupRef { run, matchup } = request.into_inner();
        let mut state = self.reachable()?;
        state.matchups_asked_for += 1;
        Ok(Response::new(Json { text: state.matchups[&(run, matchup)].clone() }))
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

/// A coordinator on loopback, and the settings for its workers.
pub(crate) struct Coordinator {
    runtime: Runtime,
    service: Service,
    pub config: Config,
    pub scratch: Scratch,
}

pub(crate) struct RunningWorker {
    pub drain: CancellationToken,
    pub abort: CancellationToken,
    task: JoinHandle<Result<Summary, WorkerError>>,
}

impl Coordinator {
    pub(crate) fn new() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let incoming = runtime.block_on(async { TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap() });
        let service = Service::default();
        service.0.lock().unwrap().protocol = PROTOCOL;
        let scratch = Scratch::new();
        let config = Config {
            coordinator: Address::new(&format!("http://{}", incoming.local_addr().unwrap()), None).unwrap(),
            moves: None,
            refuses_timed_games: false,
            name: "tester".into(),
            threads: 2,
            allow_engines: true,
            cache_dir: scratch.path("cache"),
            syzygy_path: None,
            only_runs: Vec::new(),
            engine_log: None,
            low_priority: false,
        };
        let server =
            Server::builder().add_service(FleetServer::with_interceptor(service.clone(), check_worker_protocol));
        runtime.spawn(server.serve_with_incoming(incoming.with_nodelay(Some(true))));
        Self { runtime, service, config, scratch }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.service.0.lock().unwrap()
    }

    pub(crate) fn queue(&self, run: u64, matchup: &Matchup, numbers: std::ops::Range<u64>) {
        self.queue_at(run, 0, matchup, numbers);
    }

    /// Queues pairs of the run's matchup at this `place`.
    pub(crate) fn queue_at(&self, run: u64, place: u32, matchup: &Matchup, numbers: std::ops::Range<u64>) {
        let mut state = self.state();
        state.matchups.insert((run, place), serde_json::to_string(matchup).unwrap());
        let pairs = numbers.map(|number| stored::pair_bytes(&pair(number))).collect();
        state.batches.push_back(Batch { lease: 0, run, matchup: place, pairs });
    }

    pub(crate) fn wait_until(&self, what: &str, condition: impl Fn(&State) -> bool) {
        wait_until(what, || condition(&self.state()));
    }

    pub(crate) fn start_worker(&self) -> RunningWorker {
        let drain = CancellationToken::new();
        let abort = CancellationToken::new();
        let worker = opposition_worker::run(self.config.clone(), drain.clone(), abort.clone());
        let task = self.runtime.spawn(worker);
        RunningWorker { drain, abort, task }
    }

    pub(crate) fn outcome_of(&self, worker: RunningWorker) -> Result<Summary, WorkerError> {
        self.runtime.block_on(async { tokio::time::timeout(AGES, worker.task).await.unwrap().unwrap() })
    }

    /// Runs a worker until nothing is left to play.
    pub(crate) fn work_off(&self) -> Summary {
        let worker = self.start_worker();
        self.wait_until("all is played", |state| state.batches.is_empty() && state.leases.is_empty());
        worker.drain.cancel();
        self.outcome_of(worker).unwrap()
    }
}
