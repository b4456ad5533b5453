//! `bench fleet`: how many workers and pairs one coordinator and its database can take.

mod processes;
mod workers;

use std::time::Duration;

use anyhow::{Context, Result};
use opposition_model::status::QueryResult;
use serde::Serialize;

pub use self::processes::Fleet;
pub use self::workers::obey;

#[derive(Serialize)]
pub struct Report {
    pub run: u64,
    /// Those that the coordinator counts as connected at the end.
    workers: u64,
    /// New rows in the database, under the higher demand.
    pairs_per_second: f64,
    lease_p99_ms: f64,
    lease_pairs_per_second: f64,
    failed_calls: u64,
    /// These two are of a coordinator that the benchmark has started itself.
    pub peak_megabytes: Option<u64>,
    /// From a restart until every worker has been answered again.
    pub reconnect_seconds: Option<f64>,
}

impl Report {
    pub fn in_words(&self) -> String {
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

/// This process's largest resident size, where Linux tells it.
pub fn peak_megabytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024 / 1_000_000)
}

/// Measures `fleet` at `run` for `time` at its own demand, and again at four times that. `sql` answers a query.
pub async fn measure(
    fleet: &mut Fleet,
    run: u64,
    time: Duration,
    mut sql: impl AsyncFnMut(&str) -> Result<QueryResult>,
) -> Result<Report> {
    let pair_time = fleet.pair_time;
    fleet.await_answers().await?;
    // New workers have their first results replayed.
    tokio::time::sleep(4 * pair_time).await;

    fleet.tally(pair_time).await?;
    let lease_pairs_per_second = count_rows(&mut sql, run, time).await?;
    let mut steady = fleet.tally(pair_time / 4).await?;
    tokio::time::sleep(pair_time).await;
    let pairs_per_second = count_rows(&mut sql, run, time).await?;
    let busy = fleet.tally(pair_time).await?;

    steady.lease_micros.sort_unstable();
    let p99 = steady.lease_micros.get(steady.lease_micros.len() * 99 / 100).context("no lease was granted")?;
    let connected =
        format!("select count(*) from worker_stats where state = 'active' and worker like 'simulated-{run}-%'");
    Ok(Report {
        run,
        workers: sql(&connected).await?.rows[0][0].as_u64().context("the count is no number")?,
        pairs_per_second,
        lease_p99_ms: *p99 as f64 / 1000.0,
        lease_pairs_per_second,
        failed_calls: steady.failed_calls + busy.failed_calls,
        peak_megabytes: None,
        reconnect_seconds: None,
    })
}

/// The rows that `game_pairs` gains a second, by the database's own clock.
async fn count_rows(sql: &mut impl AsyncFnMut(&str) -> Result<QueryResult>, run: u64, time: Duration) -> Result<f64> {
    let query = format!("select count(*), extract(epoch from statement_timestamp()) from game_pairs where run = {run}");
    let mut read = async || {
        let table = sql(&query).await?;
        table.rows[0][0].as_f64().zip(table.rows[0][1].as_f64()).context("the count is no number")
    };
    let before = read().await?;
    tokio::time::sleep(time).await;
    let after = read().await?;
    Ok((after.0 - before.0) / (after.1 - before.1))
}
