//! Finds the runs whose openings a new one should avoid, and those that it can learn from.

use opposition_model::Run;

use super::types::{Count, column};
use super::{Result, Store, parse_state};
use crate::scheduler::RunId;

/// A run with a book, or a stage that is still to come.
pub(crate) struct EarlierRun {
    /// `None` while it may still play on.
    pub ended: Option<RunId>,
    pub run: Run,
}

impl Store {
    pub(crate) async fn has_a_tune(&self) -> Result<bool> {
        let query = sqlx::query_scalar("select exists (select from private.runs where kind = 'tune')");
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// The `guided` tunes of the engine of `new` that have played so many `games` and have one of its parameters. The
    /// newest is first.
    pub(crate) async fn tunes_like(&self, new: &Run, games: u64) -> Result<Vec<RunId>> {
        let query = sqlx::query_as(
            "select id, spec from private.runs r
             where optimiser = 'guided' and games >= $1
               and exists (select from private.parameters where run = r.id and lower(name) = any($2))
             order by id desc limit 200",
        );
        let names = column(new.parameters(), |parameter| parameter.name.to_lowercase());
        let rows: Vec<(RunId, String)> = query.bind(Count(games)).bind(names).fetch_all(&self.pool).await?;
        let has_its_engine = |spec: &str| Run::from_json(spec).is_ok_and(|earlier| earlier.has_the_engine_of(new));
        Ok(rows.into_iter().filter(|(_, spec)| has_its_engine(spec)).map(|(id, _)| id).collect())
    }

    /// The matches and self-play runs that have a book, and the players of `new`.
    pub(crate) async fn runs_of_the_same_players(&self, new: &Run) -> Result<Vec<EarlierRun>> {
        let commits: Vec<String> =
            new.tested().engines.into_iter().map(|engine| engine.commit.unwrap_or_default()).collect();
        // The commits only narrow the search.
        let query = sqlx::query_as(
            "select r.id, state, spec, coalesce(later_stages, '{}')
             from private.runs r left join private.tests t on t.id = r.family
             where kind <> 'tune' and (tested->>'book' is not null or later_stages <> '{}')
               and coalesce(tested->'engines'->0->>'commit', '') = any($1)",
        );
        let rows: Vec<(RunId, String, String, Vec<String>)> = query.bind(commits).fetch_all(&self.pool).await?;
        let mut runs = Vec::new();
        for (id, state, spec, later_stages) in rows {
            let ended = parse_state(&state)?.has_ended().then_some(id);
            let to_come = later_stages.into_iter().filter(|_| ended.is_none());
            // A run that cannot be read plays nothing.
            let readable = std::iter::once(spec).chain(to_come).flat_map(|spec| Run::from_json(&spec));
            let rivals = readable.filter(|earlier| earlier.book().is_some() && earlier.has_the_players_of(new));
            runs.extend(rivals.map(|run| EarlierRun { ended, run }));
        }
        Ok(runs)
    }
}
