//! Reads a run's status.

use opposition_optimiser::stats::{Pentanomial, Sprt};
use sqlx::Row;
use sqlx::postgres::PgRow;
use sqlx::types::Json;

use super::{Result, Store, StoreError, counts};
use crate::spec::playable;
use crate::status::{ParameterStatus, Progress, ProgressMatch, Rating, RunStatus, Verification, number};

const LISTED_RUNS: i64 = 1000;

/// The latest answer, with an entry for each parameter.
#[derive(Default, sqlx::FromRow)]
struct StoredAnswer {
    value: Vec<f64>,
    uncertainty: Vec<Option<f64>>,
    importance: Vec<Option<f64>>,
    note: Vec<Option<String>>,
    forecast: Option<f64>,
}

impl Store {
    /// The newest runs, or just one.
    pub async fn progress(&self, only: Option<u64>) -> Result<Vec<Progress>> {
        let (first, last) = only.map_or((0, i64::MAX), |run| (run as i64, run as i64));
        let rows = sqlx::query(
            "select p.*, r.sprt from run_progress p join private.runs r on r.id = p.run
             where p.run between $1 and $2 order by p.run desc limit $3",
        )
        .bind(first)
        .bind(last)
        .bind(LISTED_RUNS)
        .fetch_all(&self.pool)
        .await?;
        match only {
            Some(run) if rows.is_empty() => Err(StoreError::no_run(run)),
            _ => rows.iter().map(progress).collect(),
        }
    }

    pub async fn status(&self, run: u64) -> Result<RunStatus> {
        let spec = self.spec(run).await?;
        // Progress first: the answer is then at least as new, so a finished run never shows older values.
        let progress = self.progress(Some(run)).await?.remove(0);
        let answer: StoredAnswer =
            sqlx::query_as("select * from private.answers where run = $1 order by generation desc limit 1")
                .bind(run as i64)
                .fetch_optional(&self.pool)
                .await?
                .unwrap_or_default();
        let parameters: Vec<_> = (spec.parameters().iter().enumerate())
            .map(|(index, parameter)| ParameterStatus {
                name: parameter.name.clone(),
                integer: parameter.integer,
                start: parameter.start,
                min: parameter.min,
                max: parameter.max,
                value: answer.value.get(index).map_or(parameter.start, |&value| playable(parameter, value)),
                uncertainty: answer.uncertainty.get(index).copied().flatten(),
                importance: answer.importance.get(index).copied().flatten(),
                note: answer.note.get(index).cloned().flatten(),
                c_end: parameter.c_end,
                r_end: parameter.r_end,
            })
            .collect();
        Ok(RunStatus {
            progress,
            players: spec.players().map(|player| player.name.clone()).collect(),
            limits: spec.players().map(|player| player.limit.unwrap_or_default().to_string()).collect(),
            seed: spec.seed,
            start: parameters.iter().map(|parameter| (parameter.name.clone(), number(parameter.start))).collect(),
            values: parameters.iter().map(|parameter| (parameter.name.clone(), number(parameter.value))).collect(),
            parameters,
            forecast: answer.forecast,
            progress_match: self.latest_progress_match(run).await?,
            tainted_by: self.tainted_by(run).await?,
        })
    }

    async fn latest_progress_match(&self, run: u64) -> Result<Option<ProgressMatch>> {
        let row: Option<(i64, i64, f64, f64)> = sqlx::query_as(
            "select games, match_games, elo, elo_error from progress_matches where run = $1 order by games desc limit 1",
        )
        .bind(run as i64)
        .fetch_optional(&self.pool)
        .await?;
        Ok(row.map(|(after_games, games, elo, elo_error)| ProgressMatch {
            after_games: after_games as u64,
            games: games as u64,
            elo,
            elo_error,
        }))
    }

    pub(super) async fn tainted_by(&self, run: u64) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "select w.name from private.shares s join private.workers w on w.id = s.worker
             where s.run = $1 and w.state = 'quarantined' and s.lost + s.level + s.won > 0 order by w.name",
        );
        Ok(query.bind(run as i64).fetch_all(&self.pool).await?)
    }
}

fn progress(row: &PgRow) -> Result<Progress> {
    let whole = |name: &str| row.try_get::<i64, _>(name).map(|number| number as u64);
    let optimiser: Option<String> = row.try_get("optimiser")?;
    let results = Pentanomial(counts(&row.try_get::<Vec<i64>, _>("pentanomial")?));
    let sprt: Option<Json<Sprt>> = row.try_get("sprt")?;
    let rating = Rating::new(results, sprt.map(|sprt| sprt.0));
    let (rating, verification) = match optimiser {
        None => (Some(rating), None),
        Some(_) => (None, (results.pairs() > 0).then(|| Verification { games: 2 * results.pairs(), rating })),
    };
    Ok(Progress {
        run: whole("run")?,
        name: row.try_get("name")?,
        state: row.try_get::<&str, _>("state")?.parse().map_err(|error| StoreError::unreadable("state", error))?,
        kind: row.try_get("kind")?,
        optimiser,
        priority: row.try_get("priority")?,
        generation: whole("generation")?,
        games: whole("games")?,
        games_total: whole("games_total")?,
        games_per_second: row.try_get("games_per_second")?,
        eta: row.try_get("eta")?,
        seconds: row.try_get("seconds")?,
        faults: counts(&row.try_get::<Vec<i64>, _>("faults")?),
        message: row.try_get("message")?,
        verification,
        rating,
    })
}
