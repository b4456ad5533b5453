//! The finished runs of a study, one JSON object a line, so that an interrupted study carries on.

use std::collections::HashMap;
use std::fmt;
use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use opposition_optimiser::Lesson;
use serde::{Deserialize, Serialize};

use super::pool;

const VERSION: u32 = 1;
const LINE_START: &str = r#"{"version":"#;

/// Everything that decides a run's outcome.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Key {
    pub problem: String,
    pub optimiser: String,
    /// The cost, in games at the full limit.
    pub games: u64,
    pub seed: u64,
    pub conditions: String,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, {}, {} games, seed {}", self.problem, self.optimiser, self.games, self.seed)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Measurement {
    /// The answer's gain over the start, or in a duel the first answer's lead.
    pub elo: f64,
    pub elo_error: f64,
    /// The answer; empty for a simulated engine.
    pub values: Vec<f64>,
    /// The Elo that the optimiser expected from as many games again.
    pub forecast: Option<f64>,
    /// A ladder's games on each rung, the target's first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rung_games: Vec<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub further_ratings: Vec<Rating>,
    /// Of `classic`'s best individual, on the openings that rated its answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub best_individual: Option<Rating>,
    /// What a later tune may remember of a real one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lessons: Vec<Lesson>,
}

/// A gain over the start.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Rating {
    pub nodes: u64,
    pub elo: f64,
    pub elo_error: f64,
}

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    run: Key,
    outcome: Measurement,
}

#[derive(Default)]
pub(crate) struct Journal {
    file: Option<(PathBuf, File)>,
    outcomes: HashMap<Key, Measurement>,
    /// Whether the file's last line lacks its line break.
    is_mid_line: bool,
}

impl Journal {
    /// Without a path, outcomes are only kept in memory.
    pub(crate) fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        Self::with_file(path, File::options().read(true).append(true).create(true))
    }

    /// One that must exist, and to which nothing is added.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::with_file(path, File::options().read(true))
    }

    fn with_file(path: &Path, options: &OpenOptions) -> Result<Self> {
        let unreadable = || format!("cannot open the journal {}", path.display());
        let mut file = options.open(path).with_context(unreadable)?;
        let mut text = String::new();
        file.read_to_string(&mut text).with_context(unreadable)?;

        let mut outcomes = HashMap::new();
        for (line, number) in text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..) {
            match serde_json::from_str::<Line>(line) {
                Ok(Line { version: VERSION, run, outcome }) => drop(outcomes.insert(run, outcome)),
                // Blank, or cut short by a crash: that run is played again.
                Err(_) if LINE_START.starts_with(line) => {}
                Err(error) if error.is_eof() && line.starts_with(LINE_START) => {}
                _ => bail!("{}:{number}: not a line of a version {VERSION} journal; name another file", path.display()),
            }
        }
        let is_mid_line = !text.is_empty() && !text.ends_with('\n');
        Ok(Self { file: Some((path.to_owned(), file)), outcomes, is_mid_line })
    }

    pub(crate) fn get(&self, key: &Key) -> Option<&Measurement> {
        self.outcomes.get(key)
    }

    /// Those of the longest such tune that has any.
    pub(crate) fn lessons(&self, problem: &str, optimiser: &str, seed: u64) -> Option<Vec<Lesson>> {
        let is_wanted = |key: &Key| key.problem == problem && key.optimiser == optimiser && key.seed == seed;
        let tunes = self.outcomes.iter().filter(|(key, outcome)| is_wanted(key) && !outcome.lessons.is_empty());
        tunes.max_by_key(|(key, _)| (key.games, &key.conditions)).map(|(_, outcome)| outcome.lessons.clone())
    }

    /// Plays the jobs that it lacks, and adds each as it ends.
    pub(crate) fn complete<J: Sync>(
        &mut self,
        jobs: &[J],
        key: impl Fn(&J) -> &Key + Sync,
        threads: usize,
        play: impl Fn(&J) -> Result<Measurement> + Sync,
    ) -> Result<()> {
        let missing: Vec<&J> = jobs.iter().filter(|job| self.get(key(job)).is_none()).collect();
        let journal = Mutex::new(self);
        let play_and_add = |job: &&J| {
            let outcome = play(job)?;
            journal.lock().expect("no job panicked").add(key(job).clone(), outcome)
        };
        pool::map(&missing, threads, play_and_add).map(drop)
    }

    fn add(&mut self, run: Key, outcome: Measurement) -> Result<()> {
        let line = Line { version: VERSION, run, outcome };
        if let Some((path, file)) = &mut self.file {
            let separator = if std::mem::take(&mut self.is_mid_line) { "\n" } else { "" };
            let text = format!("{separator}{}\n", serde_json::to_string(&line)?);
            file.write_all(text.as_bytes()).with_context(|| format!("cannot add to the journal {}", path.display()))?;
        }
        self.outcomes.insert(line.run, line.outcome);
        Ok(())
    }
}
