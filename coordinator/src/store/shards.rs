//! The files that hold the games of self-play runs. Each pair is in exactly one, or else still in the database.

use opposition_proto::{Artefact, Shard};

use super::{Backend, Result, Store, StoreError};

impl Store {
    pub async fn shards(&self, run: u64) -> Result<Vec<Shard>> {
        let rows: Vec<(i64, i64, i64, String, i64)> = sqlx::query_as(
            "select first_pair, end_pair, records, sha256, size from private.shards where run = $1 order by first_pair",
        )
        .bind(run as i64)
        .fetch_all(&self.pool)
        .await?;
        let shard = |(first, end, records, sha256, size): (i64, i64, i64, String, i64)| Shard {
            run,
            first_pair: first as u64,
            end_pair: end as u64,
            records: records as u64,
            file: Some(Artefact { sha256, size: size as u64 }),
        };
        Ok(rows.into_iter().map(shard).collect())
    }

    /// Lists the shard and drops its pairs' moves, both or neither. Adding the same one again does no harm.
    pub async fn add_shard(&self, shard: &Shard) -> Result<()> {
        let Shard { run, first_pair, end_pair, .. } = *shard;
        let refuse = |why: &str| StoreError::Invalid(format!("run {run} cannot take this shard: {why}"));
        let file =
            shard.file.as_ref().filter(|file| file.is_well_formed()).ok_or_else(|| refuse("its hash is malformed"))?;
        if !self.spec(run).await?.is_self_play {
            return Err(refuse("it is no self-play"));
        }
        let mut transaction = self.pool.begin().await?;
        let added = sqlx::query(
            "insert into private.shards select $1, $2, $3, $4, $5, $6
             where $2 < $3 and $2 = (select coalesce(max(end_pair), 0) from private.shards where run = $1)
             on conflict do nothing",
        )
        .bind(run as i64)
        .bind(first_pair as i64)
        .bind(end_pair as i64)
        .bind(shard.records as i64)
        .bind(&file.sha256)
        .bind(file.size as i64)
        .execute(&mut *transaction)
        .await?;
        if added.rows_affected() == 0 {
            transaction.rollback().await?;
            let is_repeated = self.shards(run).await?.contains(shard);
            return if is_repeated { Ok(()) } else { Err(refuse("it does not follow the last one")) };
        }
        let emptied = sqlx::query("update private.pairs set games = null where run = $1 and pair >= $2 and pair < $3")
            .bind(run as i64)
            .bind(first_pair as i64)
            .bind(end_pair as i64)
            .execute(&mut *transaction)
            .await?;
        if emptied.rows_affected() != end_pair - first_pair {
            return Err(refuse("not all of its pairs have been played"));
        }
        transaction.commit().await?;
        // A server's autovacuum frees the room that the moves took.
        if !matches!(self.backend, Backend::Server(_)) {
            sqlx::raw_sql("vacuum private.pairs").execute(&self.pool).await?;
        }
        Ok(())
    }
}
