//! Gives the runs that a release stored what its migrations cannot work out in SQL, and judges them by today's rules.

use opposition_optimiser::stats::Pentanomial;
use opposition_spec::definition::{Definition, Test};
use opposition_spec::status::{Claim, Faults};
use sqlx::types::Json;
use sqlx::{FromRow, PgConnection};

use super::types::{Count, column, counts, limit_index};
use super::{Result, Store, logs, new_runs, replays, stages};
use crate::scheduler::RunId;

#[derive(FromRow)]
struct ReleasedRow {
    spec: String,
    is_described: bool,
    is_finished: bool,
    pentanomial: Vec<Count>,
    /// The first release kept only the pentanomial.
    claims: Option<Json<Vec<Claim>>>,
}

impl Store {
    pub(super) async fn complete_released_runs(&self) -> Result<()> {
        let released = || sqlx::query_scalar::<_, RunId>("select id from private.runs where needs_judging order by id");
        if released().fetch_optional(&self.pool).await?.is_none() {
            return Ok(());
        }
        let mut transaction = self.begin_numbering().await?;
        let db = &mut *transaction;
        // Another process may have done it meanwhile.
        let runs = released().fetch_all(&mut *db).await?;
        for &run in &runs {
            complete(db, run).await?;
        }
        replays::reopen_tainted_runs(db).await?;
        for &run in &runs {
            stages::follow(db, run).await?;
        }
        Ok(transaction.commit().await?)
    }
}

async fn complete(db: &mut PgConnection, run: RunId) -> Result<()> {
    let query = sqlx::query_as(
        "update private.runs set needs_judging = false where id = $1
         returning spec, tested is not null as is_described, state = 'finished' as is_finished, pentanomial, claims",
    );
    let row: ReleasedRow = query.bind(run).fetch_one(&mut *db).await?;
    // Such a run fails alone, when it is loaded.
    let Ok(definition) = Definition::from_json(&row.spec) else { return Ok(()) };
    if !row.is_described {
        new_runs::describe(db, run, &definition, &[]).await?;
    }
    let stored = row.claims.map(|Json(claims)| claims);
    let results = match &stored {
        Some(claims) => column(claims, |claim| Pentanomial(claim.rating.pentanomial)),
        None => vec![Pentanomial(counts(&row.pentanomial))],
    };
    let mut claims = definition.claims(&results);
    for (claim, stored) in claims.iter_mut().zip(stored.iter().flatten()) {
        claim.wdl = stored.wdl;
    }
    for (claim, test) in claims.iter_mut().zip(definition.tests()) {
        let faults = faults_of(db, run, test, claim.rating.pairs()).await?;
        *claim = claim.clone().with_faults(faults, row.is_finished);
    }
    sqlx::query("update private.runs set claims = $2 where id = $1").bind(run).bind(Json(claims)).execute(db).await?;
    Ok(())
}

/// An extended tune has earlier verifications too, so those of the claim are the last `pairs` at its limit.
async fn faults_of(db: &mut PgConnection, run: RunId, test: &Test, pairs: u64) -> Result<Faults> {
    let faults = logs::faults_by_pair(db, run).await?;
    if faults.is_empty() {
        return Ok(Faults::default());
    }
    let query = sqlx::query_scalar(
        "select pair from private.pairs where run = $1 and phase = 'verify' and limit_index = $2 order by pair desc limit $3",
    );
    let numbers: Vec<Count> = query.bind(run).bind(limit_index(test.limit)).bind(Count(pairs)).fetch_all(db).await?;
    Ok(numbers.iter().filter_map(|number| faults.get(&number.0)).flatten().copied().collect())
}
