//! Stores what the scheduler has decided: one transaction, and one statement for each kind of change.

use std::collections::BTreeMap;

use opposition_optimiser::Note;
use prost::Message;
use sqlx::{Connection, PgConnection};

use super::{Lead, Result, column};
use crate::plan::{Milestone, Phase, Snapshot};
use crate::scheduler::{Changes, Counted, LeaseRecord, RunId, RunRecord, WorkerRecord, share_column};

impl Lead {
    pub async fn commit(&mut self, changes: &Changes) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let mut session = self.session().await?;
        let mut transaction = session.connection().begin().await?;
        let db = &mut *transaction;
        for &(run, from) in &changes.given_up {
            delete_pairs_from(db, run, from).await?;
        }
        queue(db, changes).await?;
        hold(db, changes).await?;
        count(db, &changes.counted).await?;
        grant(db, &changes.granted).await?;
        if !changes.ended.is_empty() {
            let ended = column(&changes.ended, |lease| lease.0 as i64);
            sqlx::query("delete from private.leases where id = any($1)").bind(ended).execute(&mut *db).await?;
        }
        for (run, told, milestone) in &changes.milestones {
            save_milestone(db, *run, *told, milestone).await?;
        }
        save_plans(db, changes).await?;
        save_workers(db, &changes.workers).await?;
        for run in &changes.runs {
            save_run(db, run).await?;
        }
        Ok(transaction.commit().await?)
    }
}

/// Removes a run's pairs from a number on, wherever they are, and recounts its workers' shares.
pub(super) async fn delete_pairs_from(db: &mut PgConnection, run: RunId, from: u64) -> Result<()> {
    for statement in [
        "delete from private.queue where run = $1 and pair >= $2",
        "delete from private.held where run = $1 and pair >= $2",
        "with gone as (delete from private.pairs where run = $1 and pair >= $2 returning *)
         update private.shares s
         set lost = s.lost - g.lost, level = s.level - g.level, won = s.won - g.won, faults = s.faults - g.faults
         from (select worker, count(*) filter (where score < 2) as lost, count(*) filter (where score = 2) as level,
                      count(*) filter (where score > 2) as won, sum(first_faults + second_faults) as faults
               from gone where phase <> 'progress' group by worker) g
         where s.run = $1 and s.worker = g.worker",
    ] {
        sqlx::query(statement).bind(run.0 as i64).bind(from as i64).execute(&mut *db).await?;
    }
    Ok(())
}

async fn queue(db: &mut PgConnection, changes: &Changes) -> Result<()> {
    // A message to the server must stay under 1 GB, and a pair may take 160 kB.
    for pairs in changes.queued.chunks(1024) {
        sqlx::query("insert into private.queue select * from unnest($1::bigint[], $2::bigint[], $3::bytea[])")
            .bind(column(pairs, |(run, _)| run.0 as i64))
            .bind(column(pairs, |(_, pair)| pair.number as i64))
            .bind(column(pairs, |(_, pair)| pair.encode_to_vec()))
            .execute(&mut *db)
            .await?;
    }
    Ok(())
}

async fn hold(db: &mut PgConnection, changes: &Changes) -> Result<()> {
    let held = &changes.held;
    if held.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into private.held select * from unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bytea[])
         on conflict do nothing",
    )
    .bind(column(held, |(run, _)| run.0 as i64))
    .bind(column(held, |(_, play)| play.result.number as i64))
    .bind(column(held, |(_, play)| play.worker.0 as i64))
    .bind(column(held, |(_, play)| play.result.encode_to_vec()))
    .execute(db)
    .await?;
    Ok(())
}

async fn count(db: &mut PgConnection, pairs: &[Counted]) -> Result<()> {
    if pairs.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into private.pairs (run, pair, worker, score, first_faults, second_faults, phase, opening, fault, games)
         select * from unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::smallint[], $5::smallint[],
                              $6::smallint[], $7::text[], $8::text[], $9::text[], $10::bytea[])",
    )
    .bind(column(pairs, |pair| pair.run.0 as i64))
    .bind(column(pairs, |pair| pair.play.result.number as i64))
    .bind(column(pairs, |pair| pair.play.worker.0 as i64))
    .bind(column(pairs, |pair| i16::from(pair.play.result.score())))
    .bind(column(pairs, |pair| pair.play.result.faults()[0] as i16))
    .bind(column(pairs, |pair| pair.play.result.faults()[1] as i16))
    .bind(column(pairs, |pair| pair.phase.name()))
    .bind(column(pairs, |pair| pair.play.result.opening.as_str()))
    .bind(column(pairs, describe_fault))
    .bind(column(pairs, |pair| pair.keeps_moves.then(|| pair.play.result.encode_to_vec())))
    .execute(&mut *db)
    .await?;

    let mut numbers: BTreeMap<RunId, Vec<i64>> = BTreeMap::new();
    for pair in pairs {
        numbers.entry(pair.run).or_default().push(pair.play.result.number as i64);
    }
    for (run, numbers) in numbers {
        sqlx::query(
            "with unheld as (delete from private.held where run = $1 and pair = any($2))
             delete from private.queue where run = $1 and pair = any($2)",
        )
        .bind(run.0 as i64)
        .bind(numbers)
        .execute(&mut *db)
        .await?;
    }
    add_shares(db, pairs).await
}

fn describe_fault(pair: &Counted) -> Option<String> {
    let game = pair.play.result.games().find(|game| game.termination().is_fault())?;
    Some(format!("{}: {}", game.termination().describe(), game.fault))
}

async fn add_shares(db: &mut PgConnection, pairs: &[Counted]) -> Result<()> {
    let mut totals: BTreeMap<(u64, u64), [i64; 4]> = BTreeMap::new();
    for Counted { run, play, .. } in pairs.iter().filter(|pair| pair.phase != Phase::Progress) {
        let total = totals.entry((run.0, play.worker.0)).or_default();
        total[share_column(play.result.score())] += 1;
        total[3] += play.result.faults().iter().sum::<u64>() as i64;
    }
    let mut statement = sqlx::query(
        "insert into private.shares as s (run, worker, lost, level, won, faults)
         select * from unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[])
         on conflict (run, worker) do update
         set lost = s.lost + excluded.lost, level = s.level + excluded.level, won = s.won + excluded.won,
             faults = s.faults + excluded.faults",
    )
    .bind(column(totals.keys(), |(run, _)| *run as i64))
    .bind(column(totals.keys(), |(_, worker)| *worker as i64));
    for index in 0..4 {
        statement = statement.bind(column(totals.values(), |total| total[index]));
    }
    statement.execute(db).await?;
    Ok(())
}

async fn grant(db: &mut PgConnection, leases: &[LeaseRecord]) -> Result<()> {
    if leases.is_empty() {
        return Ok(());
    }
    // Arrays of arrays must be rectangular, so each lease's pairs travel as text.
    let as_text = |lease: &LeaseRecord| lease.pairs.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
    sqlx::query(
        "insert into private.leases
         select id, run, worker, string_to_array(pairs, ',')::bigint[]
         from unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::text[]) as lease(id, run, worker, pairs)",
    )
    .bind(column(leases, |lease| lease.id.0 as i64))
    .bind(column(leases, |lease| lease.run.0 as i64))
    .bind(column(leases, |lease| lease.worker.0 as i64))
    .bind(column(leases, as_text))
    .execute(db)
    .await?;
    Ok(())
}

async fn save_milestone(db: &mut PgConnection, run: RunId, told: u64, milestone: &Milestone) -> Result<()> {
    match milestone {
        Milestone::Generation(snapshot) => {
            save_answer(db, run, told, snapshot).await?;
            save_individuals(db, run, snapshot).await
        }
        Milestone::ProgressMatch { after_games, results } => {
            let estimate = results.estimate();
            sqlx::query("insert into private.progress_matches values ($1, $2, $3, $4, $5, $6)")
                .bind(run.0 as i64)
                .bind(told as i64)
                .bind(*after_games as i64)
                .bind(results.pairs() as i64)
                .bind(estimate.elo)
                .bind(estimate.elo_error)
                .execute(db)
                .await?;
            Ok(())
        }
    }
}

async fn save_answer(db: &mut PgConnection, run: RunId, told: u64, snapshot: &Snapshot) -> Result<()> {
    let describe = |note| match note {
        Note::DoesNotMatter => "does not matter",
        Note::BelowInterval => "best below min",
        Note::AboveInterval => "best above max",
    };
    sqlx::query("insert into private.answers values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)")
        .bind(run.0 as i64)
        .bind(snapshot.generation as i64)
        .bind(told as i64)
        .bind(snapshot.games as i64)
        .bind(column(&snapshot.answer, |answer| answer.value))
        .bind(column(&snapshot.answer, |answer| answer.spread))
        .bind(column(&snapshot.answer, |answer| answer.uncertainty))
        .bind(column(&snapshot.answer, |answer| answer.importance))
        .bind(column(&snapshot.answer, |answer| answer.note.map(describe)))
        .bind(snapshot.forecast)
        .execute(db)
        .await?;
    Ok(())
}

/// Everyone's values travel in one array, of which row `n` takes the `n`th slice.
async fn save_individuals(db: &mut PgConnection, run: RunId, snapshot: &Snapshot) -> Result<()> {
    let Snapshot { population, archive, .. } = snapshot;
    if population.is_empty() {
        return Ok(());
    }
    let width = snapshot.answer.len() as i32;
    sqlx::query(
        "insert into private.members
         select $1, $2, individual, origin, efficiency, ($6::float8[])[(n - 1) * $7 + 1 : n * $7]
         from unnest($3::bigint[], $4::text[], $5::float8[]) with ordinality as m(individual, origin, efficiency, n)",
    )
    .bind(run.0 as i64)
    .bind(snapshot.generation as i64)
    .bind(column(population, |member| member.individual as i64))
    .bind(column(population, |member| member.origin.name()))
    .bind(column(population, |member| member.efficiency))
    .bind(population.iter().flat_map(|member| member.values.iter().copied()).collect::<Vec<_>>())
    .bind(width)
    .execute(&mut *db)
    .await?;
    sqlx::query(
        "with outdated as (delete from private.archive where run = $1)
         insert into private.archive
         select $1, individual, games, efficiency, injections, ($6::float8[])[(n - 1) * $7 + 1 : n * $7]
         from unnest($2::bigint[], $3::bigint[], $4::float8[], $5::integer[])
             with ordinality as a(individual, games, efficiency, injections, n)",
    )
    .bind(run.0 as i64)
    .bind(column(archive, |entry| entry.individual as i64))
    .bind(column(archive, |entry| entry.games as i64))
    .bind(column(archive, |entry| entry.efficiency))
    .bind(column(archive, |entry| entry.injections as i32))
    .bind(archive.iter().flat_map(|entry| entry.values.iter().copied()).collect::<Vec<_>>())
    .bind(width)
    .execute(db)
    .await?;
    Ok(())
}

async fn save_plans(db: &mut PgConnection, changes: &Changes) -> Result<()> {
    for (run, extension) in &changes.extensions {
        sqlx::query("insert into private.extensions values ($1, $2, $3)")
            .bind(run.0 as i64)
            .bind(extension.told as i64)
            .bind(extension.pairs as i64)
            .execute(&mut *db)
            .await?;
    }
    for (run, plan) in &changes.checkpoints {
        sqlx::query("insert into private.checkpoints values ($1, $2) on conflict (run) do update set plan = $2")
            .bind(run.0 as i64)
            .bind(plan)
            .execute(&mut *db)
            .await?;
    }
    Ok(())
}

async fn save_workers(db: &mut PgConnection, workers: &[WorkerRecord]) -> Result<()> {
    if workers.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into private.workers as w (id, name, threads, nps, introduction, state, confirmed, reason, last_seen)
         select *, now() from unnest($1::bigint[], $2::text[], $3::integer[], $4::bigint[], $5::bytea[], $6::text[],
                                     $7::bigint[], $8::text[])
         on conflict (id) do update
         set state = excluded.state, confirmed = greatest(w.confirmed, excluded.confirmed), reason = excluded.reason,
             last_seen = case when excluded.state = 'lost' then w.last_seen else now() end",
    )
    .bind(column(workers, |worker| worker.introduction.worker as i64))
    .bind(column(workers, |worker| worker.introduction.name.as_str()))
    .bind(column(workers, |worker| worker.introduction.threads as i32))
    .bind(column(workers, |worker| worker.introduction.nps as i64))
    .bind(column(workers, |worker| worker.introduction.encode_to_vec()))
    .bind(column(workers, |worker| worker.state.name()))
    .bind(column(workers, |worker| worker.confirmed as i64))
    .bind(column(workers, |worker| worker.reason.as_deref()))
    .execute(db)
    .await?;
    Ok(())
}

async fn save_run(db: &mut PgConnection, run: &RunRecord) -> Result<()> {
    sqlx::query(
        "update private.runs
         set state = case when steered = $2 and state in ('queued', 'running', 'verifying') then $3 else state end,
             message = case when steered = $2 and state in ('queued', 'running', 'verifying') then $4 else message end,
             notice = $5, generation = $6, games = $7, games_left = $8, pentanomial = $9, faults = $10, seconds = $11,
             games_per_second = $12, updated_at = now()
         where id = $1",
    )
    .bind(run.id.0 as i64)
    .bind(run.steered)
    .bind(run.state.name())
    .bind(&run.message)
    .bind(&run.notice)
    .bind(run.generation as i64)
    .bind(run.games as i64)
    .bind(run.games_left as i64)
    .bind(run.results.0.map(|count| count as i64))
    .bind(run.faults.map(|count| count as i64))
    .bind(run.seconds)
    .bind(run.games_per_second)
    .execute(db)
    .await?;
    Ok(())
}
