//! Adds runs, with all that SQL is told of their specs. Any coordinator may do so; the leader notices within a second.

use opposition_optimiser::stats::Pentanomial;
use opposition_spec::definition::Definition;
use opposition_spec::status::EngineInfo;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::types::{Count, column, counts};
use super::{Result, Store, StoreError, events};
use crate::plan::Plan;
use crate::scheduler::RunId;

pub(crate) struct NewRun<'a> {
    /// The same key always gives the same run, so a submission can be retried.
    pub key: u64,
    pub definition: &'a Definition,
    /// Of a tune that continues another.
    pub first_plan: Option<&'a Plan>,
    pub later_stages: &'a [Definition],
    pub family: Family,
    pub owner: Option<&'a str>,
    pub submitted_by: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Family {
    None,
    /// It is the first run of a test or a gauntlet.
    New,
    Of(RunId),
}

impl Store {
    pub async fn add_run(&self, new: &NewRun<'_>) -> Result<RunId> {
        let mut transaction = self.begin_numbering().await?;
        let run = insert(&mut transaction, new).await?;
        transaction.commit().await?;
        Ok(run)
    }

    /// The finished stages of which nobody has looked yet whether they passed.
    pub async fn stages_to_follow_up(&self) -> Result<Vec<RunId>> {
        Ok(sqlx::query_scalar("select id from private.runs where needs_follow_up").fetch_all(&self.pool).await?)
    }

    /// Queues the next stage if this one `has_passed`. Doing so twice does no harm.
    pub async fn follow_up(&self, run: RunId, has_passed: bool) -> Result<()> {
        let given_priority = self.definition(run).await?.priority();
        let mut transaction = self.begin_numbering().await?;
        let db = &mut *transaction;
        let query = sqlx::query_as(
            "update private.runs set needs_follow_up = false where id = $1 and needs_follow_up
             returning later_stages, family, owner, priority",
        );
        let row: Option<(Vec<String>, RunId, Option<String>, i32)> = query.bind(run).fetch_optional(&mut *db).await?;
        if let Some((specs, family, owner, priority)) = row.filter(|_| has_passed) {
            let read =
                |spec: &String| Definition::from_json(spec).map_err(|error| StoreError::unreadable("stage", error));
            if let [definition, later_stages @ ..] = &specs.iter().map(read).collect::<Result<Vec<_>>>()?[..] {
                let next = NewRun {
                    key: crate::random_key(),
                    definition,
                    first_plan: None,
                    later_stages,
                    family: Family::Of(family),
                    owner: owner.as_deref(),
                    submitted_by: events::COORDINATOR,
                };
                let next = insert(db, &next).await?;
                link_stages(db, run, next, priority != given_priority).await?;
            }
        }
        Ok(transaction.commit().await?)
    }

    /// Gives the runs of the first release what its migrations cannot work out in SQL.
    pub(super) async fn complete_released_runs(&self) -> Result<()> {
        let incomplete = sqlx::query_as("select id, pentanomial from private.runs where tested is null");
        let incomplete: Vec<(RunId, Vec<Count>)> = incomplete.fetch_all(&self.pool).await?;
        for (run, results) in incomplete {
            match self.definition(run).await {
                Ok(definition) => {
                    let results = Pentanomial(counts(&results));
                    describe(&mut *self.pool.acquire().await?, run, &definition, &[], results).await?;
                }
                // It fails alone, when it is loaded.
                Err(StoreError::Unreadable(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// It needs the lock on numbering.
async fn insert(db: &mut PgConnection, new: &NewRun<'_>) -> Result<RunId> {
    let query = sqlx::query_scalar("select id from private.runs where submit_key = $1");
    if let Some(run) = query.bind(Count(new.key)).fetch_optional(&mut *db).await? {
        return Ok(run);
    }
    let next_number =
        "select greatest((select max(id) from private.runs), (select max(run) from private.events), 0) + 1";
    let run: RunId = sqlx::query_scalar(next_number).fetch_one(&mut *db).await?;
    let family = match new.family {
        Family::None => None,
        Family::New => Some(run),
        Family::Of(first) => Some(first),
    };
    let definition = new.definition;
    sqlx::query(
        "insert into private.runs
             (id, submit_key, name, kind, optimiser, spec, priority, games_total, first_plan, owner, family, later_stages)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
    )
    .bind(run)
    .bind(Count(new.key))
    .bind(definition.name())
    .bind(definition.kind.name().as_str())
    .bind(definition.tune().map(|tune| tune.config.method.name()))
    .bind(definition.spec().to_json())
    .bind(definition.priority())
    .bind(Count(definition.games()))
    .bind(new.first_plan.map(Plan::to_json))
    .bind(new.owner)
    .bind(family)
    .bind(column(new.later_stages, |stage| stage.spec().to_json()))
    .execute(&mut *db)
    .await?;
    add_parameters(db, run, definition).await?;
    describe(db, run, definition, new.later_stages, Pentanomial::default()).await?;
    events::record(db, Some(run), new.submitted_by, "submitted").await?;
    Ok(run)
}

/// The next stage takes over the note, and any change that was made to the priority.
async fn link_stages(db: &mut PgConnection, run: RunId, next: RunId, has_own_priority: bool) -> Result<()> {
    sqlx::query(
        "with earlier as (update private.runs set next_stage = $2, later_stages = '{}' where id = $1 returning *)
         update private.runs r
         set note = e.note, priority = case when $3 then e.priority else r.priority end
         from earlier e where r.id = $2",
    )
    .bind(run)
    .bind(next)
    .bind(has_own_priority)
    .execute(db)
    .await?;
    Ok(())
}

async fn add_parameters(db: &mut PgConnection, run: RunId, definition: &Definition) -> Result<()> {
    let parameters = definition.parameters();
    sqlx::query(
        "insert into private.parameters (run, name, start, min, max, is_integer, position)
         select $1, p.* from unnest($2::text[], $3::float8[], $4::float8[], $5::float8[], $6::boolean[]) with ordinality as p",
    )
    .bind(run)
    .bind(column(parameters, |parameter| parameter.name.as_str()))
    .bind(column(parameters, |parameter| parameter.start))
    .bind(column(parameters, |parameter| parameter.min))
    .bind(column(parameters, |parameter| parameter.max))
    .bind(column(parameters, |parameter| parameter.integer))
    .execute(db)
    .await?;
    Ok(())
}

/// `results` are those of the run's first test.
async fn describe(
    db: &mut PgConnection,
    run: RunId,
    definition: &Definition,
    later_stages: &[Definition],
    results: Pentanomial,
) -> Result<()> {
    let tested = definition.tested();
    let words = |engine: &EngineInfo| [Some(engine.name.clone()), engine.commit.clone(), engine.subject.clone()];
    let keywords: Vec<String> = tested.engines.iter().flat_map(words).flatten().collect();
    let files = later_stages.iter().chain([definition]).flat_map(Definition::artefacts);
    sqlx::query(
        "update private.runs
         set limits = $2, claims = coalesce(claims, $3), tested = $4, keywords = $5, files = $6, parent = $7
         where id = $1",
    )
    .bind(run)
    .bind(column(&definition.limits, |limit| limit.label.as_str()))
    .bind(Json(definition.claims(&[results])))
    .bind(Json(&tested))
    .bind(keywords.join(" "))
    .bind(column(files, |file| file.sha256.as_str()))
    .bind(definition.tune().and_then(|tune| tune.from).map(RunId))
    .execute(db)
    .await?;
    Ok(())
}
