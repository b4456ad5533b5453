//! The files that hold the games of self-play runs. Each pair is in exactly one, or else still in the database.

use opposition_model::status::State;
use opposition_proto::{Artefact, PairRange, Shard};

use super::types::Count;
use super::{Backend, Result, Store, StoreError, events};
use crate::scheduler::RunId;

/// A vacuum reads the table's whole index, so small shards share one.
const PAIRS_BETWEEN_VACUUMS: u64 = 5000;

impl Store {
    pub(crate) async fn shards(&self, run: RunId) -> Result<Vec<Shard>> {
        let rows: Vec<(Count, Count, Count, String, Count)> = sqlx::query_as(
            "select first_pair, end_pair, records, sha256, size from private.shards where run = $1 order by first_pair",
        )
        .bind(run)
        .fetch_all(&self.pool)
        .await?;
        let shard = |(Count(first_pair), Count(end_pair), Count(records), sha256, Count(size))| Shard {
            run: run.0,
            first_pair,
            end_pair,
            records,
            file: Some(Artefact { sha256, size }),
        };
        Ok(rows.into_iter().map(shard).collect())
    }

    /// The counted pairs that quarantined workers have played, in order.
    pub(crate) async fn tainted_pairs(&self, run: RunId) -> Result<Vec<PairRange>> {
        // This spares a sound run the scan of its pairs.
        if self.tainted_by(run).await?.is_empty() {
            return Ok(Vec::new());
        }
        // Within a stretch of consecutive pairs, the number less the row's place is the same.
        let rows: Vec<(Count, Count)> = sqlx::query_as(
            "select min(pair), max(pair) + 1
             from (select pair, pair - row_number() over (order by pair) as stretch from private.pairs
                   where run = $1 and worker in (select id from private.workers where state = 'quarantined')) tainted
             group by stretch order by 1",
        )
        .bind(run)
        .fetch_all(&self.pool)
        .await?;
        Ok(rows.into_iter().map(|(Count(first_pair), Count(end_pair))| PairRange { first_pair, end_pair }).collect())
    }

    /// Pauses every self-play run of which more than `most_games` are in the database and in no file.
    pub(crate) async fn pause_uncollected(&self, most_games: u64) -> Result<Vec<RunId>> {
        let mut transaction = self.pool.begin().await?;
        let paused: Vec<RunId> = sqlx::query_scalar(
            "update private.runs r
             set state = 'paused', steered = steered + 1, updated_at = now(),
                 message = format('over %s games wait for `data generate --resume` to write them to files', $1)
             where kind = 'data' and state in ('queued', 'running', 'verifying')
               and games - 2 * (select coalesce(max(end_pair), 0) from private.shards where run = r.id) > $1
             returning id",
        )
        .bind(Count(most_games))
        .fetch_all(&mut *transaction)
        .await?;
        for &run in &paused {
            events::record_halt(&mut transaction, run, events::COORDINATOR, State::Paused).await?;
        }
        transaction.commit().await?;
        Ok(paused)
    }

    /// Lists the shard and drops its pairs' moves, both or neither. Adding the same one again does no harm.
    pub(crate) async fn add_shard(&self, shard: &Shard) -> Result<()> {
        let Shard { first_pair, end_pair, .. } = *shard;
        let run = RunId(shard.run);
        let refuse = |why: &str| StoreError::Invalid(format!("run {run} cannot take this shard: {why}"));
        let file = shard.file.clone().and_then(|file| opposition_model::Artefact::try_from(file).ok());
        let file = file.ok_or_else(|| refuse("its hash is malformed"))?;
        let mut transaction = self.pool.begin().await?;
        let added = sqlx::query(
            "insert into private.shards (run, first_pair, end_pair, records, sha256, size)
             select $1, $2, $3, $4, $5, $6
             where $2 < $3 and $2 = (select coalesce(max(end_pair), 0) from private.shards where run = $1)
             on conflict do nothing",
        )
        .bind(run)
        .bind(Count(first_pair))
        .bind(Count(end_pair))
        .bind(Count(shard.records))
        .bind(&file.sha256)
        .bind(Count(file.size))
        .execute(&mut *transaction)
        .await?;
        if added.rows_affected() == 0 {
            transaction.rollback().await?;
            let is_repeated = self.shards(run).await?.contains(shard);
            return if is_repeated { Ok(()) } else { Err(refuse("it does not follow the last one")) };
        }
        let emptied = sqlx::query("update private.pairs set games = null where run = $1 and pair >= $2 and pair < $3")
            .bind(run)
            .bind(Count(first_pair))
            .bind(Count(end_pair))
            .execute(&mut *transaction)
            .await?;
        if emptied.rows_affected() != end_pair - first_pair {
            return Err(refuse("not all of its pairs have been played"));
        }
        transaction.commit().await?;
        // A server's autovacuum frees the room that the moves took.
        let is_due = first_pair / PAIRS_BETWEEN_VACUUMS != end_pair / PAIRS_BETWEEN_VACUUMS;
        if is_due && !matches!(self.backend, Backend::Server(_)) {
            sqlx::raw_sql("vacuum private.pairs").execute(&self.pool).await?;
        }
        Ok(())
    }
}
