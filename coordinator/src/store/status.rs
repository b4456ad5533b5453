//! Reads a run's status with its detail.

use std::collections::BTreeMap;

use opposition_model::status::{Detail, Drift, ParameterStatus, ProgressMatch, RunName, Status, WorkerResult};
use opposition_model::{MatchupId, Run, playable};
use sqlx::types::Json;
use sqlx_macros::FromRow;

use super::types::{Count, column};
use super::{Result, Store};
use crate::scheduler::RunId;

/// A tune's answer, with an entry for each parameter.
#[derive(Default, FromRow)]
struct AnswerRow {
    games: Count,
    value: Vec<f64>,
    uncertainty: Vec<Option<f64>>,
    importance: Vec<Option<f64>>,
    importance_error: Vec<Option<f64>>,
    note: Vec<Option<String>>,
    drift: Vec<Option<f64>>,
    forecast: Option<f64>,
}

#[derive(FromRow)]
struct ProgressMatchRow {
    run: RunId,
    games: Count,
    pairs: Count,
    elo: f64,
    elo_error: f64,
    elo_low: f64,
    elo_high: f64,
}

impl Store {
    pub(crate) async fn status(&self, run: RunId) -> Result<Status> {
        self.past_status(run, None).await
    }

    /// With the values that a tune had after at most `games`.
    pub(crate) async fn past_status(&self, id: RunId, games: Option<u64>) -> Result<Status> {
        let run = self.definition(id).await?;
        // The state is read first. The answer is then at least as new, so a finished run never shows older values.
        let status = self.summary(id).await?;
        let answer = self.answer_after(id, games).await?;
        let query = sqlx::query_scalar("select rungs from private.runs where id = $1");
        let Json(rungs) = query.bind(id).fetch_one(&self.pool).await?;
        let detail = Detail {
            players: run.players.each_ref().map(|player| player.name.clone()),
            limits: run.limits(MatchupId::FIRST).map(|limit| limit.to_string()),
            seed: run.seed,
            parameters: answer.parameters(&run),
            forecast: answer.forecast,
            progress_match: self.progress_matches(id).await?.pop(),
            tainted_by: self.tainted_by(id).await?,
            family: self.family(id).await?,
            values_after_games: run.tune().map(|_| answer.games.0),
            rungs,
            drifts: answer.drifts(&run),
            drew_on: run.tune().map(|tune| tune.memory.runs().to_vec()).unwrap_or_default(),
            workers: self.worker_results(id).await?,
            run_names: self.run_names(&status.sharing.other_runs()).await?,
        };
        Ok(Status { detail: Some(detail), ..status })
    }

    /// The last answer within `games`. It is empty before the first generation.
    async fn answer_after(&self, run: RunId, games: Option<u64>) -> Result<AnswerRow> {
        let query = sqlx::query_as(
            "select * from private.answers where run = $1 and games <= coalesce($2, games)
             order by generation desc limit 1",
        );
        let games = games.map(|games| Count(games.min(i64::MAX.cast_unsigned())));
        Ok(query.bind(run).bind(games).fetch_optional(&self.pool).await?.unwrap_or_default())
    }

    /// The oldest first.
    pub(crate) async fn progress_matches(&self, run: RunId) -> Result<Vec<ProgressMatch>> {
        let query = sqlx::query_as("select * from private.progress_matches where run = $1 order by told");
        let rows: Vec<ProgressMatchRow> = query.bind(run).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(ProgressMatch::from).collect())
    }

    /// The last one of each run from `oldest_run` on, by the run's number.
    pub(crate) async fn latest_progress_matches(&self, oldest_run: RunId) -> Result<BTreeMap<u64, ProgressMatch>> {
        let query = sqlx::query_as(
            "select distinct on (run) * from private.progress_matches where run >= $1 order by run desc, told desc",
        );
        let rows: Vec<ProgressMatchRow> = query.bind(oldest_run).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|row| (row.run.0, row.into())).collect())
    }

    async fn worker_results(&self, run: RunId) -> Result<Vec<WorkerResult>> {
        let query = sqlx::query_scalar(
            "select coalesce(jsonb_agg(w order by pairs desc, worker), '[]') from run_workers w where run = $1",
        );
        let Json(workers) = query.bind(run).fetch_one(&self.pool).await?;
        Ok(workers)
    }

    /// In order, and without those that have been deleted.
    pub(crate) async fn run_names(&self, runs: &[u64]) -> Result<Vec<RunName>> {
        if runs.is_empty() {
            return Ok(Vec::new());
        }
        let query = sqlx::query_as("select id, name from private.runs where id = any($1) order by id");
        let rows: Vec<(RunId, String)> = query.bind(column(runs, |&run| RunId(run))).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(id, name)| RunName { run: id.0, name }).collect())
    }

    /// The quarantined workers whose results the run has counted.
    pub(crate) async fn tainted_by(&self, run: RunId) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "select w.name from private.shares s join private.workers w on w.id = s.worker
             where s.run = $1 and w.state = 'quarantined' and s.lost + s.level + s.won > 0 order by w.name",
        );
        Ok(query.bind(run).fetch_all(&self.pool).await?)
    }
}

impl AnswerRow {
    /// Before the first generation, each parameter has its start.
    fn parameters(&self, run: &Run) -> Vec<ParameterStatus> {
        let parameters = run.parameters().iter().enumerate();
        parameters
            .map(|(index, parameter)| ParameterStatus {
                name: parameter.name.clone(),
                integer: parameter.integer,
                start: parameter.start,
                min: parameter.min,
                max: parameter.max,
                value: self.value.get(index).map_or(parameter.start, |&value| playable(parameter, value)),
                uncertainty: self.uncertainty.get(index).copied().flatten(),
                importance: self.importance.get(index).copied().flatten(),
                importance_error: self.importance_error.get(index).copied().flatten(),
                note: self.note.get(index).cloned().flatten(),
                c_end: parameter.c_end,
                r_end: parameter.r_end,
                words: parameter.words.clone(),
            })
            .collect()
    }

    fn drifts(&self, run: &Run) -> Vec<Drift> {
        let drifts = run.parameters().iter().zip(&self.drift);
        drifts
            .filter_map(|(parameter, &drift)| Some(Drift { name: parameter.name.clone(), per_doubling: drift? }))
            .collect()
    }
}

impl From<ProgressMatchRow> for ProgressMatch {
    fn from(row: ProgressMatchRow) -> Self {
        Self {
            after_games: row.games.0,
            games: 2 * row.pairs.0,
            elo: row.elo,
            elo_error: row.elo_error,
            low: row.elo_low,
            high: row.elo_high,
        }
    }
}
