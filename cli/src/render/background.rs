//! What a run tested, whose it is, and which runs belong with it.

use opposition_spec::status::{Background, EngineInfo, Report, StagedTest, Tested};

use super::count;
use super::lists::{gauntlet, stages};

pub(super) fn background(report: &Report) -> String {
    let Background { owner, note, created_at, finished_at, tested, .. } = &report.background;
    let mut lines = players(tested);
    let facts = [
        tested.book.as_ref().map(|book| format!("book {book}")),
        Some(format!("seed {}", report.status.seed)),
        owner.as_ref().map(|owner| format!("by {owner}")),
        created_at.as_ref().map(|time| format!("submitted {time}")),
        finished_at.as_ref().map(|time| format!("ended {time}")),
    ];
    lines.push(facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
    lines.extend(note.as_ref().map(|note| format!("note: {note}")));
    lines.iter().filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect()
}

/// A line for each player, and one for how far the first is behind its base branch.
pub(super) fn players(tested: &Tested) -> Vec<String> {
    let mut lines: Vec<String> = tested.engines.iter().filter_map(engine).collect();
    // A tune has the same engine on both sides.
    lines.dedup();
    lines.extend(tested.fork.as_ref().map(ToString::to_string));
    lines
}

/// `None` if its name is all there is to say.
fn engine(engine: &EngineInfo) -> Option<String> {
    const MOST_OPTIONS: usize = 8;
    let options = match engine.options.len() {
        0 => None,
        1..=MOST_OPTIONS => Some(engine.options_in_words()),
        many => Some(format!("{many} options set")),
    };
    let facts = [
        engine.commit.as_ref().map(|commit| format!("{commit:.10}")),
        engine.subject.as_ref().map(|subject| format!("\"{subject}\"")),
        engine.bench.map(|bench| format!("bench {bench}")),
        options,
    ];
    let facts: Vec<String> = facts.into_iter().flatten().collect();
    (!facts.is_empty()).then(|| format!("{}: {}", engine.name, facts.join(", ")))
}

/// `None` unless the run has dropped some pairs.
pub(super) fn replays(Background { replayed_for, .. }: &Background) -> Option<String> {
    let workers = replayed_for.join(", ");
    (!workers.is_empty()).then(|| format!("the pairs of the quarantined {workers} were dropped, for others to play"))
}

pub(super) fn relatives(Report { family, .. }: &Report) -> String {
    let Some(test) = StagedTest::of(family) else {
        return if family.len() > 1 { format!("\n{}", gauntlet(family)) } else { String::new() };
    };
    let table = if family.len() > 1 { format!("\n{}", stages(family)) } else { String::new() };
    let to_come = match test.last_stage().background.stages_left {
        left @ 1.. if test.unended_stage().is_some() => format!("{} to come if these pass\n", count(left, "stage")),
        _ => String::new(),
    };
    format!("{table}{to_come}{}\n", test.sentence())
}
