//! Starts the processes of simulated workers, and gives them orders.

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use super::simulated_workers::{Order, Tally};

const WORKERS_IN_A_PROCESS: u32 = 5000;
const JOIN_TIME: Duration = Duration::from_secs(180);

pub struct Fleet {
    /// What a pair takes the workers at the lower demand.
    pub pair_time: Duration,
    workers: u32,
    processes: Vec<Process>,
}

impl Fleet {
    pub fn new(workers: u32, pair_time: Duration) -> Self {
        Self { pair_time, workers, processes: Vec::new() }
    }

    pub async fn start(&mut self, url: &str, token: Option<&str>, run: u64, threads: u32) -> Result<()> {
        for first in (0..self.workers).step_by(WORKERS_IN_A_PROCESS as usize) {
            let workers = first..self.workers.min(first + WORKERS_IN_A_PROCESS);
            let mut process = Process::start(url, token)?;
            process.order(&Order::Start { run, workers, threads, pair_time: self.pair_time }).await?;
            self.processes.push(process);
        }
        Ok(())
    }

    pub async fn order(&mut self, order: &Order) -> Result<()> {
        for process in &mut self.processes {
            process.order(order).await?;
        }
        Ok(())
    }

    /// What the workers have seen since the last tally. From now on a pair takes them `pair_time`.
    pub async fn tally(&mut self, pair_time: Duration) -> Result<Tally> {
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
