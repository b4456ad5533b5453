//! Reads, steers and edits one run. Any coordinator may do so; the leader notices within a second.

use std::sync::{Arc, PoisonError};

use opposition_proto::EditRequest;
use opposition_spec::definition::Definition;
use opposition_spec::status::State;
use sqlx::PgConnection;

use super::types::Count;
use super::{Result, Store, StoreError, events, load, pairs, parse_state, stages};
use crate::plan::{BookTexts, Plan};
use crate::scheduler::RunId;

const CACHED_DEFINITIONS: usize = 256;

/// What commands can change of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Course {
    pub state: State,
    pub games_total: u64,
    pub redo: bool,
    pub is_cut_short: bool,
}

impl Store {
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

    pub async fn book_texts(&self, definition: &Definition) -> Result<BookTexts> {
        load::book_texts(&mut *self.pool.acquire().await?, definition).await
    }

    pub async fn owner(&self, run: RunId) -> Result<Option<String>> {
        let query = sqlx::query_scalar("select owner from private.runs where id = $1");
        query.bind(run).fetch_optional(&self.pool).await?.ok_or(StoreError::no_run(run))
    }

    /// An empty note removes the old one.
    pub async fn edit(&self, edit: &EditRequest, who: &str) -> Result<()> {
        let run = RunId(edit.run);
        let mut transaction = self.pool.begin().await?;
        sqlx::query(
            "update private.runs
             set name = coalesce($2, name), note = nullif(coalesce($3, note), ''), priority = coalesce($4, priority)
             where id = $1",
        )
        .bind(run)
        .bind(&edit.name)
        .bind(&edit.note)
        .bind(edit.priority)
        .execute(&mut *transaction)
        .await?;
        let changes = [
            edit.name.as_ref().map(|name| format!("renamed to {name}")),
            edit.note.as_ref().map(|_| "changed the note".to_owned()),
            edit.priority.map(|priority| format!("set the priority to {priority}")),
        ];
        for change in changes.iter().flatten() {
            events::record(&mut transaction, Some(run), who, change).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Stores what `decide` makes of the run's course. Nobody else can change the run meanwhile.
    pub async fn steer<E: From<StoreError>>(
        &self,
        run: RunId,
        who: &str,
        decide: impl FnOnce(Course) -> Result<Option<Course>, E>,
    ) -> Result<(), E> {
        let mut transaction = self.begin_numbering().await?;
        let before = lock_course(&mut transaction, run).await?;
        let Some(after) = decide(before)? else { return Ok(()) };
        if after.state.is_active() {
            stages::require_turn(&mut transaction, run).await?;
        }
        set_course(&mut transaction, run, after).await?;
        record_steering(&mut transaction, run, who, before, after).await?;
        stages::follow(&mut transaction, run).await?;
        transaction.commit().await.map_err(StoreError::from)?;
        // The leader clears the queue of an active run, since it has that loaded.
        if after.state == State::Stopped && !before.state.is_active() {
            pairs::clear_queue(&mut *self.pool.acquire().await.map_err(StoreError::from)?, run).await?;
        }
        Ok(())
    }
}

async fn record_steering(db: &mut PgConnection, run: RunId, who: &str, before: Course, after: Course) -> Result<()> {
    let action = match after {
        Course { state, .. } if !state.is_active() => return events::record_halt(db, run, who, state).await,
        Course { games_total, .. } if games_total > before.games_total => format!("extended to {games_total} games"),
        Course { is_cut_short: true, .. } if !before.is_cut_short => "ended the tuning".to_owned(),
        Course { redo: true, .. } if !before.redo => "asked for a redo".to_owned(),
        _ => "resumed".to_owned(),
    };
    events::record(db, Some(run), who, &action).await
}

async fn lock_course(db: &mut PgConnection, run: RunId) -> Result<Course> {
    let query =
        sqlx::query_as("select state, games_total, redo, is_cut_short from private.runs where id = $1 for update");
    let row: Option<(String, Count, bool, bool)> = query.bind(run).fetch_optional(db).await?;
    let (state, Count(games_total), redo, is_cut_short) = row.ok_or(StoreError::no_run(run))?;
    Ok(Course { state: parse_state(&state)?, games_total, redo, is_cut_short })
}

async fn set_course(db: &mut PgConnection, run: RunId, course: Course) -> Result<()> {
    sqlx::query(
        "update private.runs
         set state = $2, games_total = $3, redo = $4, is_cut_short = $5, is_held = false,
             steered = steered + 1, message = null, updated_at = now()
         where id = $1",
    )
    .bind(run)
    .bind(course.state.name())
    .bind(Count(course.games_total))
    .bind(course.redo)
    .bind(course.is_cut_short)
    .execute(db)
    .await?;
    Ok(())
}
