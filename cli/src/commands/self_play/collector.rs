//! Moves a self-play run's games from the database into files, as they come in.
//!
//! The folder shows exactly the shards that the database lists, less any that hold games of a quarantined worker.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use opposition_model::status::{State, Status};
use opposition_model::{Artefact, DataFormat, Kind, PairResult};
use opposition_proto::steer_request::Action;
use opposition_proto::{PairRange, Shard};

use super::shard_contents::ShardContents;
use super::shard_folder::ShardFolder;
use crate::failure::bad_input;
use crate::output::remark;
use crate::session::Session;

pub(super) struct Collector {
    run: u64,
    folder: ShardFolder,
    format: DataFormat,
    shard_pairs: u64,
    /// As the database listed them when it was last asked, with those written since.
    shards: Vec<Shard>,
    /// The pairs that quarantined workers have played, in order.
    tainted: Vec<PairRange>,
}

/// What the folder holds of a run.
pub(super) struct Collection {
    pub files: Vec<PathBuf>,
    pub records: u64,
    /// Games that no file in view holds, because of a quarantined worker.
    pub withheld_games: u64,
    /// Where the files lie that are set aside.
    pub hidden_path: PathBuf,
}

impl Collector {
    pub(super) async fn open(session: &mut Session, run: u64, folder: &Path, shard_games: u64) -> Result<Self> {
        let stored = session.run(run).await?;
        let Kind::SelfPlay(self_play) = stored.kind else {
            return Err(bad_input(format!("run {run} is no self-play; `opposition status` lists the runs")));
        };
        // Its number alone may be that of another database's run too.
        let created_at = session.summary(run).await?.created_at;
        let fingerprint = serde_json::to_vec(&(created_at, stored.seed, &stored.players, stored.limit))?;
        let identity = format!("run-{run}-{:.16}", Artefact::of(&fingerprint).sha256);
        let mut collector = Self {
            run,
            folder: ShardFolder::open(folder, &identity)?,
            format: self_play.data_format,
            shard_pairs: shard_games.div_ceil(2),
            shards: Vec::new(),
            tainted: session.tainted_pairs(run).await?,
        };
        collector.follow_database(session).await?;
        Ok(collector)
    }

    pub(super) fn format(&self) -> DataFormat {
        self.format
    }

    /// Writes every shard that is full, and at the end of the run the rest.
    ///
    /// If the run has counted games of a quarantined worker, they are played again instead, which returns true.
    pub(super) async fn collect(&mut self, session: &mut Session, status: &Status) -> Result<bool> {
        let tainted = session.tainted_pairs(self.run).await?;
        let is_news = tainted != self.tainted;
        self.tainted = tainted;
        // The count of played pairs falls after a `redo`.
        if is_news || status.games / 2 < self.collected() || !status.state.is_active() {
            self.follow_database(session).await?;
        }
        if self.tainted.is_empty() || status.state == State::Stopped {
            return self.write_shards(session, status).await.map(|()| false);
        }
        let is_meant_to_finish = status.state.is_active() || status.state == State::Finished;
        if is_meant_to_finish {
            let workers = session.status(self.run).await?.detail.unwrap_or_default().tainted_by.join(", ");
            remark(format!("run {} goes back to before the first game of the quarantined {workers}", self.run));
            session.steer(self.run, Action::Redo, None).await?;
        }
        Ok(is_meant_to_finish)
    }

    /// Looks at the database a last time, and tidies the folder.
    pub(super) async fn finish(mut self, session: &mut Session, status: &Status) -> Result<Collection> {
        self.tainted = session.tainted_pairs(self.run).await?;
        self.follow_database(session).await?;
        if status.state == State::Stopped {
            // Results that were on their way may have counted after the stop.
            self.write_shards(session, status).await?;
        }
        if matches!(status.state, State::Finished | State::Stopped) && self.tainted.is_empty() {
            let run = self.run;
            let advice = "run the command again with --resume";
            anyhow::ensure!(self.collected() == status.games / 2, "run {run} has changed meanwhile; {advice}");
            self.folder.clear_out(&self.shards.iter().map(|shard| self.name_of(shard)).collect())?;
        }
        let good: Vec<&Shard> = self.shards.iter().filter(|shard| self.is_good(shard)).collect();
        let good_pairs: u64 =
            good.iter().map(|shard| shard.end_pair - shard.first_pair - self.tainted_among(pairs_of(shard))).sum();
        Ok(Collection {
            files: good.iter().map(|shard| self.folder.path_of(&self.name_of(shard))).collect(),
            records: good.iter().map(|shard| shard.records).sum(),
            withheld_games: 2 * (self.collected() - good_pairs),
            hidden_path: self.folder.hidden_path().to_owned(),
        })
    }

    fn collected(&self) -> u64 {
        self.shards.last().map_or(0, |shard| shard.end_pair)
    }

    fn name_of(&self, shard: &Shard) -> String {
        let extension = if self.format == DataFormat::Viriformat { "vf" } else { "data" };
        format!("{}.{extension}", shard.file.as_ref().map_or("", |file| &file.sha256))
    }

    fn tainted_among(&self, pairs: Range<u64>) -> u64 {
        let from_start = &self.tainted[self.tainted.partition_point(|range| range.end_pair <= pairs.start)..];
        let overlapping = from_start.iter().take_while(|range| range.first_pair < pairs.end);
        overlapping.map(|range| range.end_pair.min(pairs.end) - range.first_pair.max(pairs.start)).sum()
    }

    fn is_good(&self, shard: &Shard) -> bool {
        self.tainted_among(pairs_of(shard)) <= self.folder.pairs_left_out_of(&self.name_of(shard))
    }

    async fn follow_database(&mut self, session: &mut Session) -> Result<()> {
        self.shards = session.shards(self.run).await?;
        let mut good = HashSet::new();
        for shard in &self.shards {
            let name = self.name_of(shard);
            self.folder.adopt(&name)?;
            good.extend(self.is_good(shard).then_some(name));
        }
        self.folder.show_only(&good)
    }

    async fn write_shards(&mut self, session: &mut Session, status: &Status) -> Result<()> {
        let is_over = status.state.has_ended();
        let played = status.games / 2;
        let fewest_pairs = if is_over { 1 } else { self.shard_pairs };
        // A page of games may reach into the next shard.
        let mut page = VecDeque::new();
        while self.collected() + fewest_pairs <= played {
            let pairs = self.collected()..played.min(self.collected() + self.shard_pairs);
            let Some(contents) = self.read(session, pairs.clone(), &mut page).await? else {
                // A `redo` or another command has taken these games away.
                return self.follow_database(session).await;
            };
            if let Err(error) = self.write(session, pairs.clone(), contents).await {
                self.follow_database(session).await?;
                return if self.collected() == pairs.start { Err(error) } else { Ok(()) };
            }
        }
        Ok(())
    }

    /// `None` if the database lacks the moves of one of the pairs.
    async fn read(
        &self,
        session: &mut Session,
        pairs: Range<u64>,
        page: &mut VecDeque<PairResult>,
    ) -> Result<Option<ShardContents>> {
        let mut contents = ShardContents::new(self.format);
        for number in pairs {
            if page.is_empty() {
                page.extend(session.pairs(self.run, number).await?);
            }
            let Some(pair) = page.pop_front().filter(|pair| pair.number == number) else { return Ok(None) };
            if self.tainted_among(number..number + 1) == 0 {
                contents.add(&pair);
            }
        }
        Ok(Some(contents))
    }

    /// The file comes first, since listing it drops its games from the database.
    async fn write(&mut self, session: &mut Session, pairs: Range<u64>, contents: ShardContents) -> Result<()> {
        let (records, bytes) = contents.into_parts();
        let file = Some((&Artefact::of(&bytes)).into());
        let shard = Shard { run: self.run, first_pair: pairs.start, end_pair: pairs.end, records, file };
        self.folder.write(&self.name_of(&shard), &bytes, self.tainted_among(pairs))?;
        session.add_shard(&shard).await?;
        self.shards.push(shard);
        Ok(())
    }
}

fn pairs_of(shard: &Shard) -> Range<u64> {
    shard.first_pair..shard.end_pair
}
