//! What went wrong in a run: its faulty games, and what workers have said about it.

use std::collections::{BTreeMap, BTreeSet};

use opposition_model::status::{FaultLog, Forfeit, LogKind, RunLogs, WorkerMessage, number};
use opposition_model::{MatchupId, PairResult, Run, Termination, label_of_players};
use opposition_play::PgnTags;
use opposition_proto::stored;
use sqlx::PgConnection;
use sqlx::types::Json;
use sqlx_macros::FromRow;

use super::types::{Count, matchup_id};
use super::{Result, Store, StoreError};
use crate::scheduler::{FaultyPlay, LogRecord, PairFaults, RunId};

/// Of each run, this many of the latest faults keep their values and their engine's output,
const LOGGED_FAULTS: i64 = 20;
/// and this many of the latest refusals, and as many warnings, are kept.
const LOGGED_MESSAGES: i64 = 3;

/// A game that was lost through a fault.
#[derive(FromRow)]
struct FaultRow {
    pair: Count,
    /// 0 is the game in which the first player had White.
    game: i16,
    /// 0 is the first player.
    player: i16,
    worker: Option<String>,
    cause: String,
    limit_index: i16,
    /// The pair as it was asked, with its values.
    work: Option<Vec<u8>>,
    /// Both games, with the engine's output.
    details: Option<Vec<u8>>,
    all_faults: Count,
}

#[derive(FromRow)]
struct MessageRow {
    worker: Option<String>,
    kind: Json<LogKind>,
    summary: String,
    log: Vec<u8>,
}

impl Store {
    pub(crate) async fn logs(&self, id: RunId) -> Result<RunLogs> {
        let run = self.definition(id).await?;
        let query = sqlx::query_as(
            "select f.pair, f.game, f.player, w.name as worker, f.cause, f.work, f.details,
                    coalesce(p.limit_index, 0::smallint) as limit_index,
                    (select count(*) from private.faults where run = $1) as all_faults
             from private.faults f
             left join private.pairs p on p.run = f.run and p.pair = f.pair
             left join private.workers w on w.id = f.worker
             where f.run = $1 order by f.pair desc, f.game desc limit $2",
        );
        let latest: Vec<FaultRow> = query.bind(id).bind(LOGGED_FAULTS).fetch_all(&self.pool).await?;
        Ok(RunLogs {
            run: id.0,
            messages: self.worker_messages(id).await?,
            unlisted_faults: latest.first().map_or(0, |row| row.all_faults.0 - latest.len() as u64),
            faults: latest.into_iter().rev().map(|row| row.into_log(&run)).collect::<Result<_>>()?,
        })
    }

    async fn worker_messages(&self, run: RunId) -> Result<Vec<WorkerMessage>> {
        let query = sqlx::query_as(
            "select w.name as worker, to_jsonb(l.kind) as kind, l.summary, l.log
             from private.logs l left join private.workers w on w.id = l.worker
             where l.run = $1 order by l.logged_at",
        );
        let rows: Vec<MessageRow> = query.bind(run).fetch_all(&self.pool).await?;
        let message = |row: MessageRow| WorkerMessage {
            worker: row.worker.unwrap_or_default(),
            kind: row.kind.0,
            summary: row.summary,
            log: String::from_utf8_lossy(&row.log).into_owned(),
        };
        Ok(rows.into_iter().map(message).collect())
    }
}

impl FaultRow {
    fn into_log(self, run: &Run) -> Result<FaultLog> {
        let unreadable = |error| StoreError::unreadable("fault", error);
        let (game, player) = (usize::from(self.game > 0), usize::from(self.player > 0));
        let matchup = matchup_id(self.limit_index);
        let mut log = FaultLog {
            pair: self.pair.0,
            worker: self.worker.unwrap_or_default(),
            player: run.matchup(matchup).players[player].name.clone(),
            cause: self.cause,
            limit: run.label(matchup),
            ..FaultLog::default()
        };
        if let Some(work) = &self.work {
            let pair = stored::read_pair(work, matchup).map_err(unreadable)?;
            // The first player has White in the first game.
            log.side = if game == player { "white" } else { "black" }.to_owned();
            let values = run.parameters().iter().zip(&pair.values[player]);
            log.values = values.map(|(parameter, &value)| (parameter.name.clone(), number(value))).collect();
        }
        // Details that lack the games have nothing to add.
        let Some(Ok(result)) = self.details.as_deref().map(stored::read_faulty_result) else { return Ok(log) };
        if let Some(limits) = &result.played_limits {
            log.limit = label_of_players(limits);
        }
        log.pgn = pgn(run, matchup, &result).unwrap_or_default();
        if let Some(fault) = &result.games[game].fault {
            log.standard_error.clone_from(&fault.standard_error);
            log.start_command.clone_from(&fault.start_command);
            log.commands.clone_from(&fault.commands);
        }
        Ok(log)
    }
}

/// `None` for games that break the rules, which only a faulty worker reports.
fn pgn(run: &Run, matchup: MatchupId, result: &PairResult) -> Option<String> {
    let tags = PgnTags { event: run.name.clone(), ..PgnTags::default() };
    let mut pgn = Vec::new();
    opposition_play::write_pgn(&mut pgn, &tags, &run.matchup(matchup), result).ok()?;
    Some(String::from_utf8_lossy(&pgn).into_owned())
}

pub(super) async fn faults_by_pair(db: &mut PgConnection, run: RunId) -> Result<BTreeMap<u64, Vec<Forfeit>>> {
    let query = "select pair, player, termination, is_repeated from private.faults where run = $1 order by pair, game";
    let rows: Vec<(Count, i16, i16, bool)> = sqlx::query_as(query).bind(run).fetch_all(db).await?;
    let mut faults: BTreeMap<u64, Vec<Forfeit>> = BTreeMap::new();
    for (Count(pair), player, termination, is_repeated) in rows {
        let termination = Termination::from_repr(termination.into()).unwrap_or(Termination::Crash);
        faults.entry(pair).or_default().push(Forfeit { player: usize::from(player > 0), termination, is_repeated });
    }
    Ok(faults)
}

/// Faults are rare, since a run pauses when they are not, so each has a statement of its own.
pub(super) async fn save_faults(db: &mut PgConnection, pairs: &[PairFaults]) -> Result<()> {
    let mut runs = BTreeSet::new();
    for PairFaults { run, pair, found } in pairs {
        let outdated = sqlx::query("delete from private.faults where run = $1 and pair = $2");
        outdated.bind(run).bind(Count(*pair)).execute(&mut *db).await?;
        let Some(FaultyPlay { play, work, faults }) = found else { continue };
        let causes =
            (0_i16..).zip(&play.result.games).filter_map(|(index, game)| Some((index, game.cause_of_fault()?)));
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
            .bind(stored::details_bytes(&play.result))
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
        .bind(message.kind.to_string())
        .bind(&message.summary)
        .bind(message.text.as_bytes())
        .bind(LOGGED_MESSAGES)
        .execute(&mut *db)
        .await?;
    }
    Ok(())
}
