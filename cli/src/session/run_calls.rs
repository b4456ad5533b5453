//! The calls about runs that several commands share, in the types that they work with.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use opposition_coordinator::random_key;
use opposition_model::status::{QueryResult, RunList, RunLogs, Status};
use opposition_model::{MAX_GAMES, PairResult, Run};
use opposition_proto::steer_request::Action;
use opposition_proto::{
    CHUNK_BYTES, Chunk, FindRunsRequest, GetGamesRequest, Json, PairRange, QueryRequest, RunRef, Shard, StatusRequest,
    SteerRequest, SubmitRequest,
};
use opposition_spec::Resolved;

use super::Session;
use crate::failure::BadInput;
use crate::output::warn;

/// How the matches of a family are played.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Succession {
    /// Each is queued when the one before it has passed.
    Stages,
    SideBySide,
}

impl Session {
    pub(crate) async fn upload(&mut self, files: impl IntoIterator<Item = &Vec<u8>>) -> Result<()> {
        let distinct: BTreeSet<&Vec<u8>> = files.into_iter().collect();
        for file in distinct {
            let chunks = || file.chunks(CHUNK_BYTES).map(|data| Chunk { data: data.to_vec() }).collect::<Vec<_>>();
            self.call(async |client| client.upload(tokio_stream::iter(chunks())).await).await?;
        }
        Ok(())
    }

    pub(crate) async fn submit(&mut self, resolved: &Resolved) -> Result<u64> {
        Ok(self.submit_family(std::slice::from_ref(resolved), Succession::SideBySide).await?[0])
    }

    /// Returns the runs that are queued now, of which there is one at least.
    pub(crate) async fn submit_family(&mut self, family: &[Resolved], succession: Succession) -> Result<Vec<u64>> {
        self.upload(family.iter().flat_map(|resolved| &resolved.files)).await?;
        let request = SubmitRequest {
            key: random_key(),
            runs: family.iter().map(|resolved| Json { text: resolved.run.to_json() }).collect(),
            are_stages: succession == Succession::Stages,
        };
        let queued = self.call(async |client| client.submit(request.clone()).await).await?;
        ensure!(!queued.runs.is_empty(), "the coordinator has queued no run");
        Ok(queued.runs)
    }

    pub(crate) async fn run(&mut self, run: u64) -> Result<Run> {
        let json = self.call(async |client| client.get_run(RunRef { run }).await).await?;
        Ok(Run::from_json(&json.text)?)
    }

    pub(crate) async fn status(&mut self, run: u64) -> Result<Status> {
        self.status_after(run, None).await
    }

    /// With the values that a tune had after at most so many games, if that is given.
    pub(crate) async fn status_after(&mut self, run: u64, games: Option<u64>) -> Result<Status> {
        self.read(async |client| client.get_status(StatusRequest { run, games }).await).await
    }

    /// A status without its detail, which is cheap enough to poll.
    pub(crate) async fn summary(&mut self, run: u64) -> Result<Status> {
        let wanted = FindRunsRequest { only_run: Some(run), ..FindRunsRequest::default() };
        self.runs(&wanted).await?.runs.pop().context("the coordinator did not list the run")
    }

    pub(crate) async fn summary_unless_deleted(&mut self, run: u64) -> Result<Option<Status>> {
        match self.summary(run).await {
            Err(error) if error.is::<BadInput>() => Ok(None),
            summary => summary.map(Some),
        }
    }

    pub(crate) async fn runs(&mut self, wanted: &FindRunsRequest) -> Result<RunList> {
        self.read(async |client| client.find_runs(wanted.clone()).await).await
    }

    /// Those whose games workers are given, the newest first.
    pub(crate) async fn active_runs(&mut self) -> Result<Vec<Status>> {
        Ok(self.runs(&FindRunsRequest { only_active: true, ..FindRunsRequest::default() }).await?.runs)
    }

    /// With a larger budget, it first warns of what the run's book makes of that.
    pub(crate) async fn steer(&mut self, run: u64, action: Action, games: Option<u64>) -> Result<()> {
        if let Some(games) = games.filter(|&games| games <= MAX_GAMES) {
            warn(&self.run(run).await?.book_warnings(games));
        }
        let request = SteerRequest { run, action: action.into(), games };
        self.call(async |client| client.steer(request).await).await.map(drop)
    }

    pub(crate) async fn logs(&mut self, run: u64) -> Result<RunLogs> {
        self.read(async |client| client.get_logs(RunRef { run }).await).await
    }

    pub(crate) async fn query(&mut self, sql: &str) -> Result<QueryResult> {
        self.read(async |client| client.query(QueryRequest { sql: sql.to_owned() }).await).await
    }

    /// One page of the pairs whose moves were kept, in order. An empty page is the last.
    pub(crate) async fn pairs(&mut self, run: u64, from_pair: u64) -> Result<Vec<PairResult>> {
        let page = self.call(async |client| client.get_games(GetGamesRequest { run, from_pair }).await).await?;
        page.pairs.into_iter().map(|pair| Ok(pair.try_into()?)).collect()
    }

    pub(crate) async fn shards(&mut self, run: u64) -> Result<Vec<Shard>> {
        Ok(self.call(async |client| client.list_shards(RunRef { run }).await).await?.shards)
    }

    pub(crate) async fn tainted_pairs(&mut self, run: u64) -> Result<Vec<PairRange>> {
        Ok(self.call(async |client| client.list_tainted_pairs(RunRef { run }).await).await?.ranges)
    }

    pub(crate) async fn add_shard(&mut self, shard: &Shard) -> Result<()> {
        self.call(async |client| client.add_shard(shard.clone()).await).await.map(drop)
    }
}
