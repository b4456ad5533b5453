//! The coordinator's calls about runs, in the types that commands work with.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use opposition_coordinator::random_key;
use opposition_proto::steer_request::Action;
use opposition_proto::{
    CHUNK_BYTES, Chunk, EditRequest, Family, FamilyRequest, FindRunsRequest, GetGamesRequest, Json, ListRunsRequest,
    PairRange, PairResult, PastStatusRequest, PlayedPair, QueryRequest, RunRef, Shard, SteerRequest, SubmitRequest,
};
use opposition_spec::Resolved;
use opposition_spec::definition::Definition;
use opposition_spec::status::{QueryResult, Report, RunLogs, RunStatus, Summary, SummaryList};
use serde::de::DeserializeOwned;

use super::{OlderCoordinator, Session};

use crate::output::remark;

pub(super) fn parse<T: DeserializeOwned>(json: Json) -> Result<T> {
    serde_json::from_str(&json.text).context("the coordinator's answer cannot be read; use the same version as it")
}

/// How the matches of a family are played.
#[derive(Clone, Copy, PartialEq)]
pub enum Succession {
    /// Each is queued when the one before it has passed.
    Stages,
    SideBySide,
}

impl Session {
    pub(super) async fn upload(&mut self, files: impl IntoIterator<Item = &Vec<u8>>) -> Result<()> {
        let distinct: BTreeSet<&Vec<u8>> = files.into_iter().collect();
        for file in distinct {
            let chunks = || file.chunks(CHUNK_BYTES).map(|data| Chunk { data: data.to_vec() }).collect::<Vec<_>>();
            self.call(async |clients| clients.control.upload(tokio_stream::iter(chunks())).await).await?;
        }
        Ok(())
    }

    /// Returns the runs that are queued now, of which there is one at least.
    pub async fn submit_family(&mut self, matches: &[Resolved], succession: Succession) -> Result<Vec<u64>> {
        self.upload(matches.iter().flat_map(|resolved| &resolved.files)).await?;
        let mut request = FamilyRequest::default();
        request.key = random_key();
        request.specs = matches.iter().map(|resolved| Json { text: resolved.spec.to_json() }).collect();
        request.are_stages = succession == Succession::Stages;
        let family = self.call(async |clients| clients.runs.submit_family(request.clone()).await).await?;
        ensure!(!family.runs.is_empty(), "the coordinator has queued no run");
        Ok(family.runs)
    }

    pub async fn submit(&mut self, resolved: &Resolved) -> Result<u64> {
        self.upload(&resolved.files).await?;
        let request = SubmitRequest { key: random_key(), spec: Some(Json { text: resolved.spec.to_json() }) };
        let run = if resolved.spec.has_additions() {
            self.call(async |clients| clients.runs.submit_run(request.clone()).await).await?
        } else {
            self.call(async |clients| clients.control.submit(request.clone()).await).await?
        };
        Ok(run.run)
    }

    pub async fn definition(&mut self, run: u64) -> Result<Definition> {
        let json = self.call(async |clients| clients.control.get_spec(RunRef { run }).await).await?;
        Ok(Definition::from_json(&json.text)?)
    }

    pub async fn report(&mut self, run: u64) -> Result<Report> {
        parse(self.call(async |clients| clients.control.get_status(RunRef { run }).await).await?)
    }

    /// With the values that a tune had after at most this many games.
    pub async fn past_report(&mut self, run: u64, games: u64) -> Result<Report> {
        let mut request = PastStatusRequest::default();
        (request.run, request.games) = (run, games);
        parse(self.call(async |clients| clients.runs.get_past_status(request).await).await?)
    }

    pub async fn status(&mut self, run: u64) -> Result<RunStatus> {
        Ok(self.report(run).await?.status)
    }

    pub async fn runs(&mut self, wanted: &FindRunsRequest) -> Result<SummaryList> {
        // A coordinator of the first release can list, but not search.
        if *wanted == FindRunsRequest::default() {
            return self.list(0).await;
        }
        parse(self.call(async |clients| clients.runs.find_runs(wanted.clone()).await).await?)
    }

    pub async fn summary(&mut self, run: u64) -> Result<Summary> {
        self.list(run).await?.runs.pop().context("the coordinator did not list the run")
    }

    async fn list(&mut self, only_run: u64) -> Result<SummaryList> {
        parse(self.call(async |clients| clients.control.list_runs(ListRunsRequest { only_run }).await).await?)
    }

    /// With a larger budget, it first warns of what the run's book makes of that.
    pub async fn steer(&mut self, run: u64, action: Action, games: Option<u64>) -> Result<()> {
        if let Some(games) = games.filter(|&games| games <= opposition_spec::MAX_GAMES) {
            for warning in self.definition(run).await?.book_warnings(games) {
                remark(format!("warning: {warning}"));
            }
        }
        let request = SteerRequest { run, action: action.into(), games: games.unwrap_or(0) };
        self.call(async |clients| clients.control.steer(request).await).await.map(drop)
    }

    pub async fn finish(&mut self, run: u64) -> Result<()> {
        self.call(async |clients| clients.runs.finish(RunRef { run }).await).await.map(drop)
    }

    pub async fn edit(&mut self, edit: &EditRequest) -> Result<()> {
        self.call(async |clients| clients.runs.edit(edit.clone()).await).await.map(drop)
    }

    pub async fn delete(&mut self, runs: &[u64]) -> Result<()> {
        let mut family = Family::default();
        family.runs = runs.to_vec();
        self.call(async |clients| clients.runs.delete(family.clone()).await).await.map(drop)
    }

    pub async fn logs(&mut self, run: u64) -> Result<RunLogs> {
        parse(self.call(async |clients| clients.runs.get_logs(RunRef { run }).await).await?)
    }

    /// Like [`Self::games`], with the limits at which they were played where the coordinator knows them.
    pub async fn played_pairs(&mut self, run: u64, from_pair: u64) -> Result<Vec<PlayedPair>> {
        let without_limits = |result| {
            let mut pair = PlayedPair::default();
            pair.result = Some(result);
            pair
        };
        match self.call(async |clients| clients.runs.get_played_pairs(GetGamesRequest { run, from_pair }).await).await {
            Err(error) if error.is::<OlderCoordinator>() => {
                Ok(self.games(run, from_pair).await?.into_iter().map(without_limits).collect())
            }
            played => Ok(played?.pairs),
        }
    }

    pub async fn query(&mut self, sql: &str) -> Result<QueryResult> {
        parse(self.call(async |clients| clients.control.query(QueryRequest { sql: sql.to_owned() }).await).await?)
    }

    pub async fn games(&mut self, run: u64, from_pair: u64) -> Result<Vec<PairResult>> {
        Ok(self.call(async |clients| clients.control.get_games(GetGamesRequest { run, from_pair }).await).await?.pairs)
    }

    pub async fn shards(&mut self, run: u64) -> Result<Vec<Shard>> {
        Ok(self.call(async |clients| clients.control.list_shards(RunRef { run }).await).await?.shards)
    }

    pub async fn tainted_pairs(&mut self, run: u64) -> Result<Vec<PairRange>> {
        Ok(self.call(async |clients| clients.control.list_tainted_pairs(RunRef { run }).await).await?.ranges)
    }

    pub async fn add_shard(&mut self, shard: &Shard) -> Result<()> {
        self.call(async |clients| clients.control.add_shard(shard.clone()).await).await.map(drop)
    }

    pub async fn report_page(&mut self, run: u64) -> Result<String> {
        Ok(self.call(async |clients| clients.control.get_report(RunRef { run }).await).await?.html)
    }
}
