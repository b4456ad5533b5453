//! The finished runs of a study, one JSON object a line, so that an interrupted study carries on.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Measurement {
    /// The answer's gain over the start.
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
        let unreadable = || format!("cannot open the journal {}", path.display());
        let mut file = File::options().read(true).append(true).create(true).open(path).with_context(unreadable)?;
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

    pub(crate) fn add(&mut self, run: Key, outcome: Measurement) -> Result<()> {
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
