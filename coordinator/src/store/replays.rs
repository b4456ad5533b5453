//! Has the pairs of a quarantined worker played again, in every match and verification that counted them.
//!
//! The transaction that stores the quarantine takes back what those runs have claimed, and opens them again. The leader
//! drops the pairs before it next loads such a run, and the plan then asks for exactly those.

use opposition_model::status::{Alone, Claim, Standing};
use sqlx::types::Json;
use sqlx::{Connection, PgConnection};

use super::types::Count;
use super::{Lead, Result, commit, events, load, pairs};
use crate::plan::Plan;
use crate::scheduler::{RunId, RunRecord};

/// Returns the runs that it has marked. A stopped one stays stopped, and shows nothing.
pub(super) async fn reopen_tainted_runs(db: &mut PgConnection) -> Result<Vec<RunId>> {
    let tainted: Vec<(RunId, Option<Json<Vec<Claim>>>)> = sqlx::query_as(
        "select id, claims from private.runs r
         where kind <> 'data' and not needs_replay and id in (
             select s.run from private.shares s join private.workers w on w.id = s.worker
             where w.state = 'quarantined' and s.lost + s.level + s.won > 0
               and exists (select from private.pairs p where p.run = s.run and p.worker = w.id and p.phase = 'verify')
         )
         order by id",
    )
    .fetch_all(&mut *db)
    .await?;
    let mut runs = Vec::new();
    for (run, claims) in tainted {
        sqlx::query(
            "update private.runs
             set needs_replay = true, claims = $2, steered = steered + 1, updated_at = now(),
                 state = case when state = 'finished' then 'queued' else state end
             where id = $1",
        )
        .bind(run)
        .bind(claims.map(|Json(claims)| Json(claims.into_iter().map(Claim::tainted).collect::<Vec<_>>())))
        .execute(&mut *db)
        .await?;
        events::record(db, Some(run), events::COORDINATOR, "took back the result of a quarantined worker's games")
            .await?;
        runs.push(run);
    }
    Ok(runs)
}

/// A member that is suspected of crashes in shared games plays all of them again alone, where its crashes would count.
pub(super) async fn reopen_suspects(db: &mut PgConnection, runs: &[RunRecord]) -> Result<()> {
    for run in runs.iter().filter(|run| run.standing.as_ref().is_some_and(is_suspect)) {
        let reopened = sqlx::query(
            "update private.runs set needs_replay = true, steered = steered + 1
             where id = $1 and not needs_replay and exists (select from private.pool_members where run = $1 and pairs > 0)",
        );
        if reopened.bind(run.id).execute(&mut *db).await?.rows_affected() > 0 {
            events::record(db, Some(run.id), events::COORDINATOR, "took back its shared games, in which it broke down")
                .await?;
        }
    }
    Ok(())
}

fn is_suspect(standing: &Standing) -> bool {
    standing.alone == Some(Alone::BreaksDownInPools)
}

impl Lead {
    /// The scheduler must not hold the run.
    pub(crate) async fn prepare_replay(&mut self, run: RunId) -> Result<()> {
        let mut session = self.session().await?;
        let mut transaction = session.connection().begin().await?;
        let db = &mut *transaction;
        let query = sqlx::query_scalar("update private.runs set needs_replay = false where id = $1 returning standing");
        let standing: Option<Json<Standing>> = query.bind(run).fetch_one(&mut *db).await?;
        let definition = load::definition(db, run).await?;
        let mut plan = load::checkpoint(db, run).await?.unwrap_or_else(|| Plan::new(&definition));
        plan.restart_matches(&definition);

        // A verification that is played again may take more pairs, whose numbers those after it have had. A pool's cycle
        // goes whole, since the other members cancel only in a whole one.
        let dropped: Vec<Count> = sqlx::query_scalar(
            "with fresh as (
                 select pair, limit_index, pool, pool_pair / (select matchups from private.pools where id = pool) as cycle,
                        worker in (select id from private.workers where state = 'quarantined') as is_tainted
                 from private.pairs where run = $1 and pair >= $2 and phase = 'verify'
             )
             select pair from fresh
             where is_tainted or (pool, cycle) in (select pool, cycle from fresh where is_tainted)
                or $4 and pool is not null
                or $3 and limit_index > (select min(limit_index) from fresh where is_tainted)",
        )
        .bind(run)
        .bind(Count(plan.told()))
        .bind(definition.tune().is_some())
        .bind(standing.is_some_and(|standing| is_suspect(&standing)))
        .fetch_all(&mut *db)
        .await?;
        note_workers(db, run, plan.told(), Some(&dropped)).await?;
        pairs::delete_counted(db, run, plan.told(), Some(&dropped)).await?;
        // Other faults are replaced when their pair is played again.
        let forget_faults = sqlx::query(
            "delete from private.faults
             where run = $1 and pair >= $2 and worker in (select id from private.workers where state = 'quarantined')",
        );
        forget_faults.bind(run).bind(Count(plan.told())).execute(&mut *db).await?;
        pairs::unqueue_from(db, run, plan.asked()).await?;
        commit::save_checkpoint(db, run, &plan.to_json()).await?;
        Ok(transaction.commit().await?)
    }
}

/// Notes the quarantined workers among those that played the pairs from `from` on, or `only` these of them.
pub(super) async fn note_workers(db: &mut PgConnection, run: RunId, from: u64, only: Option<&[Count]>) -> Result<()> {
    sqlx::query(
        "update private.runs
         set replayed_for = array(
             select unnest(replayed_for)
             union
             select w.name from private.pairs p join private.workers w on w.id = p.worker
             where p.run = $1 and p.pair >= $2 and ($3::bigint[] is null or p.pair in (select unnest($3)))
               and w.state = 'quarantined'
             order by 1
         )
         where id = $1",
    )
    .bind(run)
    .bind(Count(from))
    .bind(only)
    .execute(db)
    .await?;
    Ok(())
}
