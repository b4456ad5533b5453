//! What went wrong in a run: its faulty games, and what workers have said about it.

use std::collections::{BTreeMap, BTreeSet};

use opposition_proto::{GameResult, Pair, PairDetails, Termination};
use opposition_spec::definition::LimitId;
use opposition_spec::status::{Fault, WorkerMessage};
use prost::Message;
use sqlx::{FromRow, PgConnection};

use super::types::Count;
use super::{Result, Store, decode};
use crate::scheduler::{FaultyPlay, LogRecord, PairFaults, RunId};

/// Of each run, this many of the latest faults keep their values and their engine's output,
const LOGGED_FAULTS: i64 = 20;
/// and this many of the latest refusals, and as many warnings, are kept.
const LOGGED_MESSAGES: i64 = 3;

/// A game that was lost through a fault.
pub(crate) struct StoredFault {
    pub pair: u64,
    /// 0 is the game in which the first player had White.
    pub game: usize,
    /// 0 is the first player.
    pub player: usize,
    pub worker: String,
    pub cause: String,
    pub limit: LimitId,
    /// Absent for a fault that the first release stored.
    pub work: Option<Pair>,
    /// Absent if the worker was too old to send them.
    pub details: Option<PairDetails>,
}

#[derive(FromRow)]
struct FaultRow {
    pair: Count,
    game: i16,
    player: i16,
    worker: Option<String>,
    cause: String,
    limit_index: i16,
    work: Option<Vec<u8>>,
    details: Option<Vec<u8>>,
    all_faults: Count,
}

impl Store {
    /// The latest, the oldest first, and how many earlier ones there are.
    pub async fn latest_faults(&self, run: RunId) -> Result<(Vec<StoredFault>, u64)> {
        let rows: Vec<FaultRow> = sqlx::query_as(
            "select f.pair, f.game, f.player, w.name as worker, f.cause, f.work, f.details,
                    coalesce(p.limit_index, 0::smallint) as limit_index,
                    (select count(*) from private.faults where run = $1) as all_faults
             from private.faults f
             left join private.pairs p on p.run = f.run and p.pair = f.pair
             left join private.workers w on w.id = f.worker
             where f.run = $1 order by f.pair desc, f.game desc limit $2",
        )
        .bind(run)
        .bind(LOGGED_FAULTS)
        .fetch_all(&self.pool)
        .await?;
        let earlier = rows.first().map_or(0, |row| row.all_faults.0 - rows.len() as u64);
        let fault = |row: FaultRow| {
            Ok(StoredFault {
                pair: row.pair.0,
                game: usize::from(row.game > 0),
                player: usize::from(row.player > 0),
                worker: row.worker.unwrap_or_default(),
                cause: row.cause,
                limit: LimitId(row.limit_index as usize),
                work: row.work.map(|work| decode("fault", &work)).transpose()?,
                details: row.details.map(|details| decode("fault", &details)).transpose()?,
            })
        };
        Ok((rows.into_iter().rev().map(fault).collect::<Result<_>>()?, earlier))
    }

    pub async fn worker_messages(&self, run: RunId) -> Result<Vec<WorkerMessage>> {
        let rows: Vec<(Option<String>, String, String, Vec<u8>)> = sqlx::query_as(
            "select w.name, l.kind, l.summary, l.log from private.logs l left join private.workers w on w.id = l.worker
             where l.run = $1 order by l.logged_at",
        )
        .bind(run)
        .fetch_all(&self.pool)
        .await?;
        let message = |(worker, kind, summary, log): (Option<String>, String, String, Vec<u8>)| {
            let mut message = WorkerMessage::default();
            message.worker = worker.unwrap_or_default();
            message.kind = kind;
            message.summary = summary;
            message.log = String::from_utf8_lossy(&log).into_owned();
            message
        };
        Ok(rows.into_iter().map(message).collect())
    }
}

pub(super) async fn faults_by_pair(db: &mut PgConnection, run: RunId) -> Result<BTreeMap<u64, Vec<Fault>>> {
    let query = "select pair, player, termination, is_repeated from private.faults where run = $1 order by pair, game";
    let rows: Vec<(Count, i16, i16, bool)> = sqlx::query_as(query).bind(run).fetch_all(db).await?;
    let mut faults: BTreeMap<u64, Vec<Fault>> = BTreeMap::new();
    for (Count(pair), player, termination, is_repeated) in rows {
        let termination = Termination::try_from(i32::from(termination)).unwrap_or(Termination::Crash);
        faults.entry(pair).or_default().push(Fault { player: usize::from(player > 0), termination, is_repeated });
    }
    Ok(faults)
}

/// `None` if the game ended by the rules or by adjudication.
pub(super) fn cause_of_fault(game: &GameResult) -> Option<String> {
    game.termination().is_fault().then(|| format!("{}: {}", game.termination().describe(), game.fault))
}

/// Faults are rare, since a run pauses when they are not, so each has a statement of its own.
pub(super) async fn save_faults(db: &mut PgConnection, pairs: &[PairFaults]) -> Result<()> {
    let mut runs = BTreeSet::new();
    for PairFaults { run, pair, found } in pairs {
        let outdated = sqlx::query("delete from private.faults where run = $1 and pair = $2");
        outdated.bind(run).bind(Count(*pair)).execute(&mut *db).await?;
        let Some(FaultyPlay { play, work, faults }) = found else { continue };
        let causes =
            (0_i16..).zip(play.result.games()).filter_map(|(index, game)| Some((index, cause_of_fault(game)?)));
        for ((index, cause), fault) in causes.zip(faults) {
            sqlx::query(
                "insert into private.faults (run, pair, game, player, worker, cause, work, details, termination, is_repeated)
                 values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
            )
            .bind(run)
            .bind(Count(*pair))
            .bind(index)
            .bind(fault.player as i16)
            .bind(play.worker)
            .bind(cause)
            .bind(work.encoded())
            .bind(play.details.as_ref().map(Message::encode_to_vec))
            .bind(fault.termination as i16)
            .bind(fault.is_repeated)
            .execute(&mut *db)
            .await?;
            runs.insert(*run);
        }
    }
    for run in runs {
        sqlx::query(
            "update private.faults set work = null, details = null
             where run = $1 and work is not null
               and pair < (select pair from private.faults where run = $1 order by pair desc offset $2 limit 1)",
        )
        .bind(run)
        .bind(LOGGED_FAULTS)
        .execute(&mut *db)
        .await?;
    }
    Ok(())
}

/// A message that is repeated, by one worker or by many, is stored once.
pub(super) async fn save_messages(db: &mut PgConnection, messages: &[LogRecord]) -> Result<()> {
    let mut seen = BTreeSet::new();
    for message in messages.iter().filter(|message| seen.insert((message.run, &message.summary))) {
        sqlx::query(
            "with new as (
                 insert into private.logs (run, worker, kind, summary, log)
                 select $1, $2, $3, $4, $5 where not exists (select from private.logs where run = $1 and summary = $4)
                 returning run
             )
             delete from private.logs
             where exists (select from new) and ctid in (
                 select ctid from private.logs where run = $1 and kind = $3 order by logged_at desc offset $6 - 1
             )",
        )
        .bind(message.run)
        .bind(message.worker)
        .bind(message.kind.name())
        .bind(&message.summary)
        .bind(message.text.as_bytes())
        .bind(LOGGED_MESSAGES)
        .execute(&mut *db)
        .await?;
    }
    Ok(())
}
