//! The coordinator's calls, in the types that commands work with.

use anyhow::{Context, Result};
use opposition_coordinator::{Role, random_key, token_hash};
use opposition_proto::steer_request::Action;
use opposition_proto::{
    CHUNK_BYTES, Chunk, CreateTokenRequest, GetGamesRequest, Json, ListRunsRequest, ListTokensRequest, PairResult,
    PlayedPair, QueryRequest, RunRef, Shard, SteerRequest, SubmitRequest, TokenRef,
};
use opposition_spec::Resolved;
use opposition_spec::definition::Definition;
use opposition_spec::status::{QueryResult, Report, RunLogs, RunStatus, Summary, SummaryList, TokenList};
use serde::de::DeserializeOwned;

use super::{OlderCoordinator, Session};

fn parse<T: DeserializeOwned>(json: Json) -> Result<T> {
    serde_json::from_str(&json.text).context("the coordinator's answer cannot be read; use the same version as it")
}

impl Session {
    pub async fn submit(&mut self, resolved: &Resolved) -> Result<u64> {
        for file in &resolved.files {
            let chunks = || file.chunks(CHUNK_BYTES).map(|data| Chunk { data: data.to_vec() }).collect::<Vec<_>>();
            self.call(async |clients| clients.control.upload(tokio_stream::iter(chunks())).await).await?;
        }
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

    pub async fn status(&mut self, run: u64) -> Result<RunStatus> {
        Ok(self.report(run).await?.status)
    }

    pub async fn runs(&mut self) -> Result<SummaryList> {
        self.list(0).await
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
                eprintln!("warning: {warning}");
            }
        }
        let request = SteerRequest { run, action: action.into(), games: games.unwrap_or(0) };
        self.call(async |clients| clients.control.steer(request).await).await.map(drop)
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

    pub async fn add_shard(&mut self, shard: &Shard) -> Result<()> {
        self.call(async |clients| clients.control.add_shard(shard.clone()).await).await.map(drop)
    }

    pub async fn report_page(&mut self, run: u64) -> Result<String> {
        Ok(self.call(async |clients| clients.control.get_report(RunRef { run }).await).await?.html)
    }

    pub async fn add_token(&mut self, token: &str, role: Role, name: &str) -> Result<u64> {
        let request =
            CreateTokenRequest { sha256: token_hash(token).into(), role: role.name().into(), name: name.into() };
        Ok(self.call(async |clients| clients.control.create_token(request.clone()).await).await?.id)
    }

    pub async fn tokens(&mut self) -> Result<TokenList> {
        parse(self.call(async |clients| clients.control.list_tokens(ListTokensRequest {}).await).await?)
    }

    pub async fn revoke_token(&mut self, id: u64) -> Result<()> {
        self.call(async |clients| clients.control.revoke_token(TokenRef { id }).await).await.map(drop)
    }
}
