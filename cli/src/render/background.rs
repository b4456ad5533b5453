//! What a run tested, whose it is, and which runs belong with it.

use opposition_spec::status::{Background, EngineInfo, Report};

use super::count;
use super::lists::{gauntlet, stages};

pub(super) fn background(background: &Background) -> String {
    let Background { owner, note, created_at, finished_at, tested, .. } = background;
    let mut lines: Vec<String> = tested.engines.iter().filter_map(engine).collect();
    // A tune has the same engine on both sides.
    lines.dedup();
    let facts = [
        tested.book.as_ref().map(|book| format!("book {book}")),
        owner.as_ref().map(|owner| format!("by {owner}")),
        created_at.as_ref().map(|time| format!("submitted {time}")),
        finished_at.as_ref().map(|time| format!("ended {time}")),
    ];
    lines.push(facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
    lines.extend(note.as_ref().map(|note| format!("note: {note}")));
    lines.iter().filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect()
}

/// `None` if its name is all there is to say.
pub(super) fn engine(engine: &EngineInfo) -> Option<String> {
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

pub(super) fn relatives(Report { family, background, .. }: &Report) -> String {
    let table = match (family.len(), &background.tested.stage) {
        (..2, _) => String::new(),
        (_, Some(_)) => format!("\n{}", stages(family)),
        (_, None) => format!("\n{}", gauntlet(family)),
    };
    match background.stages_left {
        0 => table,
        left => format!("{table}{} to come if this one passes\n", count(left, "stage")),
    }
}
