//! Reads the statuses of pools. One that has given no games is shown nowhere.

use opposition_model::status::{Applicant, PoolMember, PoolStatus};
use sqlx::PgConnection;
use sqlx::types::Json;

use super::types::Count;
use super::{Result, Store, StoreError};

impl Store {
    /// The oldest first.
    pub(crate) async fn open_pools(&self) -> Result<Vec<PoolStatus>> {
        let mut db = self.begin_reading().await?;
        let pools = open_pools(&mut db).await?;
        db.commit().await?;
        Ok(pools)
    }

    /// It may have ended.
    pub(crate) async fn pool_status(&self, pool: u64) -> Result<PoolStatus> {
        let mut db = self.begin_reading().await?;
        let found = statuses_of(&mut db, &[Count(pool)]).await?.pop();
        db.commit().await?;
        found.ok_or_else(|| StoreError::NotFound(format!("no run has had games from a pool {pool}")))
    }
}

/// They are found from the active runs, so the cost does not grow with the pools that have ended.
pub(super) async fn open_pools(db: &mut PgConnection) -> Result<Vec<PoolStatus>> {
    let query = sqlx::query_scalar(
        "select distinct m.pool from private.runs r join private.pool_members m on m.run = r.id
         where r.state in ('queued', 'running') and m.left_at is null and m.pairs > 0",
    );
    let open: Vec<Count> = query.fetch_all(&mut *db).await?;
    if open.is_empty() { Ok(Vec::new()) } else { statuses_of(db, &open).await }
}

async fn statuses_of(db: &mut PgConnection, pools: &[Count]) -> Result<Vec<PoolStatus>> {
    let query = sqlx::query_as(
        "select p.id, p.game_limit, p.base,
                jsonb_agg(jsonb_build_object(
                    'run', r.id, 'name', r.name, 'owner', r.owner, 'state', r.state, 'llr', r.claims->0->'llr',
                    'games', 2 * m.pairs, 'has_left', m.left_at is not null or r.state not in ('queued', 'running')
                ) order by r.id)
         from private.pools p
         join private.pool_members m on m.pool = p.id and m.pairs > 0
         join private.runs r on r.id = m.run
         where p.id = any($1) group by p.id order by p.id",
    );
    let rows: Vec<(Count, String, String, Json<Vec<PoolMember>>)> = query.bind(pools).fetch_all(&mut *db).await?;
    let applicants = applicants(db).await?;
    let statuses = rows.into_iter();
    Ok(statuses.map(|(id, limit, base, members)| PoolStatus::new(id.0, limit, base, members.0, &applicants)).collect())
}

async fn applicants(db: &mut PgConnection) -> Result<Vec<Applicant>> {
    let query = sqlx::query_scalar(
        r#"select coalesce(jsonb_agg(stage order by run), '[]')
           from (select id as run, name, owner, limits[1] as "limit", standing from private.runs
                 where state in ('queued', 'running') and standing is not null) as stage"#,
    );
    let Json(applicants) = query.fetch_one(db).await?;
    Ok(applicants)
}
