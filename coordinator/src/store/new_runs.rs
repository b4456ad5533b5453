//! Adds runs, with all that SQL is told of their specs. Any coordinator may do so; the leader notices within a second.

use opposition_spec::definition::Definition;
use opposition_spec::status::{EngineInfo, Verdict};
use sqlx::PgConnection;
use sqlx::types::Json;

use super::types::{Count, column};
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
    /// It is the first stage of a test.
    NewTest,
    /// It is the first match of a gauntlet.
    NewGauntlet,
    Of(RunId),
}

impl Store {
    pub async fn add_run(&self, new: &NewRun<'_>) -> Result<RunId> {
        let mut transaction = self.begin_numbering().await?;
        let run = insert(&mut transaction, new).await?;
        transaction.commit().await?;
        Ok(run)
    }
}

/// Queues the first of the later stages of `run`. It needs the lock on numbering.
pub(super) async fn queue_next_stage(db: &mut PgConnection, run: RunId) -> Result<()> {
    let query = sqlx::query_as("select spec, later_stages, family, owner, priority from private.runs where id = $1");
    let (spec, later_specs, family, owner, priority): (String, Vec<String>, RunId, Option<String>, i32) =
        query.bind(run).fetch_one(&mut *db).await?;
    let read = |spec: &String| Definition::from_json(spec).map_err(|error| StoreError::unreadable("stage", error));
    let has_own_priority = priority != read(&spec)?.priority();
    let stages = later_specs.iter().map(read).collect::<Result<Vec<_>>>()?;
    let Some((definition, later_stages)) = stages.split_first() else { return Ok(()) };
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
    link_stages(db, run, next, has_own_priority).await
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
        Family::NewTest | Family::NewGauntlet => Some(run),
        Family::Of(first) => Some(first),
    };
    let definition = new.definition;
    sqlx::query(
        "insert into private.runs
             (id, submit_key, name, kind, optimiser, spec, priority, games_total, first_plan, owner, family, later_stages,
              test_verdict)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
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
    .bind((new.family == Family::NewTest).then_some(Verdict::Undecided.name()))
    .execute(&mut *db)
    .await?;
    add_parameters(db, run, definition).await?;
    describe(db, run, definition, new.later_stages).await?;
    events::record(db, Some(run), new.submitted_by, "submitted").await?;
    Ok(run)
}

/// The next stage takes over the test's verdict, the note, and any change that was made to the priority.
async fn link_stages(db: &mut PgConnection, run: RunId, next: RunId, has_own_priority: bool) -> Result<()> {
    sqlx::query(
        "with earlier as (update private.runs set next_stage = $2, later_stages = '{}' where id = $1 returning *)
         update private.runs r
         set test_verdict = e.test_verdict, note = e.note, priority = case when $3 then e.priority else r.priority end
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

pub(super) async fn describe(
    db: &mut PgConnection,
    run: RunId,
    definition: &Definition,
    later_stages: &[Definition],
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
    .bind(Json(definition.claims(&[])))
    .bind(Json(&tested))
    .bind(keywords.join(" "))
    .bind(column(files, |file| file.sha256.as_str()))
    .bind(definition.tune().and_then(|tune| tune.from).map(RunId))
    .execute(db)
    .await?;
    Ok(())
}
