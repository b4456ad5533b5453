//! Works out again what is stored about each run for SQL's sake, once a migration has changed what it follows from.

use opposition_model::stats::Pentanomial;
use opposition_model::status::{Claim, Faults};
use opposition_model::{MatchupId, Run};
use serde::Deserialize;
use sqlx::PgConnection;
use sqlx::types::Json;
use sqlx_macros::FromRow;

use super::types::{Count, column, limit_index};
use super::{Result, logs, new_runs, replays, rewind, stages};
use crate::scheduler::RunId;

#[derive(FromRow)]
struct RunRow {
    spec: String,
    is_described: bool,
    is_finished: bool,
    claims: Json<Vec<Counts>>,
}

/// The part of a stored claim that does not follow from anything else.
#[derive(Deserialize)]
struct Counts {
    #[serde(default)]
    limit: String,
    pentanomial: Pentanomial,
    wdl: Option<[u64; 3]>,
}

/// It needs the lock on numbering, since a test's next stage may turn out to be due.
pub(super) async fn refresh(db: &mut PgConnection) -> Result<()> {
    let ids: Vec<RunId> = sqlx::query_scalar("select id from private.runs order by id").fetch_all(&mut *db).await?;
    replays::reopen_tainted_runs(db).await?;
    for &id in &ids {
        refresh_run(db, id).await?;
    }
    for &id in &ids {
        stages::follow(db, id).await?;
    }
    Ok(())
}

async fn refresh_run(db: &mut PgConnection, id: RunId) -> Result<()> {
    let query = sqlx::query_as(
        "select spec, tested is not null as is_described, state = 'finished' as is_finished, claims
         from private.runs where id = $1",
    );
    let row: RunRow = query.bind(id).fetch_one(&mut *db).await?;
    let claims = match Run::from_json(&row.spec) {
        Ok(run) => {
            if !row.is_described {
                new_runs::describe(db, id, &run, &[]).await?;
            }
            rewind::pause_if_unplayable(db, id, &run).await?;
            claims_of(db, id, &run, &row).await?
        }
        // It is still listed with its counts, and fails alone when it is loaded.
        Err(_) => column(row.claims.iter(), |counts| Claim::new(counts.limit.clone(), counts.pentanomial, None)),
    };
    sqlx::query("update private.runs set claims = $2 where id = $1").bind(id).bind(Json(claims)).execute(db).await?;
    Ok(())
}

async fn claims_of(db: &mut PgConnection, id: RunId, run: &Run, row: &RunRow) -> Result<Vec<Claim>> {
    let mut claims = run.claims(&column(row.claims.iter(), |counts| counts.pentanomial));
    for (claim, counts) in claims.iter_mut().zip(row.claims.iter()) {
        claim.wdl = counts.wdl;
    }
    for (claim, fresh) in claims.iter_mut().zip(run.fresh_matches()) {
        let faults = faults_of(db, id, fresh.matchup, claim.pairs()).await?;
        *claim = claim.clone().with_faults(faults, row.is_finished);
    }
    Ok(claims)
}

/// An extended tune has been verified before too, so the claim's games are the last `pairs` of its matchup.
async fn faults_of(db: &mut PgConnection, id: RunId, matchup: MatchupId, pairs: u64) -> Result<Faults> {
    let faults = logs::faults_by_pair(db, id).await?;
    if faults.is_empty() {
        return Ok(Faults::default());
    }
    let query = sqlx::query_scalar(
        "select pair from private.pairs where run = $1 and phase = 'verify' and limit_index = $2
         order by pair desc limit $3",
    );
    let numbers: Vec<Count> = query.bind(id).bind(limit_index(matchup)).bind(Count(pairs)).fetch_all(db).await?;
    Ok(numbers.iter().filter_map(|number| faults.get(&number.0)).flatten().copied().collect())
}
