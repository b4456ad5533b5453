//! The process in which `bench fleet` runs its workers. They speak the real protocol, and sleep instead of playing.

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use opposition_coordinator::random_key;
use opposition_core::Board;
use opposition_model::{Game, PairResult, Termination};
use opposition_proto::fleet_client::FleetClient;
use opposition_proto::{Address, Connection, Core, HeartbeatRequest, JoinRequest, LeaseRequest, ReportRequest};
use serde::{Deserialize, Serialize};
use tokio::time::sleep;
use tonic::Status;

const RETRY: Duration = Duration::from_secs(2);
/// What the workers claim that a pair took. It is long, as in real tests, so they are given one for each thread.
const CLAIMED_PAIR_MICROS: u64 = 40_000_000;

#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    Start {
        run: u64,
        workers: Range<u32>,
        threads: u32,
        pair_time: Duration,
    },
    Tally {
        pair_time: Duration,
    },
    /// From now on, no worker counts as answered until it is answered again.
    RollCall,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    /// The workers that have had an answer since the last roll call.
    pub answered: u64,
    pub failed_calls: u64,
    /// From each request for work to its batch.
    pub lease_micros: Vec<u64>,
}

#[derive(Default)]
struct State {
    tally: Tally,
    answered: HashSet<u64>,
    pair_time: Duration,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn pair_time(&self) -> Duration {
        self.lock().pair_time
    }

    /// Makes a worker's call until it succeeds.
    async fn insist<T, F>(&self, worker: u64, call: impl Fn() -> F) -> T
    where
        F: Future<Output = Result<tonic::Response<T>, Status>>,
    {
        loop {
            if let Ok(response) = call().await {
                self.lock().answered.insert(worker);
                return response.into_inner();
            }
            self.lock().tally.failed_calls += 1;
            sleep(RETRY / 2 + part_of(RETRY / 2)).await;
        }
    }
}

/// Obeys the orders on standard input, with workers of the coordinator at `address`.
pub fn obey(address: &Address) -> Result<()> {
    let shared = Shared::default();
    for line in std::io::stdin().lines() {
        match serde_json::from_str(&line?)? {
            Order::Start { run, workers, threads, pair_time } => {
                shared.lock().pair_time = pair_time;
                let built_in = opposition_play::core();
                let core = Some(Core { version: built_in.version, signature: built_in.signature });
                for index in workers {
                    let worker = random_key();
                    let name = format!("simulated-{run}-{index}");
                    let introduction = JoinRequest {
                        worker,
                        name,
                        threads,
                        core: core.clone(),
                        only_runs: vec![run],
                        ..Default::default()
                    };
                    tokio::spawn(work(address.fleet(), introduction, shared.clone()));
                }
            }
            Order::Tally { pair_time } => {
                let mut state = shared.lock();
                state.pair_time = pair_time;
                let tally = Tally { answered: state.answered.len() as u64, ..std::mem::take(&mut state.tally) };
                drop(state);
                writeln!(std::io::stdout(), "{}", serde_json::to_string(&tally)?)?;
            }
            Order::RollCall => shared.lock().answered.clear(),
        }
    }
    Ok(())
}

fn part_of(time: Duration) -> Duration {
    time * u32::from(random_key() as u16) / u32::from(u16::MAX)
}

async fn work(fleet: FleetClient<Connection>, introduction: JoinRequest, shared: Shared) {
    let worker = introduction.worker;
    let fleet = &fleet;
    let held = &Mutex::new(Vec::new());
    let leases = || held.lock().unwrap_or_else(PoisonError::into_inner);
    sleep(part_of(shared.pair_time())).await;
    let joined = shared.insist(worker, || async { fleet.clone().join(introduction.clone()).await }).await;

    let beat = async {
        loop {
            sleep(Duration::from_millis(joined.heartbeat_ms.into())).await;
            let request = || HeartbeatRequest { worker, leases: leases().clone(), preparing_runs: Vec::new() };
            shared.insist(worker, || async { fleet.clone().heartbeat(request()).await }).await;
        }
    };
    let play = async {
        let opening = Board::start().fen();
        loop {
            let asked = Instant::now();
            let request = || LeaseRequest { worker, skip_runs: Vec::new() };
            let batch = shared.insist(worker, || async { fleet.clone().lease(request()).await }).await;
            shared.lock().tally.lease_micros.push(asked.elapsed().as_micros() as u64);
            if batch.pairs.is_empty() {
                continue;
            }
            *leases() = vec![batch.lease];
            let pairs = batch.read_pairs().expect("the coordinator is of this build's protocol");
            let results: Vec<_> = pairs.iter().map(|pair| (&made_up_result(pair.number, &opening)).into()).collect();
            sleep(shared.pair_time()).await;
            let play_micros = CLAIMED_PAIR_MICROS * results.len() as u64;
            let report = || ReportRequest {
                worker,
                lease: batch.lease,
                results: results.clone(),
                play_micros,
                builds: Vec::new(),
            };
            shared.insist(worker, || async { fleet.clone().report(report()).await }).await;
        }
    };
    tokio::join!(beat, play);
}

/// The same from every worker, so that audits pass.
fn made_up_result(number: u64, opening: &str) -> PairResult {
    let digest = (number ^ number << 17).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let game = |bits: u64| {
        let score = (bits % 3) as u8;
        let termination = if score == 1 { Termination::Repetition } else { Termination::Checkmate };
        Game::new(score, termination, 0)
    };
    let games = [game(digest >> 32), game(digest >> 48)];
    PairResult { number, opening: opening.to_owned(), games, digest, played_limits: None, warnings: Vec::new() }
}
