//! Moves a self-play run's games from the database into files, as they come in.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use opposition_proto::{Artefact, PairResult, Shard};
use opposition_spec::DataFormat;
use opposition_spec::status::{Progress, State};
use opposition_trainer::evaluator::{ShardFile, ViriformatFile, shard_path};

use super::from_trainer;
use crate::session::Session;

pub(super) struct Collector<'a> {
    folder: &'a Path,
    format: DataFormat,
    shard_pairs: u64,
    /// The pairs that were in files when it last looked.
    collected: u64,
}

impl<'a> Collector<'a> {
    pub fn new(folder: &'a Path, format: DataFormat, shard_games: u64) -> Self {
        Self { folder, format, shard_pairs: shard_games.div_ceil(2), collected: 0 }
    }

    pub fn path_of(&self, file: &Artefact) -> PathBuf {
        match self.format {
            DataFormat::Viriformat => ViriformatFile::path(self.folder, file),
            _ => shard_path(self.folder, file),
        }
    }

    /// Writes every shard that is full, and at the end of the run the rest.
    pub async fn collect(&mut self, session: &mut Session, progress: &Progress) -> Result<()> {
        let (run, played) = (progress.run, progress.games / 2);
        let least = if matches!(progress.state, State::Finished | State::Stopped) { 1 } else { self.shard_pairs };
        // The count of played pairs falls after a `redo`.
        while played < self.collected || played - self.collected >= least {
            self.collected = session.shards(run).await?.last().map_or(0, |shard| shard.end_pair);
            if played < self.collected + least {
                break;
            }
            let end_pair = played.min(self.collected + self.shard_pairs);
            self.write(session, Shard { run, first_pair: self.collected, end_pair, ..Shard::default() }).await?;
            self.collected = end_pair;
        }
        Ok(())
    }

    /// The file comes first. If the command dies before it is listed, the next one writes the same file again.
    async fn write(&self, session: &mut Session, shard: Shard) -> Result<()> {
        let (mut file, mut next) = (File::new(self.format), shard.first_pair);
        while next < shard.end_pair {
            let page = session.games(shard.run, next).await?;
            ensure!(
                page.first().is_some_and(|pair| pair.number == next),
                "another command is collecting run {}",
                shard.run
            );
            for (pair, _) in page.iter().zip(next..shard.end_pair).take_while(|(pair, number)| pair.number == *number) {
                file.add(pair);
                next += 1;
            }
        }
        let (records, saved) = match file {
            File::Records(file) => (file.records(), file.save(self.folder)),
            File::Viriformat(file) => (file.positions(), file.save(self.folder)),
        };
        session.add_shard(&Shard { records, file: Some(saved.map_err(from_trainer)?), ..shard }).await
    }
}

enum File {
    Records(ShardFile),
    Viriformat(ViriformatFile),
}

impl File {
    fn new(format: DataFormat) -> Self {
        match format {
            DataFormat::Viriformat => Self::Viriformat(ViriformatFile::default()),
            _ => Self::Records(ShardFile::default()),
        }
    }

    fn add(&mut self, pair: &PairResult) {
        match self {
            Self::Records(file) => file.add(pair),
            Self::Viriformat(file) => file.add(pair),
        }
    }
}
