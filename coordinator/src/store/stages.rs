//! Moves a test from stage to stage, in the transaction that changes one of them.
//!
//! A stage plays only while all before it have passed. One that has passed may be open again later, when it is extended
//! or a worker is quarantined. The stages after it are then held, and go on only if it passes anew.

use opposition_spec::status::{StagedTest, State, Summary};
use sqlx::PgConnection;

use super::{NUMBERING_LOCK, Result, StoreError, events, new_runs, pairs, summaries};
use crate::scheduler::RunId;

/// Whoever calls [`follow`] takes this before changing any run, since a next stage needs a number.
pub(super) async fn lock(db: &mut PgConnection) -> Result<()> {
    sqlx::query("select pg_advisory_xact_lock($1)").bind(NUMBERING_LOCK).execute(db).await?;
    Ok(())
}

/// Draws the consequences of a change in `run`, if it is a stage. Doing so twice does no harm.
pub(super) async fn follow(db: &mut PgConnection, run: RunId) -> Result<()> {
    let Some(test) = test_of(db, run).await? else { return Ok(()) };
    for stage in test.stages() {
        match earlier_unpassed(&test, run_of(stage)) {
            Some(earlier) => hold(db, run_of(stage), earlier).await?,
            None => release(db, run_of(stage)).await?,
        }
    }
    if test.needs_next_stage() {
        queue_next(db, run_of(test.last_stage())).await?;
    }
    sqlx::query(
        "update private.runs set test_verdict = $2 where family = (select family from private.runs where id = $1)",
    )
    .bind(run)
    .bind(test.verdict().name())
    .execute(db)
    .await?;
    Ok(())
}

/// Refuses a stage that may not play.
pub(super) async fn require_turn(db: &mut PgConnection, run: RunId) -> Result<()> {
    let Some(test) = test_of(db, run).await? else { return Ok(()) };
    match earlier_unpassed(&test, run).map(run_of) {
        Some(earlier) => Err(StoreError::Invalid(format!(
            "run {run} plays only once run {earlier} has passed; `opposition test --resume {earlier}` shows the test"
        ))),
        None => Ok(()),
    }
}

async fn test_of(db: &mut PgConnection, run: RunId) -> Result<Option<StagedTest>> {
    Ok(StagedTest::of(&summaries::family(db, run).await?))
}

fn earlier_unpassed(test: &StagedTest, run: RunId) -> Option<&Summary> {
    test.current_stage().filter(|current| run_of(current) < run)
}

fn run_of(stage: &Summary) -> RunId {
    RunId(stage.progress.run)
}

/// A stage that has ended, or that a command has paused, stays as it is.
async fn hold(db: &mut PgConnection, run: RunId, earlier: &Summary) -> Result<()> {
    let (state, message) = match earlier.progress.state {
        State::Finished | State::Stopped => (State::Stopped, format!("run {} has not passed", run_of(earlier))),
        _ => (State::Paused, format!("it goes on if run {} passes", run_of(earlier))),
    };
    let held = sqlx::query(
        "update private.runs set state = $2, message = $3, is_held = true, steered = steered + 1, updated_at = now()
         where id = $1 and state <> $2 and (is_held or state in ('queued', 'running', 'verifying'))",
    );
    if held.bind(run).bind(state.name()).bind(message).execute(&mut *db).await?.rows_affected() == 0 {
        return Ok(());
    }
    if state == State::Stopped {
        pairs::clear_queue(db, run).await?;
    }
    events::record_halt(db, run, events::COORDINATOR, state).await
}

/// The replay fills the queue again, which a stop has cleared.
async fn release(db: &mut PgConnection, run: RunId) -> Result<()> {
    let released = sqlx::query(
        "update private.runs
         set state = 'queued', message = null, is_held = false, needs_replay = true, steered = steered + 1,
             updated_at = now()
         where id = $1 and is_held",
    );
    if released.bind(run).execute(&mut *db).await?.rows_affected() > 0 {
        events::record(db, Some(run), events::COORDINATOR, "resumed").await?;
    }
    Ok(())
}

/// A stage that cannot be read leaves its test undecided, and holds up no other run.
async fn queue_next(db: &mut PgConnection, passed: RunId) -> Result<()> {
    match new_runs::queue_next_stage(db, passed).await {
        Err(StoreError::Unreadable(why)) => {
            sqlx::query("update private.runs set message = $2 where id = $1")
                .bind(passed)
                .bind(why)
                .execute(db)
                .await?;
            Ok(())
        }
        queued => queued,
    }
}
