//! What `test` prints at its end.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use opposition_model::stats::Verdict;
use opposition_model::status::{State, Status, Test};
use opposition_spec::export::test_block;
use serde_json::{Value, json};

use crate::globals::Globals;
use crate::output::emit;
use crate::render;

pub(super) fn emit_one(globals: &Globals, test: &Test) -> Result<()> {
    emit(globals, &test_json(test.verdict(), test.stages()), |_| render::test(test, &test_block(test.stages())))
}

fn test_json(verdict: Verdict, stages: &[Status]) -> Value {
    json!({ "verdict": verdict, "stages": Value::from_iter(stages.iter().map(Status::to_json)), "block": test_block(stages) })
}

/// One of several revisions, with its test or the reason why it has none.
pub(super) struct Outcome {
    pub revision: String,
    pub test: Result<Test, String>,
}

impl Outcome {
    pub(super) fn verdict(&self) -> Verdict {
        self.test.as_ref().map_or(Verdict::Undecided, Test::verdict)
    }

    /// Why it could not be played to its end, unless it was only interrupted.
    pub(super) fn reason(&self) -> Option<String> {
        match &self.test {
            Ok(test) => {
                let failed = test.unended_stage().filter(|stage| stage.state == State::Failed)?;
                Some(format!("run {} failed: {}", failed.run, failed.message.as_deref().unwrap_or_default()))
            }
            Err(why) => Some(why.clone()),
        }
    }

    pub(super) fn to_json(&self) -> Value {
        let mut json = test_json(self.verdict(), self.stages());
        json["revision"] = self.revision.as_str().into();
        json["reason"] = self.reason().into();
        json
    }

    fn stages(&self) -> &[Status] {
        self.test.as_ref().map_or(&[], Test::stages)
    }

    /// Its figures are those of the stage that it has come to.
    fn row(&self) -> Vec<String> {
        let stage = self.test.as_ref().ok().map(|test| test.current_stage().unwrap_or(test.last_stage()));
        vec![
            self.revision.clone(),
            self.verdict().name().to_owned(),
            stage.map(|stage| stage.title().to_owned()).unwrap_or_default(),
            stage.map(|stage| stage.run.to_string()).unwrap_or_default(),
            stage.and_then(render::llr).unwrap_or_default(),
            stage.map(|stage| stage.games.to_string()).unwrap_or_default(),
            stage.and_then(render::elo).unwrap_or_default(),
        ]
    }

    /// What its row does not say.
    fn remark(&self) -> Option<String> {
        let has_faults = self.stages().iter().any(|stage| !stage.fault_kinds().is_empty());
        self.reason().or_else(|| self.test.as_ref().ok().filter(|_| has_faults).map(Test::sentence))
    }
}

pub(super) fn emit_all(globals: &Globals, outcomes: &[Outcome]) -> Result<()> {
    let stages = || outcomes.iter().flat_map(Outcome::stages);
    let shares = stages().flat_map(|stage| &stage.sharing.pools).map(|share| (share.pool, share.games));
    let saved = games_saved(shares);
    let played = stages().map(|stage| stage.games).sum::<u64>().saturating_sub(saved);
    let tests: Value = outcomes.iter().map(Outcome::to_json).collect();
    let result = json!({ "tests": tests, "games_played": played, "games_saved": saved });
    emit(globals, &result, |_| for_people(outcomes, played, saved))
}

/// Each share is a pool, and the games that one stage has had from it. All stages get a pool's games from its first on.
fn games_saved(shares: impl Iterator<Item = (u64, u64)>) -> u64 {
    let (mut counted, mut played_by_pool) = (0, BTreeMap::new());
    for (pool, games) in shares {
        counted += games;
        let played = played_by_pool.entry(pool).or_insert(0);
        *played = games.max(*played);
    }
    counted - played_by_pool.values().sum::<u64>()
}

fn for_people(outcomes: &[Outcome], played: u64, saved: u64) -> String {
    let rows: Vec<_> = outcomes.iter().map(Outcome::row).collect();
    let mut text = render::table(&["revision", "verdict", "stage", "run", "LLR", "games", "Elo"], &rows);
    for outcome in outcomes {
        text.extend(outcome.remark().map(|remark| format!("{}: {remark}\n", outcome.revision)));
    }
    let _ = writeln!(text, "{} played, and {saved} saved by sharing", render::count(played, "game"));
    for outcome in outcomes.iter().filter(|outcome| outcome.stages().iter().any(|stage| stage.games > 0)) {
        let _ = write!(text, "\n{}, {}", outcome.revision, test_block(outcome.stages()));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_game_is_played_once_however_many_count_it() {
        assert_eq!(games_saved([(1, 80), (2, 16)].into_iter()), 0);
        assert_eq!(games_saved([(1, 80), (2, 16), (1, 200), (1, 200), (2, 16)].into_iter()), 80 + 200 + 16);
    }
}
