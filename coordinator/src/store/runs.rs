//! Reads, steers and edits one run. Any coordinator may do so; the leader notices within a second.

use std::sync::{Arc, PoisonError};

use opposition_model::status::State;
use opposition_model::{Artefact, Run};
use opposition_proto::EditRequest;
use sqlx::PgConnection;

use super::types::Count;
use super::{Result, Store, StoreError, events, load, pairs, parse_state, stages};
use crate::plan::{BookTexts, Plan};
use crate::scheduler::RunId;

const CACHED_DEFINITIONS: usize = 256;

/// What commands can change of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Controls {
    pub state: State,
    pub games_total: u64,
    pub redo: bool,
    pub is_cut_short: bool,
}

impl Store {
    pub(crate) async fn definition(&self, run: RunId) -> Result<Arc<Run>> {
        let cache = || self.definitions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(definition) = cache().get(&run) {
            return Ok(Arc::clone(definition));
        }
        let definition = Arc::new(load::definition(&mut *self.pool.acquire().await?, run).await?);
        let mut cache = cache();
        if cache.len() >= CACHED_DEFINITIONS {
            cache.pop_first();
        }
        cache.insert(run, Arc::clone(&definition));
        Ok(definition)
    }

    /// The plan of a tune with all that the tune has learnt. `None` if this build cannot work that out.
    pub(crate) async fn plan_so_far(&self, run: RunId) -> Result<Option<Plan>> {
        let definition = self.definition(run).await?;
        let db = &mut *self.pool.acquire().await?;
        if definition.tune().is_some_and(|tune| !tune.has_these_rules()) {
            return checkpoint_of_last_generation(db, run).await;
        }
        let mut plan = load::checkpoint(db, run).await?.unwrap_or_else(|| Plan::new(&definition));
        // In this order, so that a run which is extended meanwhile never takes a verification's scores for tuning.
        let journal = load::journal(db, run).await?;
        let scores = load::scores_from(db, run, plan.told()).await?;
        tokio::task::block_in_place(|| plan.catch_up(&definition, journal, &scores));
        Ok(Some(plan))
    }

    pub(crate) async fn book_texts(&self, definition: &Run) -> Result<BookTexts> {
        load::book_texts(&mut *self.pool.acquire().await?, definition).await
    }

    /// A book, or a list of its openings. It is empty if there is no file.
    pub(crate) async fn openings_in(&self, file: Option<&Artefact>) -> Result<String> {
        load::text(&mut *self.pool.acquire().await?, file).await
    }

    pub(crate) async fn owner(&self, run: RunId) -> Result<Option<String>> {
        let query = sqlx::query_scalar("select owner from private.runs where id = $1");
        query.bind(run).fetch_optional(&self.pool).await?.ok_or(StoreError::no_run(run))
    }

    /// An empty note removes the old one. The change of a stage holds for the later ones too.
    pub(crate) async fn edit(&self, edit: &EditRequest, who: &str) -> Result<()> {
        let run = RunId(edit.run);
        // No stage can be queued meanwhile, and so miss the change.
        let mut transaction = self.begin_numbering().await?;
        sqlx::query(
            "update private.runs
             set name = coalesce($2, name), note = nullif(coalesce($3, note), ''), priority = coalesce($4, priority)
             where id = $1
                or id > $1 and family = (select t.id from private.tests t join private.runs r on r.family = t.id
                                         where r.id = $1)",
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

    /// Stores what `decide` makes of the run's controls. Nobody else can change the run meanwhile.
    pub(crate) async fn steer<E: From<StoreError>>(
        &self,
        run: RunId,
        who: &str,
        decide: impl FnOnce(Controls) -> Result<Option<Controls>, E>,
    ) -> Result<(), E> {
        let mut transaction = self.begin_numbering().await?;
        let before = lock_controls(&mut transaction, run).await?;
        let Some(after) = decide(before)? else { return Ok(()) };
        if after.state.is_active() {
            stages::require_turn(&mut transaction, run).await?;
        }
        set_controls(&mut transaction, run, after).await?;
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

/// The checkpoint of another optimiser cannot catch up, so it serves only if it can be read and is not behind.
async fn checkpoint_of_last_generation(db: &mut PgConnection, run: RunId) -> Result<Option<Plan>> {
    let checkpoint = match load::checkpoint(db, run).await {
        Err(StoreError::Unreadable(_)) => None,
        other => other?,
    };
    let query = sqlx::query_scalar("select generation from private.runs where id = $1");
    let Count(generation) = query.bind(run).fetch_one(db).await?;
    Ok(checkpoint.filter(|plan| plan.optimiser().is_some_and(|optimiser| optimiser.generation() >= generation)))
}

async fn record_steering(
    db: &mut PgConnection,
    run: RunId,
    who: &str,
    before: Controls,
    after: Controls,
) -> Result<()> {
    let action = match after {
        Controls { state, .. } if !state.is_active() => return events::record_halt(db, run, who, state).await,
        Controls { games_total, .. } if games_total > before.games_total => format!("extended to {games_total} games"),
        Controls { is_cut_short: true, .. } if !before.is_cut_short => "ended the tuning".to_owned(),
        Controls { redo: true, .. } if !before.redo => "asked for a redo".to_owned(),
        _ => "resumed".to_owned(),
    };
    events::record(db, Some(run), who, &action).await
}

async fn lock_controls(db: &mut PgConnection, run: RunId) -> Result<Controls> {
    let query =
        sqlx::query_as("select state, games_total, redo, is_cut_short from private.runs where id = $1 for update");
    let row: Option<(String, Count, bool, bool)> = query.bind(run).fetch_optional(db).await?;
    let (state, Count(games_total), redo, is_cut_short) = row.ok_or(StoreError::no_run(run))?;
    Ok(Controls { state: parse_state(&state)?, games_total, redo, is_cut_short })
}

async fn set_controls(db: &mut PgConnection, run: RunId, controls: Controls) -> Result<()> {
    sqlx::query(
        "update private.runs
         set state = $2, games_total = $3, redo = $4, is_cut_short = $5, is_held = false,
             steered = steered + 1, updated_at = now(),
             message = case when state = 'failed' and $2 = 'stopped' then message end
         where id = $1",
    )
    .bind(run)
    .bind(controls.state.name())
    .bind(Count(controls.games_total))
    .bind(controls.redo)
    .bind(controls.is_cut_short)
    .execute(db)
    .await?;
    Ok(())
}
