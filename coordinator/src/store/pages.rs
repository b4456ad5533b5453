//! What the pages read besides a run's status. The scheduler may share the one connection, so every read is bounded.

use opposition_model::stats::Pentanomial;
use serde::Serialize;
use sqlx_macros::FromRow;

use super::types::{Count, counts};
use super::{Result, Store};
use crate::scheduler::RunId;

const LISTED_WORKERS: i64 = 1000;

/// A stored generation's answer, with an entry for each parameter.
#[derive(FromRow)]
pub(crate) struct PastAnswer {
    pub games: i64,
    pub value: Vec<f64>,
    pub spread: Vec<f64>,
    pub uncertainty: Vec<Option<f64>>,
}

/// How a stored generation's opposites fared, and how many of its members came from the archive.
#[derive(Serialize, FromRow)]
pub(crate) struct GenerationScores {
    games: i64,
    won: i64,
    level: i64,
    lost: i64,
    injected: i64,
}

#[derive(Serialize, FromRow)]
pub(crate) struct ArchiveEntry {
    individual: i64,
    games: i64,
    efficiency: f64,
    injections: i32,
}

#[derive(Serialize, FromRow)]
pub(crate) struct WorkerRow {
    worker: String,
    state: String,
    reason: Option<String>,
    threads: i32,
    nps: i64,
    pairs: i64,
    /// Of all pairs that any worker has played.
    share: f64,
    faults: i64,
    audits: i64,
    silent_seconds: f64,
}

impl Store {
    /// Changes whenever a run stores a generation or a progress match, or is steered.
    pub(crate) async fn history_mark(&self, run: RunId) -> Result<String> {
        let query = sqlx::query_scalar(
            "select concat_ws('-', steered, (select max(told) from private.progress_matches where run = $1),
                                   (select max(generation) from private.answers where run = $1))
             from private.runs where id = $1",
        );
        Ok(query.bind(run).fetch_one(&self.pool).await?)
    }

    /// At most `most` answers, spread over the run and ending with the latest.
    pub(crate) async fn past_answers(&self, run: RunId, most: usize) -> Result<Vec<PastAnswer>> {
        let query = sqlx::query_as(
            "with ranked as (
                 select generation, ceil($2 * cume_dist() over (order by generation)) as stretch
                 from private.answers where run = $1
             )
             select games, value, spread, uncertainty from private.answers
             where run = $1 and generation in (select max(generation) from ranked group by stretch)
             order by generation",
        );
        Ok(query.bind(run).bind(most as f64).fetch_all(&self.pool).await?)
    }

    pub(crate) async fn generation_scores(&self, run: RunId) -> Result<Vec<GenerationScores>> {
        let query = sqlx::query_as(
            "select a.games, m.won, m.level, m.lost, m.injected
             from (select generation,
                          count(*) filter (where origin = 'opposite' and efficiency > 0.5) as won,
                          count(*) filter (where origin = 'opposite' and efficiency = 0.5) as level,
                          count(*) filter (where origin = 'opposite' and efficiency < 0.5) as lost,
                          count(*) filter (where origin = 'injected') as injected
                   from private.members where run = $1 group by generation) m
             join private.answers a on a.run = $1 and a.generation = m.generation
             order by a.generation",
        );
        Ok(query.bind(run).fetch_all(&self.pool).await?)
    }

    pub(crate) async fn archive_entries(&self, run: RunId) -> Result<Vec<ArchiveEntry>> {
        let query = sqlx::query_as(
            "select individual, games, efficiency, injections from private.archive
             where run = $1 order by efficiency desc, individual",
        );
        Ok(query.bind(run).fetch_all(&self.pool).await?)
    }

    /// The results of a match's first `pairs` pairs, in stretches of `stride`.
    pub(crate) async fn results_by_stretch(&self, run: RunId, pairs: u64, stride: u64) -> Result<Vec<Pentanomial>> {
        let query = sqlx::query_scalar::<_, Vec<Count>>(
            "select array[count(*) filter (where score = 0), count(*) filter (where score = 1),
                          count(*) filter (where score = 2), count(*) filter (where score = 3),
                          count(*) filter (where score = 4)]
             from private.pairs where run = $1 and pair < $2 group by pair / $3 order by pair / $3",
        );
        let stretches = query.bind(run).bind(Count(pairs)).bind(Count(stride)).fetch_all(&self.pool).await?;
        Ok(stretches.iter().map(|stretch| Pentanomial(counts(stretch))).collect())
    }

    /// Those that need attention first, then those at work, then the most recently seen.
    pub(crate) async fn worker_rows(&self) -> Result<Vec<WorkerRow>> {
        let query = sqlx::query_as(
            "select worker, state, reason, threads, nps, pairs, faults, audits,
                    (pairs / greatest(sum(pairs) over (), 1))::float8 as share,
                    extract(epoch from now() - last_seen)::float8 as silent_seconds
             from worker_stats
             order by state <> 'quarantined', case when state = 'active' then worker end, last_seen desc
             limit $1",
        );
        Ok(query.bind(LISTED_WORKERS).fetch_all(&self.pool).await?)
    }
}
