//! Reads a run's status.

use opposition_spec::definition::{Definition, playable};
use opposition_spec::status::{Drift, ParameterStatus, ProgressMatch, Report, RunStatus, Summary, number};
use sqlx::FromRow;
use sqlx::types::Json;

use super::types::Count;
use super::{Result, Store};
use crate::scheduler::RunId;

/// The latest answer, with an entry for each parameter.
#[derive(Default, FromRow)]
struct AnswerRow {
    games: Count,
    value: Vec<f64>,
    uncertainty: Vec<Option<f64>>,
    importance: Vec<Option<f64>>,
    note: Vec<Option<String>>,
    drift: Vec<Option<f64>>,
    forecast: Option<f64>,
}

impl Store {
    pub async fn report(&self, run: RunId) -> Result<Report> {
        self.past_report(run, None).await
    }

    /// With the values that a tune had after at most `games`.
    pub async fn past_report(&self, run: RunId, games: Option<u64>) -> Result<Report> {
        let definition = self.definition(run).await?;
        // The progress is read first. The answer is then at least as new, so a finished run never shows older values.
        let Summary { progress, findings, background, .. } = self.summary(run).await?;
        let query = sqlx::query_scalar("select rungs from private.runs where id = $1");
        let Json(rungs) = query.bind(run).fetch_one(&self.pool).await?;
        let latest = sqlx::query_as(
            "select * from private.answers where run = $1 and games <= coalesce($2, games) order by generation desc limit 1",
        );
        let latest = latest.bind(run).bind(games.map(|games| Count(games.min(i64::MAX.cast_unsigned()))));
        let answer: AnswerRow = latest.fetch_optional(&self.pool).await?.unwrap_or_default();
        let parameters = answer.parameters(&definition);
        let drifting = parameters.iter().zip(&answer.drift);
        let drifts =
            drifting.filter_map(|(parameter, drift)| Some(Drift::new(parameter.name.clone(), (*drift)?))).collect();
        let words = definition.words();
        let by_name = |figure: fn(&ParameterStatus) -> f64| {
            let entry = |(parameter, words): (&ParameterStatus, &Option<&[String]>)| {
                let word = words.and_then(|words| words.get(figure(parameter) as usize));
                (parameter.name.clone(), word.map_or_else(|| number(figure(parameter)), |word| word.as_str().into()))
            };
            parameters.iter().zip(&words).map(entry).collect()
        };
        let status = RunStatus {
            progress,
            players: definition.players.iter().map(|player| player.name.clone()).collect(),
            limits: definition.players.iter().map(|player| player.limit.unwrap_or_default().to_string()).collect(),
            seed: definition.seed(),
            start: by_name(|parameter| parameter.start),
            values: by_name(|parameter| parameter.value),
            parameters,
            forecast: answer.forecast,
            progress_match: self.latest_progress_match(run).await?,
            tainted_by: self.tainted_by(run).await?,
        };
        let mut report = Report::new(status, findings, background);
        report.family = self.family(run).await?;
        report.values_after_games = definition.tune().map(|_| answer.games.0);
        report.rungs = rungs;
        report.drifts = drifts;
        Ok(report)
    }

    async fn latest_progress_match(&self, run: RunId) -> Result<Option<ProgressMatch>> {
        let row: Option<(Count, Count, f64, f64, f64, f64)> = sqlx::query_as(
            "select games, match_games, elo, elo_error, elo_low, elo_high from progress_matches
             where run = $1 order by games desc limit 1",
        )
        .bind(run)
        .fetch_optional(&self.pool)
        .await?;
        Ok(row.map(|(Count(after_games), Count(games), elo, elo_error, low, high)| ProgressMatch {
            after_games,
            games,
            elo,
            elo_error,
            low,
            high,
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
