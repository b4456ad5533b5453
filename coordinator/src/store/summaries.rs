//! Lists and finds runs. A summary is a status without its detail.

use std::collections::{BTreeSet, HashMap, HashSet};

use opposition_model::KindName;
use opposition_model::stats::Verdict;
use opposition_model::status::{Claim, PoolShare, RunList, Sharing, Standing, State, Status, Tested, Waiting};
use opposition_proto::FindRunsRequest;
use sqlx::types::Json;
use sqlx::{PgConnection, PgTransaction};
use sqlx_macros::FromRow;

use super::pool_status;
use super::types::{Count, column, counts};
use super::{Result, Store, StoreError};
use crate::scheduler::RunId;

const LISTED_RUNS: u32 = 1000;
/// PostgreSQL's class of errors for a value that it cannot read.
const BAD_VALUE: &str = "22";

#[derive(FromRow)]
struct SummaryRow {
    run: RunId,
    name: String,
    state: Json<State>,
    kind: Json<KindName>,
    optimiser: Option<String>,
    priority: i32,
    generation: Count,
    games: Count,
    games_total: Count,
    games_per_second: f64,
    eta: Option<f64>,
    seconds: f64,
    faults: Vec<Count>,
    message: Option<String>,
    waiting: Option<Json<Waiting>>,
    claims: Option<Json<Vec<Claim>>>,
    owner: Option<String>,
    note: Option<String>,
    created_at: String,
    finished_at: Option<String>,
    tested: Option<Json<Tested>>,
    next_stage: Option<RunId>,
    stages_left: Count,
    test_verdict: Option<Json<Verdict>>,
    replayed_for: Vec<String>,
    standing: Option<Json<Standing>>,
    pools: Option<Json<Vec<PoolShare>>>,
}

/// A run that a search has found.
#[derive(FromRow)]
pub(crate) struct Found {
    run: RunId,
    /// That of its test, or else its own.
    pub number: RunId,
    /// Whether it has, and so have all other stages of its test.
    pub has_ended: bool,
    pub test_verdict: Option<Json<Verdict>>,
}

impl Store {
    /// The newest runs.
    pub(crate) async fn summaries(&self) -> Result<RunList> {
        self.find_runs(&FindRunsRequest::default()).await
    }

    /// The newest of those that meet every condition.
    pub(crate) async fn find_runs(&self, wanted: &FindRunsRequest) -> Result<RunList> {
        if let Some(run) = wanted.only_run {
            return Ok(RunList { runs: vec![self.summary(RunId(run)).await?], ..RunList::default() });
        }
        let mut db = self.begin_reading().await?;
        let found: Vec<RunId> = search(&mut db, wanted).await?.into_iter().map(|found| found.run).collect();
        let listed = found.len().min(wanted.limit.unwrap_or(LISTED_RUNS).min(LISTED_RUNS) as usize);
        let mut runs = summaries_of(&mut db, &found[..listed]).await?;
        let mut pools = pool_status::open_pools(&mut db).await?;
        pools.retain(|pool| pool.members.iter().any(|member| found.contains(&RunId(member.run))));
        db.commit().await?;
        for status in &mut runs {
            self.explain_if_unplayable(status).await;
        }
        Ok(RunList { runs, unlisted: (found.len() - listed) as u64, pools })
    }

    /// One for each test and each run on its own: first those that have not ended, and then the newest.
    pub(crate) async fn find_entries(&self, wanted: &FindRunsRequest) -> Result<Vec<Found>> {
        let mut found = search(&mut *self.pool.acquire().await?, wanted).await?;
        let mut seen = HashSet::new();
        found.retain(|found| seen.insert(found.number.0));
        found.sort_by_key(|found| (found.has_ended, std::cmp::Reverse(found.number.0)));
        Ok(found)
    }

    /// By each [`Found::number`], the stages of that test in their order, or that one run.
    pub(crate) async fn runs_of_entries(&self, numbers: &[RunId]) -> Result<HashMap<u64, Vec<Status>>> {
        let query = sqlx::query_as(
            "select r.id, coalesce(t.id, r.id) from private.runs r left join private.tests t on t.id = r.family
             where r.id = any($1) or t.id = any($1)",
        );
        let mut db = self.begin_reading().await?;
        let members: Vec<(RunId, RunId)> = query.bind(numbers).fetch_all(&mut *db).await?;
        let runs: Vec<RunId> = members.iter().map(|&(run, _)| run).collect();
        let summaries = summaries_of(&mut db, &runs).await?;
        db.commit().await?;
        let number_of: HashMap<u64, u64> = members.iter().map(|(run, number)| (run.0, number.0)).collect();
        let mut entries: HashMap<u64, Vec<Status>> = HashMap::new();
        for mut status in summaries.into_iter().rev() {
            self.explain_if_unplayable(&mut status).await;
            entries.entry(number_of[&status.run]).or_default().push(status);
        }
        Ok(entries)
    }

    pub(crate) async fn summary(&self, run: RunId) -> Result<Status> {
        let found = summaries_of(&mut *self.pool.acquire().await?, &[run]).await?.pop();
        let mut status = found.ok_or(StoreError::no_run(run))?;
        self.explain_if_unplayable(&mut status).await;
        Ok(status)
    }

    /// Whatever paused a run that this build cannot play, its message must say how to carry on.
    async fn explain_if_unplayable(&self, status: &mut Status) {
        if status.state == State::Paused
            && let Ok(run) = self.definition(RunId(status.run)).await
            && let Some(message) = run.unplayable_message(status.run, opposition_core::bench::signature())
        {
            status.message = Some(message);
        }
    }

    /// The runs of the same test or gauntlet, the oldest first.
    pub(crate) async fn family(&self, run: RunId) -> Result<Vec<Status>> {
        let mut db = self.begin_reading().await?;
        let members = family(&mut db, run).await?;
        db.commit().await?;
        Ok(members)
    }

    /// All its statements see the same runs, so a stage that has passed is never seen without the next.
    pub(super) async fn begin_reading(&self) -> Result<PgTransaction<'static>> {
        Ok(self.pool.begin_with("begin isolation level repeatable read read only").await?)
    }
}

/// The newest first. A short number is a run's or a word of its own, since nearly every commit has it somewhere.
/// The keywords end with the base's subject, which says nothing of what is tested.
async fn search(db: &mut PgConnection, wanted: &FindRunsRequest) -> Result<Vec<Found>> {
    let query = sqlx::query_as(
        r"with unended as (select id, family from private.runs where state not in ('finished', 'stopped', 'failed'))
          select r.id as run, coalesce(t.id, r.id) as number,
                 not (r.id in (select id from unended) or coalesce(t.id in (select family from unended), false))
                     as has_ended,
                 to_jsonb(t.verdict) as test_verdict
          from private.runs r
          left join private.tests t on t.id = r.family
          cross join lateral (select length(coalesce(tested #>> '{engines,1,subject}', '')) as length) base_subject
          cross join lateral (
              select lower(concat_ws(' ', name, note, owner, left(keywords, length(keywords) - base_subject.length)))
          ) as searched(words)
          where ($1::text is null or owner = $1)
            and not exists (
                select from unnest($2::text[]) as word
                where not case when word ~ '^#?[0-9]{1,6}$'
                               then concat(r.id, ' ', words) ~ concat('\m', ltrim(word, '#'), '\M')
                               else strpos(words, lower(word)) > 0 end
            )
            and ($3::text is null or claims->0->>'verdict' = $3)
            and ($4::text is null or submitted_at >= $4::text::timestamp at time zone 'UTC')
            and (not $5 or state in ('queued', 'running', 'verifying'))
          order by r.id desc",
    );
    let words: Vec<&str> = wanted.search.as_deref().unwrap_or_default().split_whitespace().collect();
    let query = query.bind(&wanted.user).bind(words).bind(&wanted.verdict).bind(&wanted.since);
    query.bind(wanted.only_active).fetch_all(db).await.map_err(explain_bad_value)
}

/// The oldest first.
pub(super) async fn family(db: &mut PgConnection, run: RunId) -> Result<Vec<Status>> {
    let query = "select id from private.runs where family = (select family from private.runs where id = $1)";
    let members: Vec<RunId> = sqlx::query_scalar(query).bind(run).fetch_all(&mut *db).await?;
    Ok(summaries_of(db, &members).await?.into_iter().rev().collect())
}

/// The newest first.
async fn summaries_of(db: &mut PgConnection, runs: &[RunId]) -> Result<Vec<Status>> {
    let query = sqlx::query_as(
        r#"select p.run, p.name, p.optimiser, p.priority, p.generation, p.games, p.games_total, p.games_per_second,
                  p.eta, p.seconds, p.faults, p.message, r.claims, r.owner, r.note, r.tested, r.replayed_for,
                  to_jsonb(p.state) as state, to_jsonb(p.kind) as kind, to_jsonb(t.verdict) as test_verdict,
                  case when p.waiting is not null then r.waiting_reason end as waiting,
                  to_char(r.submitted_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') as created_at,
                  case when r.state in ('finished', 'stopped', 'failed')
                       then to_char(r.ended_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') end as finished_at,
                  later.next_stage,
                  case when t.id is null or later.next_stage is not null then 0
                       else cardinality(t.later_stages) end::bigint as stages_left,
                  r.standing,
                  (select jsonb_agg(jsonb_build_object('pool', m.pool, 'games', 2 * m.pairs, 'branches', o.branches,
                                                       'base', o.base,
                                                       'has_left', m.left_at is not null
                                                           or r.state not in ('queued', 'running'))
                                    order by m.pool)
                   from private.pool_members m join private.pools o on o.id = m.pool
                   where m.run = r.id and m.pairs > 0) as pools
           from private.runs r
           join run_progress p on p.run = r.id
           left join private.tests t on t.id = r.family
           cross join lateral (select min(id) as next_stage from private.runs where family = t.id and id > r.id) later
           where r.id = any($1) and p.run = any($1) order by r.id desc"#,
    );
    let rows: Vec<SummaryRow> = query.bind(runs).fetch_all(&mut *db).await?;
    let mut statuses: Vec<Status> = rows.into_iter().map(Status::from).collect();
    add_companions(db, &mut statuses).await?;
    Ok(statuses)
}

/// Fills [`Sharing::pooled_with`]. Each pool is read once, however many of these runs were in it.
async fn add_companions(db: &mut PgConnection, statuses: &mut [Status]) -> Result<()> {
    let pools: BTreeSet<u64> =
        statuses.iter().flat_map(|status| &status.sharing.pools).map(|share| share.pool).collect();
    if pools.is_empty() {
        return Ok(());
    }
    let query = sqlx::query_as(
        "select pool, array_agg(run) from private.pool_members where pool = any($1) and pairs > 0 group by pool",
    );
    let rows: Vec<(Count, Vec<RunId>)> = query.bind(column(&pools, |&pool| Count(pool))).fetch_all(db).await?;
    let members_of: HashMap<u64, Vec<RunId>> = rows.into_iter().map(|(pool, members)| (pool.0, members)).collect();
    for status in statuses {
        let members = status.sharing.pools.iter().filter_map(|share| members_of.get(&share.pool)).flatten();
        let others: BTreeSet<u64> = members.map(|member| member.0).filter(|&member| member != status.run).collect();
        status.sharing.pooled_with = others.into_iter().collect();
    }
    Ok(())
}

fn explain_bad_value(error: sqlx::Error) -> StoreError {
    match error.as_database_error().filter(|error| error.code().is_some_and(|code| code.starts_with(BAD_VALUE))) {
        Some(error) => {
            StoreError::Invalid(format!("{}; search for plain text, and write a date as 2026-01-31", error.message()))
        }
        None => error.into(),
    }
}

impl From<SummaryRow> for Status {
    fn from(row: SummaryRow) -> Self {
        Self {
            run: row.run.0,
            name: row.name,
            state: row.state.0,
            kind: row.kind.0,
            optimiser: row.optimiser,
            priority: row.priority,
            generation: row.generation.0,
            games: row.games.0,
            games_total: row.games_total.0,
            games_per_second: row.games_per_second,
            eta: row.eta,
            seconds: row.seconds,
            faults: counts(&row.faults),
            message: row.message,
            waiting: row.waiting.map(|waiting| waiting.0),
            claims: row.claims.map(|claims| claims.0).unwrap_or_default(),
            owner: row.owner,
            note: row.note,
            created_at: row.created_at,
            finished_at: row.finished_at,
            tested: row.tested.map(|tested| tested.0).unwrap_or_default(),
            next_stage: row.next_stage.map(|run| run.0),
            stages_left: row.stages_left.0,
            test_verdict: row.test_verdict.map(|verdict| verdict.0),
            replayed_for: row.replayed_for,
            sharing: Sharing {
                pooled_with: Vec::new(),
                pools: row.pools.map(|pools| pools.0).unwrap_or_default(),
                standing: row.standing.map(|standing| standing.0),
            },
            detail: None,
        }
    }
}
