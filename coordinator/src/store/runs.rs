//! Adds and steers runs. Any coordinator may do so; the leader notices within a second.

use std::sync::{Arc, PoisonError};

use opposition_optimiser::stats::Pentanomial;
use opposition_spec::definition::Definition;
use opposition_spec::status::State;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::types::{Count, column, counts};
use super::{Result, Store, StoreError, load, pairs, parse_state};
use crate::plan::{BookTexts, Plan};
use crate::scheduler::RunId;

const CACHED_DEFINITIONS: usize = 256;

/// What commands can change of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Course {
    pub state: State,
    pub games_total: u64,
    pub redo: bool,
}

impl Store {
    /// The same `key` always gives the same run, so a submission can be retried.
    pub async fn add_run(&self, key: u64, definition: &Definition, first_plan: Option<&Plan>) -> Result<RunId> {
        let mut transaction = self.begin_numbering().await?;
        let added: Option<RunId> = sqlx::query_scalar(
            "insert into private.runs (id, submit_key, name, kind, optimiser, spec, priority, games_total, first_plan)
             select (select coalesce(max(id), 0) + 1 from private.runs), $1, $2, $3, $4, $5, $6, $7, $8
             on conflict (submit_key) do nothing
             returning id",
        )
        .bind(Count(key))
        .bind(definition.name())
        .bind(definition.kind.name().as_str())
        .bind(definition.tune().map(|tune| tune.config.method.name()))
        .bind(definition.spec().to_json())
        .bind(definition.priority())
        .bind(Count(definition.games()))
        .bind(first_plan.map(Plan::to_json))
        .fetch_optional(&mut *transaction)
        .await?;
        if let Some(run) = added {
            add_parameters(&mut transaction, run, definition).await?;
            name_limits(&mut transaction, run, definition, Pentanomial::default()).await?;
        }
        transaction.commit().await?;
        let query = sqlx::query_scalar("select id from private.runs where submit_key = $1");
        Ok(query.bind(Count(key)).fetch_one(&self.pool).await?)
    }

    /// Gives the runs of the first release what its migration cannot work out in SQL.
    pub(super) async fn complete_released_runs(&self) -> Result<()> {
        let incomplete = sqlx::query_as("select id, pentanomial from private.runs where claims is null");
        let incomplete: Vec<(RunId, Vec<Count>)> = incomplete.fetch_all(&self.pool).await?;
        for (run, results) in incomplete {
            match self.definition(run).await {
                Ok(definition) => {
                    let results = Pentanomial(counts(&results));
                    name_limits(&mut *self.pool.acquire().await?, run, &definition, results).await?;
                }
                // It fails alone, when it is loaded.
                Err(StoreError::Unreadable(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    pub async fn definition(&self, run: RunId) -> Result<Arc<Definition>> {
        let cache = || self.definitions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(definition) = cache().get(&run) {
            return Ok(Arc::clone(definition));
        }
        let query = sqlx::query_scalar::<_, String>("select spec from private.runs where id = $1");
        let text = query.bind(run).fetch_optional(&self.pool).await?.ok_or(StoreError::no_run(run))?;
        let definition = Arc::new(Definition::from_json(&text).map_err(|error| StoreError::unreadable("spec", error))?);
        let mut cache = cache();
        if cache.len() >= CACHED_DEFINITIONS {
            cache.pop_first();
        }
        cache.insert(run, Arc::clone(&definition));
        Ok(definition)
    }

    /// `None` if the run has never been scheduled.
    pub async fn latest_plan(&self, run: RunId) -> Result<Option<Plan>> {
        let definition = self.definition(run).await?;
        load::checkpoint(&mut *self.pool.acquire().await?, run, &definition).await
    }

    pub async fn books(&self, definition: &Definition) -> Result<BookTexts> {
        load::books(&mut *self.pool.acquire().await?, definition).await
    }

    /// Stores what `decide` makes of the run's course. Nobody else can change the run meanwhile.
    pub async fn steer<E: From<StoreError>>(
        &self,
        run: RunId,
        decide: impl FnOnce(Course) -> Result<Option<Course>, E>,
    ) -> Result<(), E> {
        let mut transaction = self.pool.begin().await.map_err(StoreError::from)?;
        let before = lock_course(&mut transaction, run).await?;
        let Some(after) = decide(before)? else { return Ok(()) };
        set_course(&mut transaction, run, after).await?;
        transaction.commit().await.map_err(StoreError::from)?;
        // The leader clears the queue of an active run, since it has that loaded.
        if after.state == State::Stopped && !before.state.is_active() {
            pairs::clear_queue(&mut *self.pool.acquire().await.map_err(StoreError::from)?, run).await?;
        }
        Ok(())
    }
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
async fn name_limits(db: &mut PgConnection, run: RunId, definition: &Definition, results: Pentanomial) -> Result<()> {
    sqlx::query("update private.runs set limits = $2, claims = coalesce(claims, $3) where id = $1")
        .bind(run)
        .bind(column(&definition.limits, |limit| limit.label.as_str()))
        .bind(Json(definition.claims(&[results])))
        .execute(db)
        .await?;
    Ok(())
}

async fn lock_course(db: &mut PgConnection, run: RunId) -> Result<Course> {
    let query = sqlx::query_as("select state, games_total, redo from private.runs where id = $1 for update");
    let row: Option<(String, Count, bool)> = query.bind(run).fetch_optional(db).await?;
    let (state, Count(games_total), redo) = row.ok_or(StoreError::no_run(run))?;
    Ok(Course { state: parse_state(&state)?, games_total, redo })
}

async fn set_course(db: &mut PgConnection, run: RunId, course: Course) -> Result<()> {
    sqlx::query(
        "update private.runs
         set state = $2, games_total = $3, redo = $4, steered = steered + 1, message = null, updated_at = now()
         where id = $1",
    )
    .bind(run)
    .bind(course.state.name())
    .bind(Count(course.games_total))
    .bind(course.redo)
    .execute(db)
    .await?;
    Ok(())
}
