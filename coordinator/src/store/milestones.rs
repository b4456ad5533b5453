//! Stores a tune's generations and progress matches.

use opposition_model::stats::{Pentanomial, Strength};
use opposition_model::status::ParameterStatus;
use opposition_optimiser::Note;
use sqlx::PgConnection;

use super::Result;
use super::types::{Count, column, limit_index};
use crate::plan::{Milestone, Snapshot};
use crate::scheduler::RunId;

/// `told` is how many pairs the run had taken in, which is what `redo` goes back by.
pub(super) async fn save(db: &mut PgConnection, run: RunId, told: u64, milestone: &Milestone) -> Result<()> {
    match milestone {
        Milestone::ProgressMatch { after_games, results } => save_match(db, run, told, *after_games, results).await,
        Milestone::Generation(snapshot) => {
            save_answer(db, run, told, snapshot).await?;
            if !snapshot.population.is_empty() {
                save_population(db, run, snapshot).await?;
                save_archive(db, run, snapshot).await?;
            }
            Ok(())
        }
    }
}

async fn save_match(
    db: &mut PgConnection,
    run: RunId,
    told: u64,
    after_games: u64,
    results: &Pentanomial,
) -> Result<()> {
    let (estimate, strength) = (results.estimate(), Strength::of(results, None));
    sqlx::query(
        "insert into private.progress_matches (run, told, games, pairs, elo, elo_error, elo_low, elo_high)
         values ($1, $2, $3, $4, $5, $6, $7, $8)",
    )
    .bind(run)
    .bind(Count(told))
    .bind(Count(after_games))
    .bind(Count(results.pairs()))
    .bind(estimate.elo)
    .bind(estimate.elo_error)
    .bind(strength.low)
    .bind(strength.high)
    .execute(db)
    .await?;
    Ok(())
}

async fn save_answer(db: &mut PgConnection, run: RunId, told: u64, snapshot: &Snapshot) -> Result<()> {
    let describe = |note| match note {
        Note::DoesNotMatter => ParameterStatus::DOES_NOT_MATTER,
        Note::BelowInterval => "best below min",
        Note::AboveInterval => "best above max",
    };
    sqlx::query(
        "insert into private.answers
             (run, generation, told, games, value, spread, uncertainty, importance, note, drift, forecast,
              importance_error)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
    )
    .bind(run)
    .bind(Count(snapshot.generation))
    .bind(Count(told))
    .bind(Count(snapshot.games))
    .bind(column(&snapshot.answer, |answer| answer.value))
    .bind(column(&snapshot.answer, |answer| answer.spread))
    .bind(column(&snapshot.answer, |answer| answer.uncertainty))
    .bind(column(&snapshot.answer, |answer| answer.importance))
    .bind(column(&snapshot.answer, |answer| answer.note.map(describe)))
    .bind(&snapshot.drifts)
    .bind(snapshot.forecast)
    .bind(column(&snapshot.answer, |answer| answer.importance_error))
    .execute(db)
    .await?;
    Ok(())
}

/// Everyone's values travel in one array, of which row `n` takes the `n`th slice.
async fn save_population(db: &mut PgConnection, run: RunId, snapshot: &Snapshot) -> Result<()> {
    let population = &snapshot.population;
    sqlx::query(
        "insert into private.members (run, generation, individual, origin, efficiency, limit_index, value)
         select $1, $2, individual, origin, efficiency, limit_index, ($7::float8[])[(n - 1) * $8 + 1 : n * $8]
         from unnest($3::bigint[], $4::text[], $5::float8[], $6::smallint[])
             with ordinality as m(individual, origin, efficiency, limit_index, n)",
    )
    .bind(run)
    .bind(Count(snapshot.generation))
    .bind(column(population, |(member, _)| Count(member.individual)))
    .bind(column(population, |(member, _)| member.origin.name()))
    .bind(column(population, |(member, _)| member.efficiency))
    .bind(column(population, |(_, matchup)| limit_index(*matchup)))
    .bind(population.iter().flat_map(|(member, _)| member.values.iter().copied()).collect::<Vec<_>>())
    .bind(Count(snapshot.answer.len() as u64))
    .execute(db)
    .await?;
    Ok(())
}

async fn save_archive(db: &mut PgConnection, run: RunId, snapshot: &Snapshot) -> Result<()> {
    let archive = &snapshot.archive;
    sqlx::query(
        "with outdated as (delete from private.archive where run = $1)
         insert into private.archive (run, individual, games, efficiency, injections, limit_index, value)
         select $1, individual, games, efficiency, injections, limit_index, ($7::float8[])[(n - 1) * $8 + 1 : n * $8]
         from unnest($2::bigint[], $3::bigint[], $4::float8[], $5::bigint[], $6::smallint[])
             with ordinality as a(individual, games, efficiency, injections, limit_index, n)",
    )
    .bind(run)
    .bind(column(archive, |(entry, _)| Count(entry.individual)))
    .bind(column(archive, |(entry, _)| Count(entry.games)))
    .bind(column(archive, |(entry, _)| entry.efficiency))
    .bind(column(archive, |(entry, _)| Count(entry.injections.into())))
    .bind(column(archive, |(_, matchup)| limit_index(*matchup)))
    .bind(archive.iter().flat_map(|(entry, _)| entry.values.iter().copied()).collect::<Vec<_>>())
    .bind(Count(snapshot.answer.len() as u64))
    .execute(db)
    .await?;
    Ok(())
}
