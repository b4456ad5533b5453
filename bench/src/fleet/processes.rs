//! Starts the processes of simulated workers, and gives them orders.

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use opposition_core::Preset;
use opposition_model::Limit;
use opposition_spec::{Draft, TuneDraft};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use super::workers::{Order, Tally};

/// The pairs that the whole fleet holds at once, if it has the workers for that.
const SEATS: u32 = 20_000;
const MOST_THREADS: u32 = 64;
const WORKERS_IN_A_PROCESS: u32 = 5000;
const JOIN_TIME: Duration = Duration::from_secs(180);

pub struct Fleet {
    /// What a pair takes the workers at the lower demand.
    pub(super) pair_time: Duration,
    workers: u32,
    threads: u32,
    processes: Vec<Process>,
}

impl Fleet {
    /// A fleet of `workers` that together play `rate` pairs a second.
    pub fn new(workers: u32, rate: u32) -> Self {
        let threads = SEATS.div_ceil(workers).min(MOST_THREADS);
        let pair_time = Duration::from_secs(u64::from(threads * workers)) / rate;
        Self { pair_time, workers, threads, processes: Vec::new() }
    }

    /// A tune that can keep it busy for as long as any measurement takes.
    pub fn draft(&self) -> Draft {
        let mut draft = Draft::of_tune(TuneDraft {
            preset: Some(Preset::Eval),
            verify: Some(0),
            window: Some(2 * u64::from(self.threads * self.workers)),
            ..TuneDraft::default()
        });
        draft.name = Some("bench fleet (made-up results)".to_owned());
        draft.limit = Some(Limit::of_nodes(1000));
        draft.games = Some(100_000_000);
        draft
    }

    /// Sets the workers to `run`. `command` starts a process that calls [`obey`](super::obey).
    pub async fn start(&mut self, command: &mut Command, run: u64) -> Result<()> {
        for first in (0..self.workers).step_by(WORKERS_IN_A_PROCESS as usize) {
            let workers = first..self.workers.min(first + WORKERS_IN_A_PROCESS);
            let mut process = Process::start(command)?;
            process.order(&Order::Start { run, workers, threads: self.threads, pair_time: self.pair_time }).await?;
            self.processes.push(process);
        }
        Ok(())
    }

    /// From now on, no worker counts as answered until it is answered again.
    pub async fn call_roll(&mut self) -> Result<()> {
        self.order(&Order::RollCall).await
    }

    async fn order(&mut self, order: &Order) -> Result<()> {
        for process in &mut self.processes {
            process.order(order).await?;
        }
        Ok(())
    }

    /// What the workers have seen since the last tally. From now on a pair takes them `pair_time`.
    pub(super) async fn tally(&mut self, pair_time: Duration) -> Result<Tally> {
        self.order(&Order::Tally { pair_time }).await?;
        let mut total = Tally::default();
        for process in &mut self.processes {
            let line = process.output.next_line().await?.context("a process of simulated workers has ended")?;
            let tally: Tally = serde_json::from_str(&line)?;
            total.answered += tally.answered;
            total.failed_calls += tally.failed_calls;
            total.lease_micros.extend(tally.lease_micros);
        }
        Ok(total)
    }

    /// Waits until the coordinator has answered every worker.
    pub async fn await_answers(&mut self) -> Result<()> {
        let started = Instant::now();
        while self.tally(self.pair_time).await?.answered < u64::from(self.workers) {
            ensure!(started.elapsed() < JOIN_TIME, "not all workers could connect; raise the limit on open files");
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
        Ok(())
    }
}

/// It ends when its input does.
struct Process {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Process {
    fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let output = BufReader::new(child.stdout.take().context("no pipe")?).lines();
        Ok(Self { child, output })
    }

    async fn order(&mut self, order: &Order) -> Result<()> {
        let input = self.child.stdin.as_mut().context("no pipe")?;
        Ok(input.write_all((serde_json::to_string(order)? + "\n").as_bytes()).await?)
    }
}
