//! Keeps a test's row, and moves the test from stage to stage in the transaction that changes one of them.
//!
//! A stage plays only while all before it have passed. One that has passed may be open again later, when it is extended
//! or a worker is quarantined. The stages after it are then held, and go on only if it passes anew.

use opposition_model::Run;
use opposition_model::status::{State, Status, Test};
use sqlx::PgConnection;

use super::new_runs::{self, Family, NewRun};
use super::types::column;
use super::{NUMBERING_LOCK, Result, StoreError, events, pairs, summaries};
use crate::scheduler::RunId;

/// Whoever calls [`follow`] takes this before changing any run, since a next stage needs a number.
pub(super) async fn lock(db: &mut PgConnection) -> Result<()> {
    sqlx::query("select pg_advisory_xact_lock($1)").bind(NUMBERING_LOCK).execute(db).await?;
    Ok(())
}

/// A test has the number of its first stage.
pub(super) async fn add_test(db: &mut PgConnection, first_stage: RunId, later_stages: &[Run]) -> Result<()> {
    let query = sqlx::query("insert into private.tests (id, later_stages) values ($1, $2)");
    query.bind(first_stage).bind(column(later_stages, Run::to_json)).execute(db).await?;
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
        queue_next(db, test.last_stage()).await?;
    }
    sqlx::query("update private.tests set verdict = $2 where id = (select family from private.runs where id = $1)")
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

async fn test_of(db: &mut PgConnection, run: RunId) -> Result<Option<Test>> {
    Ok(Test::of(&summaries::family(db, run).await?))
}

fn earlier_unpassed(test: &Test, run: RunId) -> Option<&Status> {
    test.current_stage().filter(|current| run_of(current) < run)
}

fn run_of(stage: &Status) -> RunId {
    RunId(stage.run)
}

/// A stage that has ended, or that a command has paused, stays as it is.
async fn hold(db: &mut PgConnection, run: RunId, earlier: &Status) -> Result<()> {
    let (state, message) = match earlier.state {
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

/// The next stage takes over the owner, the note, and any change that was made to the name or the priority.
async fn queue_next(db: &mut PgConnection, passed: &Status) -> Result<()> {
    let query = sqlx::query_as(
        "select t.id, r.spec, t.later_stages from private.runs r join private.tests t on t.id = r.family where r.id = $1",
    );
    let (test, own, later): (RunId, String, Vec<String>) = query.bind(run_of(passed)).fetch_one(&mut *db).await?;
    let stages: Result<Vec<Run>, _> = std::iter::once(&own).chain(&later).map(|json| Run::from_json(json)).collect();
    let stages = match stages {
        Ok(stages) => stages,
        Err(error) => return explain_unreadable_stage(db, run_of(passed), &error.to_string()).await,
    };
    let [as_submitted, next, later_stages @ ..] = &stages[..] else { return Ok(()) };
    let new = NewRun {
        key: crate::random_key(),
        run: next,
        first_plan: None,
        later_stages,
        family: Family::Of(test),
        owner: passed.owner.as_deref(),
        submitted_by: events::COORDINATOR,
    };
    let queued = new_runs::insert(db, &new).await?;
    let priority = if passed.priority == as_submitted.priority { next.priority } else { passed.priority };
    let name = if passed.name == as_submitted.name { &next.name } else { &passed.name };
    let query = sqlx::query("update private.runs set note = $2, priority = $3, name = $4 where id = $1");
    query.bind(queued).bind(&passed.note).bind(priority).bind(name).execute(&mut *db).await?;
    let query = sqlx::query("update private.tests set later_stages = later_stages[2:] where id = $1");
    query.bind(test).execute(db).await?;
    Ok(())
}

/// Such a stage leaves its test undecided, and holds up no other run.
async fn explain_unreadable_stage(db: &mut PgConnection, passed: RunId, why: &str) -> Result<()> {
    let query = sqlx::query("update private.runs set message = $2 where id = $1");
    query.bind(passed).bind(format!("its next stage cannot be queued: {why}")).execute(db).await?;
    Ok(())
}
