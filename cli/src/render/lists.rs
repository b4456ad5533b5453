//! Several runs in one table: a list, the stages of a test, or a gauntlet.

use std::fmt::Write;

use opposition_spec::status::{FEWEST_PAIRS, KindName, StagedTest, Summary, SummaryList, Verdict};

use super::background::{players, replays};
use super::{count, duration, elo_within, faults, speed, table};

pub fn runs(list: &SummaryList) -> String {
    let row = |summary: &Summary| {
        let Summary { progress: run, findings, background, .. } = summary;
        // A tune that gains at its own limit may lose at another, and a player that gains may fail through faults.
        let is_more_than_an_elo = findings.verifications.len() > 1 || findings.fails_by_faults;
        let remark = findings.conclusion.as_ref().filter(|_| is_more_than_an_elo);
        let remark = remark.map(|conclusion| conclusion.sentence.clone());
        // Likewise a stage may pass while its test fails.
        let fails_elsewhere = background.test_verdict == Some(Verdict::H0) && summary.has_passed();
        let remark = remark.or(fails_elsewhere.then(|| "the test has failed in another stage".to_owned()));
        vec![
            run.run.to_string(),
            run.name.clone(),
            background.owner.clone().unwrap_or_default(),
            run.state.to_string(),
            format!("{}/{}", run.games, run.games_total),
            speed(run.games_per_second),
            run.eta.map(duration).unwrap_or_default(),
            elo(summary).unwrap_or_default(),
            findings.limit.clone(),
            verdict(summary),
            faults(run.faults).unwrap_or_default(),
            run.message.clone().or(remark).or(caveat(summary)).or(background.note.clone()).unwrap_or_default(),
        ]
    };
    let rows: Vec<_> = list.runs.iter().map(row).collect();
    let titles = ["run", "name", "owner", "state", "games", "games/s", "left", "Elo", "at", "verdict", "faults", ""];
    let mut text = table(&titles, &rows);
    if list.unlisted > 0 {
        let _ = writeln!(text, "{} not listed; the view `run_results` has all", count(list.unlisted, "older run"));
    }
    text
}

/// A test as far as it has come, and the block for its commit message.
pub fn test(test: &StagedTest, block: &str) -> String {
    let mut text: String = players(&test.last_stage().background.tested).into_iter().map(|line| line + "\n").collect();
    text += &stages(test.stages());
    for stage in test.stages() {
        text.extend(replays(&stage.background).map(|replays| format!("in stage {}, {replays}\n", stage.title())));
        if !stage.findings.fault_kinds.is_empty() {
            let _ =
                writeln!(text, "`opposition logs {}` shows the faults in stage {}", stage.progress.run, stage.title());
        }
    }
    format!("{text}{}\n\n{block}", test.sentence())
}

pub(super) fn stages(stages: &[Summary]) -> String {
    results("stage", stages, |stage| stage.background.tested.stage.clone())
}

pub fn gauntlet(matches: &[Summary]) -> String {
    let name_of = |run: &Summary, player: usize| Some(run.background.tested.engines.get(player)?.name.clone());
    let first = matches.first().and_then(|run| name_of(run, 0)).unwrap_or_default();
    results(&format!("{first} against"), matches, |run| name_of(run, 1))
}

fn results(title: &str, runs: &[Summary], label: impl Fn(&Summary) -> Option<String>) -> String {
    let row = |run: &Summary| {
        let mut cells = vec![label(run).unwrap_or_default(), run.progress.run.to_string()];
        cells.extend([run.progress.state.to_string(), run.progress.games.to_string()]);
        cells.extend(run.findings.wdl.unwrap_or_default().map(|games| games.to_string()));
        cells.extend([elo(run).unwrap_or_default(), run.findings.limit.clone()]);
        cells.extend([verdict(run), faults(run.progress.faults).unwrap_or_default(), caveat(run).unwrap_or_default()]);
        cells
    };
    let titles = [title, "run", "state", "games", "won", "drawn", "lost", "Elo", "at", "verdict", "faults", ""];
    table(&titles, &runs.iter().map(row).collect::<Vec<_>>())
}

fn elo(Summary { progress, .. }: &Summary) -> Option<String> {
    let rating =
        progress.result().filter(|rating| rating.pairs() >= FEWEST_PAIRS && progress.kind_name() != KindName::Data)?;
    Some(elo_within(rating.strength.elo, rating.strength.low, rating.strength.high, 1))
}

fn verdict(run: &Summary) -> String {
    run.verdict().map(Verdict::name).unwrap_or_default().to_owned()
}

/// Only beside an Elo that it qualifies.
fn caveat(run: &Summary) -> Option<String> {
    elo(run).and(run.findings.caveat.clone())
}
