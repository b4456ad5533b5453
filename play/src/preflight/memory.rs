//! Keeps the reports of trials, so that an engine is tried once for all stages and branches that set it up alike.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use opposition_model::{ARBITER, Artefact, Limit, Player};

use super::probe::Subject;
use super::{Candidate, PreflightError, Report, Trial, limit};
use crate::uci::patience;

/// Raise it when a check changes, so that every build is tried again.
const CHECKS_VERSION: u32 = 1;

/// The report on a build from git also lies beside that build, and goes with it.
///
/// Any other program may be a script whose engine changes unseen, so its report lasts only as long as this value.
#[derive(Default)]
pub struct Memory {
    reports: Mutex<HashMap<String, Report>>,
}

impl Memory {
    /// [`Trial::examine`], unless the same searches have been examined before.
    pub fn examine(&self, trial: &mut Trial) -> Result<Report, PreflightError> {
        let Some((key, file)) = place_of(&trial.subject) else { return trial.examine() };
        if let Some(report) = self.recall(&key, file.as_deref()) {
            return Ok(report.at(trial.subject.limit));
        }
        let report = trial.examine()?;
        // A busy machine must not give a build a bad name for good.
        if !report.may_be_chance {
            self.keep(key, file.as_deref(), &report);
        }
        Ok(report)
    }

    /// The report of an earlier trial with these settings and no parameters. The candidate stays fit for another.
    pub fn report_on(
        &self,
        candidate: &Candidate,
        player: &Player,
        limit: Limit,
        network: Option<&Path>,
        chess960: bool,
    ) -> Option<Report> {
        let (key, file) = place_of(&candidate.subject(player, limit, network, &[], chess960))?;
        Some(self.recall(&key, file.as_deref())?.at(limit))
    }

    /// A damaged file counts as none.
    fn recall(&self, key: &str, file: Option<&Path>) -> Option<Report> {
        let known = self.reports.lock().expect("nothing panics under this lock").get(key).cloned();
        known.or_else(|| serde_json::from_slice(&std::fs::read(file?).ok()?).ok())
    }

    fn keep(&self, key: String, file: Option<&Path>, report: &Report) {
        if let Some(file) = file {
            let json = serde_json::to_vec(report).expect("a report is plain data");
            // Without the file, the trial is only made again.
            let _ = opposition_files::replace(file, |file| file.write_all(&json));
        }
        self.reports.lock().expect("nothing panics under this lock").insert(key, report.clone());
    }
}

/// The key of a subject's report, and its file if it has one. `None` if no report can stand in for its trial.
fn place_of(subject: &Subject) -> Option<(String, Option<PathBuf>)> {
    // A tune goes on to try shorter limits with what its trial has found, and a log is there to show the trial.
    if !subject.parameters.is_empty() || subject.setup.launch.log.is_some() {
        return None;
    }
    let key = key_of(subject);
    let file = subject.setup.player.git().map(|_| subject.setup.launch.program.with_file_name(&key));
    Some((key, file))
}

/// All that a trial's searches depend on. Long limits are all tried at one short one, so they share a key.
fn key_of(Subject { setup, limit, identity, parameters: _ }: &Subject) -> String {
    let Player { engine, options, network, name: _, own_limit: _, nps: _ } = &setup.player;
    let launch = &setup.launch;
    let words = options.iter().map(|option| &option.value).chain(&launch.args);
    let path_of = |word: &String| launch.dir.clone().unwrap_or_default().join(word);
    // An option or an argument may name a file, such as a network.
    let stamp = |path: PathBuf| path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    let files: Vec<_> = words.map(path_of).chain([launch.program.clone()]).map(stamp).collect();
    let checks = (CHECKS_VERSION, ARBITER, crate::core(), patience());
    let searches = (engine, identity, options, network, files, setup.chess960, limit::shortened(limit));
    format!("preflight-{}", Artefact::of(format!("{checks:?} {searches:?}").as_bytes()).sha256)
}
