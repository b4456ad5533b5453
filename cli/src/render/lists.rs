//! Several runs in one table: a list, the stages of a test, or a gauntlet.

use std::fmt::Write;

use opposition_model::KindName;
use opposition_model::stats::{Strength, Verdict};
use opposition_model::status::{FEWEST_PAIRS, RunList, State, Status, Test};

use super::pools::pool;
use super::tested::{players, replays};
use super::{count, duration, elo_within, faults, speed, table};

pub(crate) fn runs(list: &RunList) -> String {
    let row = |run: &Status| {
        vec![
            run.run.to_string(),
            run.name.clone(),
            run.owner.clone().unwrap_or_default(),
            run.state.to_string(),
            format!("{}/{}", run.games, run.games_total),
            speed(run.games_per_second),
            run.expected_eta().map(duration).unwrap_or_default(),
            elo(run).unwrap_or_default(),
            run.limit().to_owned(),
            llr(run).unwrap_or_default(),
            verdict(run),
            faults(run.faults).unwrap_or_default(),
            remark(run).unwrap_or_default(),
        ]
    };
    let rows: Vec<_> = list.runs.iter().map(row).collect();
    let titles =
        ["run", "name", "owner", "state", "games", "games/s", "left", "Elo", "at", "LLR", "verdict", "faults", ""];
    let mut text = table(&titles, &rows);
    if list.unlisted > 0 {
        let _ = writeln!(text, "{} not listed; the view `run_results` has all", count(list.unlisted, "older run"));
    }
    text.extend(list.pools.iter().map(|status| format!("\n{}", pool(status))));
    text
}

/// The most pressing thing that a run's figures do not say.
fn remark(run: &Status) -> Option<String> {
    // A tune that gains at its own limit may lose at another, and a player that gains may fail through faults.
    let figure_may_mislead = run.verifications().len() > 1 || run.against_defaults().is_some() || run.fails_by_faults();
    let has_measured_parts = run.kind == KindName::Parts && run.state == State::Finished;
    if run.message.is_some() {
        run.message.clone()
    } else if figure_may_mislead || has_measured_parts {
        Some(run.conclusion().sentence)
    } else if run.test_verdict == Some(Verdict::H0) && run.has_passed() {
        Some("the test has failed in another stage".to_owned())
    } else {
        caveat(run).or_else(|| run.note.clone())
    }
}

/// A test as far as it has come, and the block for its commit message.
pub(crate) fn test(test: &Test, block: &str) -> String {
    let mut text: String = players(&test.last_stage().tested).into_iter().map(|line| line + "\n").collect();
    text += &stages(test.stages());
    for stage in test.stages() {
        text.extend(replays(stage).map(|replays| format!("in stage {}, {replays}\n", stage.title())));
        text.extend(stage.shared_games_in_words().map(|shared| format!("in stage {}, {shared}\n", stage.title())));
        if !stage.fault_kinds().is_empty() {
            let _ = writeln!(text, "`opposition logs {}` shows the faults in stage {}", stage.run, stage.title());
        }
    }
    format!("{text}{}\n\n{block}", test.sentence())
}

/// What follows a run's own status: its test, or its gauntlet.
pub(super) fn relatives(family: &[Status]) -> String {
    let Some(test) = Test::of(family) else {
        return if family.len() > 1 { format!("\n{}", gauntlet(family)) } else { String::new() };
    };
    let table = if family.len() > 1 { format!("\n{}", stages(family)) } else { String::new() };
    let to_come = match test.last_stage().stages_left {
        left @ 1.. if test.unended_stage().is_some() => format!("{} to come if these pass\n", count(left, "stage")),
        _ => String::new(),
    };
    format!("{table}{to_come}{}\n", test.sentence())
}

fn stages(stages: &[Status]) -> String {
    results("stage", stages, |stage| stage.tested.stage.clone())
}

pub(crate) fn gauntlet(matches: &[Status]) -> String {
    let name_of = |run: &Status, player: usize| Some(run.tested.engines.get(player)?.name.clone());
    if matches.iter().any(|run| run.tested.is_round_robin) {
        return results("match", matches, |run| Some(format!("{} against {}", name_of(run, 0)?, name_of(run, 1)?)));
    }
    let first = matches.first().and_then(|run| name_of(run, 0)).unwrap_or_default();
    results(&format!("{first} against"), matches, |run| name_of(run, 1))
}

fn results(title: &str, runs: &[Status], label: impl Fn(&Status) -> Option<String>) -> String {
    let row = |run: &Status| {
        let mut cells = vec![label(run).unwrap_or_default(), run.run.to_string()];
        cells.extend([run.state.to_string(), run.games.to_string()]);
        cells.extend(run.result().and_then(|claim| claim.wdl).unwrap_or_default().map(|games| games.to_string()));
        cells.extend([elo(run).unwrap_or_default(), run.limit().to_owned()]);
        cells.extend([verdict(run), faults(run.faults).unwrap_or_default(), caveat(run).unwrap_or_default()]);
        cells
    };
    let titles = [title, "run", "state", "games", "won", "drawn", "lost", "Elo", "at", "verdict", "faults", ""];
    table(&titles, &runs.iter().map(row).collect::<Vec<_>>())
}

pub(crate) fn elo(run: &Status) -> Option<String> {
    let Strength { elo, low, high, .. } = run.result().filter(|claim| claim.pairs() >= FEWEST_PAIRS)?.strength;
    Some(elo_within(elo, low, high, 1))
}

pub(crate) fn llr(run: &Status) -> Option<String> {
    Some(format!("{:.2}", run.result().filter(|claim| claim.games > 0)?.sprt.as_ref()?.llr))
}

fn verdict(run: &Status) -> String {
    run.verdict().map(Verdict::name).unwrap_or_default().to_owned()
}

/// Only beside an Elo that it qualifies.
fn caveat(run: &Status) -> Option<String> {
    elo(run)?;
    Some(run.result()?.caveat?.to_string())
}
