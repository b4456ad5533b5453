//! Adds runs, with all that SQL is told of their specs. Any coordinator may do so; the leader notices within a second.

use opposition_model::Run;
use opposition_model::status::EngineInfo;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::types::{Count, column};
use super::{Result, Store, events, stages};
use crate::plan::Plan;
use crate::scheduler::RunId;

pub(crate) struct NewRun<'a> {
    /// The same key always gives the same run, so a submission can be retried.
    pub key: u64,
    pub run: &'a Run,
    /// Of a tune that continues another.
    pub first_plan: Option<&'a Plan>,
    pub later_stages: &'a [Run],
    pub family: Family,
    pub owner: Option<&'a str>,
    pub submitted_by: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Family {
    None,
    /// It is the first stage of a test.
    NewTest,
    /// It is the first match of a gauntlet.
    NewGauntlet,
    Of(RunId),
}

impl Store {
    pub(crate) async fn add_run(&self, new: &NewRun<'_>) -> Result<RunId> {
        let mut transaction = self.begin_numbering().await?;
        let id = insert(&mut transaction, new).await?;
        transaction.commit().await?;
        Ok(id)
    }

    /// The run that an earlier try of this submission has made.
    pub(crate) async fn submitted_with(&self, key: u64) -> Result<Option<RunId>> {
        submitted_with(&mut *self.pool.acquire().await?, key).await
    }
}

async fn submitted_with(db: &mut PgConnection, key: u64) -> Result<Option<RunId>> {
    let query = sqlx::query_scalar("select id from private.runs where submit_key = $1");
    Ok(query.bind(Count(key)).fetch_optional(db).await?)
}

/// It needs the lock on numbering.
pub(super) async fn insert(db: &mut PgConnection, new: &NewRun<'_>) -> Result<RunId> {
    if let Some(id) = submitted_with(db, new.key).await? {
        return Ok(id);
    }
    let next_number =
        "select greatest((select max(id) from private.runs), (select max(run) from private.events), 0) + 1";
    let id: RunId = sqlx::query_scalar(next_number).fetch_one(&mut *db).await?;
    let family = match new.family {
        Family::None => None,
        Family::NewTest | Family::NewGauntlet => Some(id),
        Family::Of(first) => Some(first),
    };
    let run = new.run;
    sqlx::query(
        "insert into private.runs
             (id, submit_key, name, kind, optimiser, spec, priority, games_total, first_plan, owner, family)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
    )
    .bind(id)
    .bind(Count(new.key))
    .bind(&run.name)
    .bind(run.kind.name().to_string())
    .bind(run.tune().map(|tune| tune.method.name()))
    .bind(run.to_json())
    .bind(run.priority)
    .bind(Count(run.games))
    .bind(new.first_plan.map(Plan::to_json))
    .bind(new.owner)
    .bind(family)
    .execute(&mut *db)
    .await?;
    if new.family == Family::NewTest {
        stages::add_test(db, id, new.later_stages).await?;
    }
    add_parameters(db, id, run).await?;
    describe(db, id, run, new.later_stages).await?;
    events::record(db, Some(id), new.submitted_by, "submitted").await?;
    Ok(id)
}

async fn add_parameters(db: &mut PgConnection, id: RunId, run: &Run) -> Result<()> {
    let parameters = run.parameters();
    sqlx::query(
        "insert into private.parameters (run, name, start, min, max, is_integer, position)
         select $1, p.* from unnest($2::text[], $3::float8[], $4::float8[], $5::float8[], $6::boolean[]) with ordinality as p",
    )
    .bind(id)
    .bind(column(parameters, |parameter| parameter.name.as_str()))
    .bind(column(parameters, |parameter| parameter.start))
    .bind(column(parameters, |parameter| parameter.min))
    .bind(column(parameters, |parameter| parameter.max))
    .bind(column(parameters, |parameter| parameter.integer))
    .execute(db)
    .await?;
    Ok(())
}

pub(super) async fn describe(db: &mut PgConnection, id: RunId, run: &Run, later_stages: &[Run]) -> Result<()> {
    let tested = run.tested();
    let words = |engine: &EngineInfo| [Some(engine.name.clone()), engine.commit.clone(), engine.subject.clone()];
    let keywords: Vec<String> = tested.engines.iter().flat_map(words).flatten().collect();
    let files = later_stages.iter().chain([run]).flat_map(Run::artefacts);
    sqlx::query(
        "update private.runs
         set limits = $2, claims = coalesce(claims, $3), tested = $4, keywords = $5, files = $6, parent = $7
         where id = $1",
    )
    .bind(id)
    .bind(run.matchup_ids().map(|matchup| run.label(matchup)).collect::<Vec<_>>())
    .bind(Json(run.claims(&[])))
    .bind(Json(&tested))
    .bind(keywords.join(" "))
    .bind(column(files, |file| file.sha256.as_str()))
    .bind(run.tune().and_then(|tune| tune.from).map(RunId))
    .execute(db)
    .await?;
    Ok(())
}
