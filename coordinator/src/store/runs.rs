//! Submits and steers runs. Any coordinator may do so; the leader notices within a second.

use std::sync::{Arc, PoisonError};

use opposition_proto::PairResult;
use opposition_proto::steer_request::Action;

use super::load::{checkpoint, clear_queue, decode};
use super::{Result, Store, StoreError, column};
use crate::plan::Plan;
use crate::scheduler::RunId;
use crate::spec::{MAX_GAMES, Spec, playable};
use crate::status::State;

const CACHED_SPECS: usize = 256;
const PAIRS_IN_A_PAGE: i64 = 256;

impl Store {
    /// The same `key` always gives the same run, so a submission can be retried.
    pub async fn submit(&self, key: u64, spec: &Spec) -> Result<u64> {
        for artefact in spec.artefacts() {
            if !self.has_artefact(artefact).await? {
                return Err(StoreError::Invalid(format!("file {} has not been uploaded", artefact.sha256)));
            }
        }
        let (spec, first_plan) = self.link_to_earlier(spec).await?;
        let parameters = spec.parameters();
        let mut transaction = self.begin_numbering().await?;
        sqlx::query(
            "with run as (
                 insert into private.runs (id, submit_key, name, kind, optimiser, spec, priority, games_total, sprt, first_plan)
                 select (select coalesce(max(id), 0) + 1 from private.runs), $1, $2, $3, $4, $5, $6, $7, $12, $14
                 on conflict (submit_key) do nothing
                 returning id
             )
             insert into private.parameters (run, name, start, min, max, is_integer, position)
             select run.id, p.*
             from run, unnest($8::text[], $9::float8[], $10::float8[], $11::float8[], $13::boolean[]) with ordinality as p",
        )
        .bind(key as i64)
        .bind(&spec.name)
        .bind(spec.kind())
        .bind(spec.tuning.as_ref().map(|tuning| tuning.method.name()))
        .bind(spec.to_json())
        .bind(spec.priority)
        .bind(spec.games as i64)
        .bind(column(parameters, |parameter| parameter.name.as_str()))
        .bind(column(parameters, |parameter| parameter.start))
        .bind(column(parameters, |parameter| parameter.min))
        .bind(column(parameters, |parameter| parameter.max))
        .bind(spec.sprt.map(sqlx::types::Json))
        .bind(column(parameters, |parameter| parameter.integer))
        .bind(first_plan)
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await?;
        let query = sqlx::query_scalar::<_, i64>("select id from private.runs where submit_key = $1");
        Ok(query.bind(key as i64).fetch_one(&self.pool).await? as u64)
    }

    /// For a run that continues another: its spec with the other's values as its start, and its first plan.
    async fn link_to_earlier(&self, spec: &Spec) -> Result<(Spec, Option<String>)> {
        let mut spec = spec.clone();
        let Some(run) = spec.tuning.as_ref().and_then(|tuning| tuning.from) else { return Ok((spec, None)) };
        let refuse = |why: &str| StoreError::Invalid(format!("a run cannot start from run {run}: {why}"));
        let earlier = self.status(run).await?;
        if earlier.progress.state != State::Finished {
            return Err(refuse("it has not finished; let it, or start from its exported values"));
        }
        // Its own openings and random numbers, or it would play the earlier run's over again.
        spec.seed ^= self.spec(run).await?.seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 12;
        for (parameter, earlier) in spec.tuning.iter_mut().flat_map(|t| &mut t.parameters).zip(&earlier.parameters) {
            parameter.start = playable(parameter, earlier.value.clamp(parameter.min, parameter.max));
        }
        let plan = checkpoint(&mut *self.pool.acquire().await?, RunId(run)).await?;
        let plan =
            Plan::continuing(&spec, &plan.ok_or_else(|| refuse("it has no history"))?).map_err(|why| refuse(&why))?;
        Ok((spec, Some(plan.to_json())))
    }

    pub async fn spec(&self, run: u64) -> Result<Arc<Spec>> {
        let cache = || self.specs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(spec) = cache().get(&run) {
            return Ok(Arc::clone(spec));
        }
        let query = sqlx::query_scalar::<_, String>("select spec from private.runs where id = $1");
        let text = query.bind(run as i64).fetch_optional(&self.pool).await?.ok_or(StoreError::no_run(run))?;
        let spec = Arc::new(Spec::from_json(&text).map_err(|error| StoreError::unreadable("spec", error))?);
        let mut cache = cache();
        if cache.len() >= CACHED_SPECS {
            cache.pop_first();
        }
        cache.insert(run, Arc::clone(&spec));
        Ok(spec)
    }

    /// `games` is a larger budget to resume with, or 0. Asking for what is so already does no harm.
    pub async fn steer(&self, run: u64, action: Action, games: u64) -> Result<()> {
        if games > MAX_GAMES {
            return Err(StoreError::Invalid(format!("games can be at most {MAX_GAMES}")));
        }
        let games = if games > 0 { self.spec(run).await?.round_games(games) as i64 } else { 0 };
        if action == Action::Redo && self.tainted_by(run).await?.is_empty() {
            self.spec(run).await?;
            return Err(StoreError::Invalid(format!("run {run} has counted no result of a quarantined worker")));
        }
        let mut transaction = self.pool.begin().await?;
        let (state, games_total): (String, i64) =
            sqlx::query_as("select state, games_total from private.runs where id = $1 for update")
                .bind(run as i64)
                .fetch_optional(&mut *transaction)
                .await?
                .ok_or(StoreError::no_run(run))?;
        let state: State = state.parse().map_err(|error| StoreError::unreadable("state", error))?;
        if (1..games_total).contains(&games) {
            return Err(StoreError::Invalid(format!(
                "run {run} has a budget of {games_total} games, which can only grow; `opposition stop {run}` ends it"
            )));
        }
        let Some(next) = next_state(run, state, action, games > games_total)? else { return Ok(()) };
        sqlx::query(
            "update private.runs
             set state = $2, games_total = greatest(games_total, $3), redo = redo or $4, steered = steered + 1,
                 message = null, updated_at = now()
             where id = $1",
        )
        .bind(run as i64)
        .bind(next.name())
        .bind(games)
        .bind(action == Action::Redo)
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await?;
        if next == State::Stopped && !state.is_active() {
            // The leader clears the queue of a run that it has loaded.
            clear_queue(&mut *self.pool.acquire().await?, RunId(run)).await?;
        }
        Ok(())
    }

    /// The next pairs whose moves were kept.
    pub async fn games(&self, run: u64, from_pair: u64) -> Result<Vec<PairResult>> {
        let pages: Vec<Vec<u8>> = sqlx::query_scalar(
            "select games from private.pairs where run = $1 and pair >= $2 and games is not null order by pair limit $3",
        )
        .bind(run as i64)
        .bind(from_pair as i64)
        .bind(PAIRS_IN_A_PAGE)
        .fetch_all(&self.pool)
        .await?;
        pages.iter().map(|games| decode("game", games)).collect()
    }
}

/// `None` if there is nothing to change.
fn next_state(run: u64, state: State, action: Action, is_extended: bool) -> Result<Option<State>> {
    match (action, state) {
        (Action::Pause, State::Paused) | (Action::Stop, State::Stopped | State::Finished) => Ok(None),
        (Action::Pause, _) if state.is_active() => Ok(Some(State::Paused)),
        (Action::Stop, _) => Ok(Some(State::Stopped)),
        (Action::Resume, _) if !is_extended && (state.is_active() || state == State::Finished) => Ok(None),
        (Action::Resume | Action::Redo, _) if state != State::Stopped => Ok(Some(State::Queued)),
        (Action::Unspecified, _) => Err(StoreError::Invalid("the request names no action".to_owned())),
        _ => Err(StoreError::Invalid(format!("run {run} is {state}, which is final; submit a new run"))),
    }
}
