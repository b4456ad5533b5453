//! Reads a run's status.

use opposition_spec::definition::{Definition, playable};
use opposition_spec::status::{
    Claim, Drift, ParameterStatus, Progress, ProgressMatch, Report, RunStatus, RungStatus, Summary, SummaryList, number,
};
use sqlx::FromRow;
use sqlx::types::Json;

use super::types::{Count, counts};
use super::{Result, Store, StoreError, parse_state};
use crate::scheduler::RunId;

const LISTED_RUNS: i64 = 1000;

#[derive(FromRow)]
struct SummaryRow {
    run: RunId,
    name: String,
    state: String,
    kind: String,
    optimiser: Option<String>,
    priority: i32,
    generation: Count,
    games: Count,
    games_total: Count,
    games_per_second: f64,
    eta: Option<f64>,
    seconds: f64,
    faults: Vec<Count>,
    message: Option<String>,
    waiting: Option<String>,
    claims: Option<Json<Vec<Claim>>>,
    rungs: Json<Vec<RungStatus>>,
}

/// The latest answer, with an entry for each parameter.
#[derive(Default, FromRow)]
struct AnswerRow {
    value: Vec<f64>,
    uncertainty: Vec<Option<f64>>,
    importance: Vec<Option<f64>>,
    note: Vec<Option<String>>,
    drift: Vec<Option<f64>>,
    forecast: Option<f64>,
}

impl Store {
    /// The newest runs.
    pub async fn summaries(&self) -> Result<SummaryList> {
        let rows = self.summary_rows(RunId(0), RunId(i64::MAX.cast_unsigned())).await?;
        let oldest = rows.last().map_or(RunId(0), |row| row.run);
        let older = sqlx::query_scalar("select count(*) from private.runs where id < $1").bind(oldest);
        let Count(unlisted) = older.fetch_one(&self.pool).await?;
        Ok(SummaryList::new(rows.into_iter().map(SummaryRow::into_summary).collect::<Result<_>>()?, unlisted))
    }

    pub async fn summary(&self, run: RunId) -> Result<Summary> {
        self.summary_row(run).await?.into_summary()
    }

    async fn summary_row(&self, run: RunId) -> Result<SummaryRow> {
        self.summary_rows(run, run).await?.pop().ok_or(StoreError::no_run(run))
    }

    async fn summary_rows(&self, first: RunId, last: RunId) -> Result<Vec<SummaryRow>> {
        let query = sqlx::query_as(
            "select p.*, r.claims, r.rungs from run_progress p join private.runs r on r.id = p.run
             where p.run between $1 and $2 order by p.run desc limit $3",
        );
        Ok(query.bind(first).bind(last).bind(LISTED_RUNS).fetch_all(&self.pool).await?)
    }

    pub async fn report(&self, run: RunId) -> Result<Report> {
        let definition = self.definition(run).await?;
        // The progress is read first. The answer is then at least as new, so a finished run never shows older values.
        let mut row = self.summary_row(run).await?;
        let rungs = std::mem::take(&mut row.rungs.0);
        let Summary { progress, findings, .. } = row.into_summary()?;
        let latest = sqlx::query_as("select * from private.answers where run = $1 order by generation desc limit 1");
        let answer: AnswerRow = latest.bind(run).fetch_optional(&self.pool).await?.unwrap_or_default();

        let parameters = answer.parameters(&definition);
        let drifting = parameters.iter().zip(&answer.drift);
        let drifts =
            drifting.filter_map(|(parameter, drift)| Some(Drift::new(parameter.name.clone(), (*drift)?))).collect();
        let status = RunStatus {
            progress,
            players: definition.players.iter().map(|player| player.name.clone()).collect(),
            limits: definition.players.iter().map(|player| player.limit.unwrap_or_default().to_string()).collect(),
            seed: definition.seed(),
            start: parameters.iter().map(|parameter| (parameter.name.clone(), number(parameter.start))).collect(),
            values: parameters.iter().map(|parameter| (parameter.name.clone(), number(parameter.value))).collect(),
            parameters,
            forecast: answer.forecast,
            progress_match: self.latest_progress_match(run).await?,
            tainted_by: self.tainted_by(run).await?,
        };
        Ok(Report::new(status, findings, rungs, drifts))
    }

    async fn latest_progress_match(&self, run: RunId) -> Result<Option<ProgressMatch>> {
        let row: Option<(Count, Count, f64, f64)> = sqlx::query_as(
            "select games, match_games, elo, elo_error from progress_matches where run = $1 order by games desc limit 1",
        )
        .bind(run)
        .fetch_optional(&self.pool)
        .await?;
        Ok(row.map(|(Count(after_games), Count(games), elo, elo_error)| ProgressMatch {
            after_games,
            games,
            elo,
            elo_error,
        }))
    }

    /// The quarantined workers whose results the run has counted.
    pub async fn tainted_by(&self, run: RunId) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "select w.name from private.shares s join private.workers w on w.id = s.worker
             where s.run = $1 and w.state = 'quarantined' and s.lost + s.level + s.won > 0 order by w.name",
        );
        Ok(query.bind(run).fetch_all(&self.pool).await?)
    }
}

impl SummaryRow {
    fn into_summary(self) -> Result<Summary> {
        let progress = Progress {
            run: self.run.0,
            name: self.name,
            state: parse_state(&self.state)?,
            kind: self.kind,
            optimiser: self.optimiser,
            priority: self.priority,
            generation: self.generation.0,
            games: self.games.0,
            games_total: self.games_total.0,
            games_per_second: self.games_per_second,
            eta: self.eta,
            seconds: self.seconds,
            faults: counts(&self.faults),
            message: self.message,
            verification: None,
            rating: None,
        };
        Ok(Summary::new(progress, self.claims.map(|claims| claims.0).unwrap_or_default(), self.waiting))
    }
}

impl AnswerRow {
    /// Before the first generation, each parameter has its start.
    fn parameters(&self, definition: &Definition) -> Vec<ParameterStatus> {
        let parameters = definition.parameters().iter().enumerate();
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
                note: self.note.get(index).cloned().flatten(),
                c_end: parameter.c_end,
                r_end: parameter.r_end,
            })
            .collect()
    }
}
