//! Stores what the scheduler has decided: one transaction, and one statement for each kind of change.

use opposition_model::status::{State, Waiting};
use opposition_proto::stored::offer_bytes;
use sqlx::types::Json;
use sqlx::{Connection, PgConnection};

use super::types::{Count, column};
use super::{Lead, Result, events, logs, milestones, pairs, parse_state, pools, replays, stages};
use crate::scheduler::{Changes, LeaseRecord, RunId, RunRecord, WorkerRecord};

impl Lead {
    pub(crate) async fn commit(&mut self, changes: &Changes) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let mut session = self.session().await?;
        let mut transaction = session.connection().begin().await?;
        let db = &mut *transaction;
        if changes.may_change_verdicts() {
            stages::lock(db).await?;
        }
        pools::save_new(db, &changes.pools).await?;
        for &(run, from) in &changes.given_up {
            pairs::delete_from(db, run, from).await?;
        }
        pairs::queue(db, &changes.queued).await?;
        pairs::hold(db, &changes.held).await?;
        pairs::count(db, &changes.counted).await?;
        pools::save_ends(db, &changes.pools).await?;
        logs::save_faults(db, &changes.faults).await?;
        grant(db, &changes.granted).await?;
        if !changes.ended.is_empty() {
            sqlx::query("delete from private.leases where id = any($1)").bind(&changes.ended).execute(&mut *db).await?;
        }
        for (run, told, milestone) in &changes.milestones {
            milestones::save(db, *run, *told, milestone).await?;
        }
        save_plans(db, changes).await?;
        logs::save_messages(db, &changes.logs).await?;
        save_workers(db, &changes.workers).await?;
        // This comes first, so that none of the tainted runs can finish in the same transaction.
        let mut judged_anew = if changes.quarantines() { replays::reopen_tainted_runs(db).await? } else { Vec::new() };
        replays::reopen_suspects(db, &changes.runs).await?;
        for run in &changes.runs {
            save_run(db, run).await?;
        }
        judged_anew.extend(changes.runs.iter().filter(|run| run.state == State::Finished).map(|run| run.id));
        for run in judged_anew {
            stages::follow(db, run).await?;
        }
        Ok(transaction.commit().await?)
    }
}

async fn grant(db: &mut PgConnection, leases: &[LeaseRecord]) -> Result<()> {
    if leases.is_empty() {
        return Ok(());
    }
    // Arrays of arrays must be rectangular, so each lease's pairs travel as text.
    let as_text = |lease: &LeaseRecord| lease.pairs.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
    sqlx::query(
        "insert into private.leases (id, run, worker, pairs)
         select id, run, worker, string_to_array(pairs, ',')::bigint[]
         from unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::text[]) as lease(id, run, worker, pairs)",
    )
    .bind(column(leases, |lease| lease.id))
    .bind(column(leases, |lease| lease.run))
    .bind(column(leases, |lease| lease.worker))
    .bind(column(leases, as_text))
    .execute(db)
    .await?;
    Ok(())
}

async fn save_plans(db: &mut PgConnection, changes: &Changes) -> Result<()> {
    for (run, entry) in &changes.journal {
        sqlx::query(
            "insert into private.journal (run, position, told, input)
             select $1, coalesce(max(position), 0) + 1, $2, $3 from private.journal where run = $1",
        )
        .bind(run)
        .bind(Count(entry.told))
        .bind(Json(entry.input))
        .execute(&mut *db)
        .await?;
    }
    for (run, plan) in &changes.checkpoints {
        save_checkpoint(db, *run, plan).await?;
    }
    Ok(())
}

pub(super) async fn save_checkpoint(db: &mut PgConnection, run: RunId, plan: &str) -> Result<()> {
    let upsert =
        "insert into private.checkpoints (run, plan) values ($1, $2) on conflict (run) do update set plan = $2";
    sqlx::query(upsert).bind(run).bind(plan).execute(db).await?;
    Ok(())
}

async fn save_workers(db: &mut PgConnection, workers: &[WorkerRecord]) -> Result<()> {
    if workers.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into private.workers as w
             (id, name, threads, nps, introduction, state, confirmed, reason, cpu, last_seen)
         select *, now() from unnest($1::bigint[], $2::text[], $3::bigint[], $4::bigint[], $5::bytea[],
                                     $6::text[], $7::bigint[], $8::text[], $9::text[])
         on conflict (id) do update
         set introduction = excluded.introduction, state = excluded.state, reason = excluded.reason,
             confirmed = greatest(w.confirmed, excluded.confirmed),
             last_seen = case when excluded.state = 'lost' then w.last_seen else now() end",
    )
    .bind(column(workers, WorkerRecord::id))
    .bind(column(workers, |worker| worker.offer.name.as_str()))
    .bind(column(workers, |worker| Count(worker.offer.threads.into())))
    .bind(column(workers, |worker| Count(worker.offer.nps)))
    .bind(column(workers, |worker| offer_bytes(&worker.offer)))
    .bind(column(workers, |worker| <&str>::from(worker.state)))
    .bind(column(workers, |worker| Count(worker.confirmed)))
    .bind(column(workers, |worker| worker.reason.as_deref()))
    .bind(column(workers, |worker| Some(worker.offer.cpu.as_str()).filter(|cpu| !cpu.is_empty())))
    .execute(db)
    .await?;
    Ok(())
}

async fn save_run(db: &mut PgConnection, run: &RunRecord) -> Result<()> {
    let new_state: Option<Option<String>> = sqlx::query_scalar(
        "update private.runs
         set state = case when steered = $2 and state in ('queued', 'running', 'verifying') then $3 else state end,
             message = case when steered = $2 and state in ('queued', 'running', 'verifying') then $4 else message end,
             notice = $5, waiting = $6, audit = $7, generation = $8, games = $9, games_left = $10,
             games_per_second = $11, pentanomial = $12, claims = case when needs_replay then claims else $13 end,
             rungs = $14, faults = $15, seconds = $16, waiting_reason = $17, standing = $18,
             updated_at = now()
         where id = $1
         returning nullif(state, (select state from private.runs where id = $1))",
    )
    .bind(run.id)
    .bind(run.steered)
    .bind(run.state.name())
    .bind(&run.message)
    .bind(&run.notice)
    .bind(run.waiting.as_ref().map(Waiting::to_string))
    .bind(Json(&run.audit))
    .bind(Count(run.generation))
    .bind(Count(run.games))
    .bind(Count(run.games_left))
    .bind(run.games_per_second)
    .bind(run.results().0.map(Count))
    .bind(Json(&run.claims))
    .bind(Json(&run.rungs))
    .bind(run.faults.map(Count))
    .bind(run.seconds)
    .bind(run.waiting.as_ref().map(Json))
    .bind(run.standing.as_ref().map(Json))
    .fetch_optional(&mut *db)
    .await?;
    match new_state.flatten().as_deref().map(parse_state).transpose()? {
        Some(state) if !state.is_active() => events::record_halt(db, run.id, events::COORDINATOR, state).await,
        _ if run.is_overdue => events::record_wait(db, run.id).await,
        _ => Ok(()),
    }
}
