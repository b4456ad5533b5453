//! `bench fleet`: how many workers and pairs one coordinator and its database can take.

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::Args;
use opposition_coordinator::{Listeners, new_token};
use opposition_core::Preset;
use opposition_proto::steer_request::Action;
use opposition_spec::Draft;
use serde::Serialize;

use super::simulated_fleet::Fleet;
use super::simulated_workers::Order;
use crate::globals::Globals;
use crate::listen::raise_open_file_limit;
use crate::output::emit;
use crate::run_options::resolve;
use crate::session::{Purpose, Session};

/// The pairs that the whole fleet holds at once, if it has the workers for that.
const SEATS: u32 = 20_000;
const MOST_THREADS: u32 = 64;

#[derive(Args)]
pub struct FleetArgs {
    /// Simulated workers, each with a connection of its own
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    workers: u32,
    /// Pairs a second at which the lease time is measured; capacity is then measured at four times this demand
    #[arg(long, value_name = "N", default_value_t = 2500, value_parser = clap::value_parser!(u32).range(1..))]
    rate: u32,
    /// The length of each of the two measurements
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u64).range(5..=3600))]
    seconds: u64,
}

#[derive(Serialize)]
struct Report {
    run: u64,
    /// Those that the coordinator counts as connected at the end.
    workers: u64,
    /// New rows in the database, under the higher demand.
    pairs_per_second: f64,
    lease_p99_ms: f64,
    lease_pairs_per_second: f64,
    failed_calls: u64,
    /// These two are of a coordinator that the benchmark has started itself.
    peak_megabytes: Option<u64>,
    /// From a restart until every worker has been answered again.
    reconnect_seconds: Option<f64>,
}

pub async fn run(globals: &Globals, args: FleetArgs) -> Result<()> {
    raise_open_file_limit();
    let threads = SEATS.div_ceil(args.workers).min(MOST_THREADS);
    let seats = u64::from(threads * args.workers);
    let mut draft = Draft::default();
    (draft.name, draft.preset) = (Some("bench fleet (made-up results)".to_owned()), Some(Preset::Eval));
    (draft.games, draft.verify, draft.window) = (Some(100_000_000), Some(0), Some(2 * seats));
    let resolved = resolve(globals, draft, &crate::worker::WorkerOptions::default())?;

    let token = new_token();
    let listen = |port| {
        let grpc = Some((Ipv4Addr::LOCALHOST, port).into());
        Purpose::Schedule(Listeners { grpc, token: Some(token.clone()), ..Listeners::default() })
    };
    let mut fleet = Fleet::new(args.workers, Duration::from_secs(seats) / args.rate);
    let first_term = async |session: &mut Session| {
        let own = own_port(session).await?;
        let (url, token) = match own {
            Some(port) => (format!("127.0.0.1:{port}"), Some(token.clone())),
            None => (globals.coordinator.clone().unwrap_or_default(), globals.token()?),
        };
        let run = session.submit(&resolved).await?;
        let report = match fleet.start(&url, token.as_deref(), run, threads).await {
            Ok(()) => measure(session, &mut fleet, run, &args).await,
            Err(error) => Err(error),
        };
        if report.is_err() || own.is_none() {
            session.steer(run, Action::Stop, None).await?;
        }
        Ok((report?, own))
    };
    let (mut report, own) = Session::with(globals, listen(0), first_term).await?;
    if let Some(port) = own {
        report.peak_megabytes = peak_megabytes();
        fleet.order(&Order::RollCall).await?;
        let restarted = Instant::now();
        let second_term = async |session: &mut Session| {
            let seconds = fleet.await_answers().await.map(|()| restarted.elapsed().as_secs_f64());
            session.steer(report.run, Action::Stop, None).await.and(seconds)
        };
        report.reconnect_seconds = Some(Session::with(globals, listen(port), second_term).await?);
    }
    emit(globals, &report, Report::in_words)
}

impl Report {
    fn in_words(&self) -> String {
        let Self { workers, pairs_per_second, lease_p99_ms, lease_pairs_per_second, failed_calls, .. } = self;
        let memory = self.peak_megabytes.map(|peak| format!("; {peak} MB at most")).unwrap_or_default();
        let restart = self.reconnect_seconds.map(|seconds| format!("; all back {seconds:.1} s after a restart"));
        format!(
            "{workers} workers: {pairs_per_second:.0} pairs/s at most; lease p99 {lease_p99_ms:.1} ms at \
             {lease_pairs_per_second:.0} pairs/s; {failed_calls} failed calls{memory}{}\n",
            restart.unwrap_or_default()
        )
    }
}

/// `None` for a remote coordinator.
async fn own_port(session: &mut Session) -> Result<Option<u16>> {
    let Some(coordinator) = session.own_coordinator() else { return Ok(None) };
    if coordinator.leader().await?.as_ref() != Some(&coordinator.door) {
        bail!("another coordinator leads this database; name it with --coordinator");
    }
    Ok(coordinator.grpc_address.map(|address| address.port()))
}

/// This process's largest resident size, where Linux tells it.
fn peak_megabytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024 / 1_000_000)
}

async fn measure(session: &mut Session, fleet: &mut Fleet, run: u64, args: &FleetArgs) -> Result<Report> {
    let pair_time = fleet.pair_time;
    fleet.await_answers().await?;
    // New workers have their first results replayed.
    tokio::time::sleep(4 * pair_time).await;

    let time = Duration::from_secs(args.seconds);
    fleet.tally(pair_time).await?;
    let lease_pairs_per_second = count_rows(session, run, time).await?;
    let mut steady = fleet.tally(pair_time / 4).await?;
    tokio::time::sleep(pair_time).await;
    let pairs_per_second = count_rows(session, run, time).await?;
    let busy = fleet.tally(pair_time).await?;

    steady.lease_micros.sort_unstable();
    let p99 = steady.lease_micros.get(steady.lease_micros.len() * 99 / 100).context("no lease was granted")?;
    let connected =
        format!("select count(*) from worker_stats where state = 'active' and worker like 'simulated-{run}-%'");
    Ok(Report {
        run,
        workers: count(session, &connected).await?,
        pairs_per_second,
        lease_p99_ms: *p99 as f64 / 1000.0,
        lease_pairs_per_second,
        failed_calls: steady.failed_calls + busy.failed_calls,
        peak_megabytes: None,
        reconnect_seconds: None,
    })
}

/// The rows that `game_pairs` gains a second, by the database's own clock.
async fn count_rows(session: &mut Session, run: u64, time: Duration) -> Result<f64> {
    let query = format!("select count(*), extract(epoch from statement_timestamp()) from game_pairs where run = {run}");
    let mut read = async || {
        let table = session.query(&query).await?;
        table.rows[0][0].as_f64().zip(table.rows[0][1].as_f64()).context("the count is no number")
    };
    let before = read().await?;
    tokio::time::sleep(time).await;
    let after = read().await?;
    Ok((after.0 - before.0) / (after.1 - before.1))
}

async fn count(session: &mut Session, query: &str) -> Result<u64> {
    session.query(query).await?.rows[0][0].as_u64().context("the count is no number")
}
