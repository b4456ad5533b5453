//! `bench fleet`: how many workers and pairs one coordinator and its database can take.

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use opposition_coordinator::Listeners;
use opposition_coordinator::spec::Draft;
use opposition_core::Preset;
use opposition_proto::steer_request::Action;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use super::simulated_workers::{Order, Tally};
use crate::args::Globals;
use crate::commands::serve::raise_open_file_limit;
use crate::output::emit;
use crate::run_options::resolve;
use crate::session::{Purpose, Session};

/// The pairs that the whole fleet holds at once, if it has the workers for that.
const SEATS: u32 = 20_000;
const MOST_THREADS: u32 = 64;
const WORKERS_IN_A_PROCESS: u32 = 5000;
const JOIN_TIME: Duration = Duration::from_secs(180);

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
}

pub async fn run(globals: &Globals, args: FleetArgs) -> Result<()> {
    raise_open_file_limit();
    let threads = SEATS.div_ceil(args.workers).min(MOST_THREADS);
    let seats = u64::from(threads * args.workers);
    let mut draft = Draft::default();
    (draft.name, draft.preset) = (Some("bench fleet (made-up results)".to_owned()), Some(Preset::Eval));
    (draft.games, draft.verify, draft.window) = (Some(100_000_000), Some(0), Some(2 * seats));
    let resolved = resolve(globals, draft, None)?;

    let measure = async |session: &mut Session| {
        let run = session.submit(&resolved).await?;
        let report = measure(session, globals, run, threads, &args).await;
        session.steer(run, Action::Stop, None).await?;
        report
    };
    let report = Session::with(globals, Purpose::Schedule(Listeners::default()), measure).await?;
    emit(globals, &report, |report| {
        format!(
            "{} workers: {:.0} pairs/s at most; lease p99 {:.1} ms at {:.0} pairs/s; {} failed calls\n",
            report.workers,
            report.pairs_per_second,
            report.lease_p99_ms,
            report.lease_pairs_per_second,
            report.failed_calls
        )
    })
}

async fn measure(session: &mut Session, globals: &Globals, run: u64, threads: u32, args: &FleetArgs) -> Result<Report> {
    let (url, token) = match (globals.remote()?, session.leader_door().await?) {
        (Some(address), _) => (address.to_string(), globals.token()?),
        (None, Some(door)) => (door.url, Some(door.token)),
        (None, None) => bail!("a coordinator on another machine leads this database; name it with --coordinator"),
    };
    let pair_time = Duration::from_secs(u64::from(threads * args.workers)) / args.rate;
    let mut processes = Vec::new();
    for first in (0..args.workers).step_by(WORKERS_IN_A_PROCESS as usize) {
        let workers = first..args.workers.min(first + WORKERS_IN_A_PROCESS);
        let mut process = Process::start(&url, token.as_deref())?;
        process.order(&Order::Start { run, workers, threads, pair_time }).await?;
        processes.push(process);
    }

    let started = Instant::now();
    while tally(&mut processes, pair_time).await?.joined < u64::from(args.workers) {
        ensure!(started.elapsed() < JOIN_TIME, "not all workers could join; raise the limit on open files");
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    // New workers have their first results replayed.
    tokio::time::sleep(4 * pair_time).await;

    let time = Duration::from_secs(args.seconds);
    tally(&mut processes, pair_time).await?;
    let lease_pairs_per_second = count_rows(session, run, time).await?;
    let mut steady = tally(&mut processes, pair_time / 4).await?;
    tokio::time::sleep(pair_time).await;
    let pairs_per_second = count_rows(session, run, time).await?;
    let busy = tally(&mut processes, pair_time).await?;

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

/// What the workers have seen since the last tally. From now on a pair takes them `pair_time`.
async fn tally(processes: &mut [Process], pair_time: Duration) -> Result<Tally> {
    let mut total = Tally::default();
    for process in processes {
        process.order(&Order::Tally { pair_time }).await?;
        let line = process.output.next_line().await?.context("a process of simulated workers has ended")?;
        let tally: Tally = serde_json::from_str(&line)?;
        total.joined += tally.joined;
        total.failed_calls += tally.failed_calls;
        total.lease_micros.extend(tally.lease_micros);
    }
    Ok(total)
}

/// It ends when its input does.
struct Process {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Process {
    fn start(url: &str, token: Option<&str>) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["bench", "simulated-workers", "--coordinator", url]);
        command.env("OPPOSITION_TOKEN", token.unwrap_or_default()).env_remove("OPPOSITION_TOKEN_FILE");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let output = BufReader::new(child.stdout.take().context("no pipe")?).lines();
        Ok(Self { child, output })
    }

    async fn order(&mut self, order: &Order) -> Result<()> {
        let input = self.child.stdin.as_mut().context("no pipe")?;
        Ok(input.write_all((serde_json::to_string(order)? + "\n").as_bytes()).await?)
    }
}
