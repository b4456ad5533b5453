//! A pair's way through the tables: queued, perhaps held for an audit, counted, and read back with its moves.

use std::collections::BTreeMap;

use opposition_model::{Game, MatchupId, PairResult, label_of_players};
use opposition_proto::stored::{details_bytes, limits_bytes, read_result, result_bytes};
use sqlx::PgConnection;
use sqlx::types::Json;

use super::types::{Count, column, limit_index, matchup_id};
use super::{Result, Store, StoreError, pools};
use crate::plan::{PairKind, PairScore};
use crate::scheduler::{Counted, PackedPair, Play, RunId, Share, WorkerId};

const PAIRS_IN_A_PAGE: i64 = 256;
/// A message to the server must stay under 1 GB, and a queued pair may take 160 kB.
const QUEUED_AT_ONCE: usize = 1024;

impl Store {
    /// The next pairs whose moves were kept.
    pub(crate) async fn played_pairs(&self, run: RunId, from_pair: u64) -> Result<Vec<PairResult>> {
        let definition = self.definition(run).await?;
        let rows: Vec<(Vec<u8>, Option<Vec<u8>>, i16)> = sqlx::query_as(
            "select games, details, limit_index from private.pairs
             where run = $1 and pair >= $2 and games is not null order by pair limit $3",
        )
        .bind(run)
        .bind(Count(from_pair))
        .bind(PAIRS_IN_A_PAGE)
        .fetch_all(&self.pool)
        .await?;
        let played_pair = |(games, details, limit_index): (Vec<u8>, Option<Vec<u8>>, i16)| {
            let mut result =
                read_result(&games, details.as_deref()).map_err(|error| StoreError::unreadable("game", error))?;
            // A reader knows only the run's first matchup.
            let matchup = matchup_id(limit_index);
            if matchup != MatchupId::FIRST {
                result.played_limits.get_or_insert_with(|| definition.limits(matchup));
            }
            Ok(result)
        };
        rows.into_iter().map(played_pair).collect()
    }

    /// What each of these counted pairs was played for.
    pub(crate) async fn kinds_of_pairs(&self, run: RunId, pairs: &[u64]) -> Result<BTreeMap<u64, PairKind>> {
        let rows: Vec<(Count, Json<PairKind>)> =
            sqlx::query_as("select pair, to_jsonb(phase) from private.pairs where run = $1 and pair = any($2)")
                .bind(run)
                .bind(pairs.iter().copied().map(Count).collect::<Vec<_>>())
                .fetch_all(&self.pool)
                .await?;
        Ok(rows.into_iter().map(|(Count(pair), Json(kind))| (pair, kind)).collect())
    }

    /// Each opening that a run has played, once.
    pub(crate) async fn played_openings(&self, run: RunId) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("select distinct opening from private.pairs where run = $1");
        Ok(query.bind(run).fetch_all(&self.pool).await?)
    }

    /// Each opening that the tuning games of a run have played, once.
    pub(crate) async fn tuning_openings(&self, run: RunId) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("select distinct opening from private.pairs where run = $1 and phase = 'tune'");
        Ok(query.bind(run).fetch_all(&self.pool).await?)
    }
}

/// Removes a run's pairs from a number on, wherever they are. Their faults stay.
pub(super) async fn delete_from(db: &mut PgConnection, run: RunId, from: u64) -> Result<()> {
    unqueue_from(db, run, from).await?;
    delete_counted(db, run, from, None).await
}

/// Removes the counted pairs from a number on, or `only` these of them, and takes them out of their workers' shares.
pub(super) async fn delete_counted(db: &mut PgConnection, run: RunId, from: u64, only: Option<&[Count]>) -> Result<()> {
    sqlx::query(
        "with gone as (delete from private.pairs
                       where run = $1 and pair >= $2 and ($3::bigint[] is null or pair in (select unnest($3)))
                       returning *),
              unshared as (update private.pool_members m set pairs = m.pairs - g.pairs
                           from (select pool, count(*) as pairs from gone group by pool) g
                           where m.run = $1 and m.pool = g.pool)
         update private.shares s
         set lost = s.lost - g.lost, level = s.level - g.level, won = s.won - g.won, faults = s.faults - g.faults
         from (select worker, count(*) filter (where score < 2) as lost, count(*) filter (where score = 2) as level,
                      count(*) filter (where score > 2) as won, sum(first_faults + second_faults) as faults
               from gone where phase <> 'progress' group by worker) g
         where s.run = $1 and s.worker = g.worker",
    )
    .bind(run)
    .bind(Count(from))
    .bind(only)
    .execute(db)
    .await?;
    Ok(())
}

/// Removes the pairs from a number on that are asked and not counted.
pub(super) async fn unqueue_from(db: &mut PgConnection, run: RunId, from: u64) -> Result<()> {
    sqlx::query(
        "with held as (delete from private.held where run = $1 and pair >= $2)
         delete from private.queue where run = $1 and pair >= $2",
    )
    .bind(run)
    .bind(Count(from))
    .execute(db)
    .await?;
    Ok(())
}

/// Removes all that is asked and not counted.
pub(super) async fn clear_queue(db: &mut PgConnection, run: RunId) -> Result<()> {
    sqlx::query("delete from private.leases where run = $1").bind(run).execute(&mut *db).await?;
    unqueue_from(db, run, 0).await
}

pub(super) async fn queue(db: &mut PgConnection, queued: &[(RunId, PackedPair)]) -> Result<()> {
    for pairs in queued.chunks(QUEUED_AT_ONCE) {
        sqlx::query(
            "insert into private.queue (run, pair, work) select * from unnest($1::bigint[], $2::bigint[], $3::bytea[])",
        )
        .bind(column(pairs, |(run, _)| *run))
        .bind(column(pairs, |(_, pair)| Count(pair.number)))
        .bind(column(pairs, |(_, pair)| pair.encoded()))
        .execute(&mut *db)
        .await?;
    }
    Ok(())
}

pub(super) async fn hold(db: &mut PgConnection, held: &[(RunId, Play)]) -> Result<()> {
    if held.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into private.held (run, pair, worker, result, details)
         select * from unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bytea[], $5::bytea[])
         on conflict do nothing",
    )
    .bind(column(held, |(run, _)| *run))
    .bind(column(held, |(_, play)| Count(play.result.number)))
    .bind(column(held, |(_, play)| play.worker))
    .bind(column(held, |(_, play)| result_bytes(&play.result)))
    .bind(column(held, |(_, play)| details_bytes(&play.result)))
    .execute(db)
    .await?;
    Ok(())
}

pub(super) async fn count(db: &mut PgConnection, pairs: &[Counted]) -> Result<()> {
    if pairs.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into private.pairs (run, pair, worker, score, first_faults, second_faults, phase, opening, fault, games,
                                    limit_index, played_limit, details, is_drawn, pool, pool_pair)
         select * from unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::smallint[], $5::bigint[], $6::bigint[],
                              $7::text[], $8::text[], $9::text[], $10::bytea[], $11::smallint[], $12::text[], $13::bytea[],
                              $14::boolean[], $15::bigint[], $16::bigint[])",
    )
    .bind(column(pairs, |pair| pair.run))
    .bind(column(pairs, |pair| Count(pair.play.result.number)))
    .bind(column(pairs, |pair| pair.play.worker))
    .bind(column(pairs, |pair| i16::from(pair.play.result.score())))
    .bind(column(pairs, |pair| Count(pair.play.result.faults()[0])))
    .bind(column(pairs, |pair| Count(pair.play.result.faults()[1])))
    .bind(column(pairs, |pair| <&str>::from(pair.purpose.kind)))
    .bind(column(pairs, |pair| pair.play.result.opening.as_str()))
    .bind(column(pairs, |pair| pair.play.result.games.iter().find_map(Game::cause_of_fault)))
    .bind(column(pairs, |pair| kept(pair).map(result_bytes)))
    .bind(column(pairs, |pair| limit_index(pair.purpose.matchup)))
    .bind(column(pairs, |pair| pair.play.result.played_limits.as_ref().map(label_of_players)))
    .bind(column(pairs, |pair| kept(pair).and_then(limits_bytes)))
    .bind(column(pairs, |pair| PairScore::from(&pair.play.result).is_drawn))
    .bind(column(pairs, |pair| pair.shared.map(|(pool, _)| pools::number(pool))))
    .bind(column(pairs, |pair| pair.shared.map(|(_, number)| Count(number))))
    .execute(&mut *db)
    .await?;
    take_from_queue(db, pairs).await?;
    pools::add_pairs(db, pairs).await?;
    add_shares(db, pairs).await
}

/// The result of a pair whose moves are stored.
fn kept(pair: &Counted) -> Option<&PairResult> {
    pair.keeps_moves.then_some(&pair.play.result)
}

async fn take_from_queue(db: &mut PgConnection, pairs: &[Counted]) -> Result<()> {
    let mut numbers: BTreeMap<RunId, Vec<Count>> = BTreeMap::new();
    for pair in pairs {
        numbers.entry(pair.run).or_default().push(Count(pair.play.result.number));
    }
    for (run, numbers) in numbers {
        sqlx::query(
            "with unheld as (delete from private.held where run = $1 and pair = any($2))
             delete from private.queue where run = $1 and pair = any($2)",
        )
        .bind(run)
        .bind(numbers)
        .execute(&mut *db)
        .await?;
    }
    Ok(())
}

async fn add_shares(db: &mut PgConnection, pairs: &[Counted]) -> Result<()> {
    let mut totals: BTreeMap<(RunId, WorkerId), (Share, u64)> = BTreeMap::new();
    for Counted { run, play, .. } in pairs.iter().filter(|pair| pair.purpose.kind != PairKind::Progress) {
        let (share, faults) = totals.entry((*run, play.worker)).or_default();
        share.add(play.result.score());
        *faults += play.result.faults().iter().sum::<u64>();
    }
    sqlx::query(
        "insert into private.shares as s (run, worker, lost, level, won, faults)
         select * from unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[])
         on conflict (run, worker) do update
         set lost = s.lost + excluded.lost, level = s.level + excluded.level, won = s.won + excluded.won,
             faults = s.faults + excluded.faults",
    )
    .bind(column(totals.keys(), |(run, _)| *run))
    .bind(column(totals.keys(), |(_, worker)| *worker))
    .bind(column(totals.values(), |(share, _)| Count(share.lost)))
    .bind(column(totals.values(), |(share, _)| Count(share.level)))
    .bind(column(totals.values(), |(share, _)| Count(share.won)))
    .bind(column(totals.values(), |(_, faults)| Count(*faults)))
    .execute(db)
    .await?;
    Ok(())
}
