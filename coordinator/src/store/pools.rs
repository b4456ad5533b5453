//! Records the pools, and who was in each.

use opposition_model::{MatchupId, POOL_NUMBERING, Run};
use sqlx::{Connection, PgConnection};

use super::types::{Count, column};
use super::{Lead, Result};
use crate::scheduler::{Counted, PoolChange, RunId};

impl Lead {
    /// A new leader forms its own. Returns the highest number that a pool has had.
    pub(crate) async fn end_all_pools(&mut self) -> Result<u64> {
        let mut session = self.session().await?;
        let mut transaction = session.connection().begin().await?;
        end(&mut transaction, None).await?;
        let last = sqlx::query_scalar("select coalesce(max(id), 0) from private.pools");
        let Count(last) = last.fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(last)
    }
}

/// The number by which users and tables know a pool.
pub(super) fn number(pool: RunId) -> Count {
    Count(pool.0 - POOL_NUMBERING)
}

/// This comes before the pairs are counted, which adds to their members' rows.
pub(super) async fn save_new(db: &mut PgConnection, changes: &[PoolChange]) -> Result<()> {
    for change in changes {
        if let PoolChange::Formed { pool, definition, members } = change {
            add(db, *pool, definition, members).await?;
        }
    }
    Ok(())
}

pub(super) async fn add_pairs(db: &mut PgConnection, pairs: &[Counted]) -> Result<()> {
    let shared: Vec<(RunId, RunId)> = pairs.iter().filter_map(|pair| Some((pair.run, pair.shared?.0))).collect();
    if shared.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "update private.pool_members m set pairs = m.pairs + new.pairs
         from (select run, pool, count(*) as pairs from unnest($1::bigint[], $2::bigint[]) as pair(run, pool)
               group by run, pool) new
         where m.run = new.run and m.pool = new.pool",
    )
    .bind(column(&shared, |(run, _)| *run))
    .bind(column(&shared, |(_, pool)| number(*pool)))
    .execute(db)
    .await?;
    Ok(())
}

pub(super) async fn save_ends(db: &mut PgConnection, changes: &[PoolChange]) -> Result<()> {
    for change in changes {
        match *change {
            PoolChange::Formed { .. } => {}
            PoolChange::Left { pool, member } => {
                let query = sqlx::query("update private.pool_members set left_at = now() where pool = $1 and run = $2");
                query.bind(number(pool)).bind(member).execute(&mut *db).await?;
            }
            PoolChange::Ended { pool } => end(db, Some(number(pool))).await?,
        }
    }
    Ok(())
}

async fn add(db: &mut PgConnection, pool: RunId, definition: &Run, members: &[RunId]) -> Result<()> {
    sqlx::query(
        "with pool as (insert into private.pools (id, spec, branches, matchups, base, game_limit)
                       values ($1, $2, cardinality($3), $4, $5, $6))
         insert into private.pool_members (pool, run) select $1, id from private.runs where id = any($3)",
    )
    .bind(number(pool))
    .bind(definition.to_json())
    .bind(members)
    .bind(definition.matchup_ids().len() as i32)
    .bind(definition.players[0].git().map(|git| &git.commit))
    .bind(definition.label(MatchupId::FIRST))
    .execute(db)
    .await?;
    Ok(())
}

/// Ends one pool, or all. Of those that gave no games, nothing is kept.
async fn end(db: &mut PgConnection, pool: Option<Count>) -> Result<()> {
    for statement in [
        "delete from private.pool_members where pairs = 0 and ($1::bigint is null or pool = $1)",
        "update private.pool_members set left_at = now() where left_at is null and ($1::bigint is null or pool = $1)",
    ] {
        sqlx::query(statement).bind(pool).execute(&mut *db).await?;
    }
    delete_empty(db).await
}

pub(super) async fn delete_empty(db: &mut PgConnection) -> Result<()> {
    sqlx::query(
        "delete from private.pools p
         where id < (select max(id) from private.pools) and not exists (select from private.pool_members where pool = p.id)",
    )
    .execute(db)
    .await?;
    Ok(())
}
