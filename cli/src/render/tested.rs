//! What a run tested, whose it is, and when it was played.

use opposition_model::status::{EngineInfo, Status, Tested};

/// Its players, book, seed, owner, times and note.
pub(super) fn circumstances(status: &Status) -> String {
    let mut lines = players(&status.tested);
    let facts = [
        status.tested.book.as_ref().map(|book| format!("book {book}")),
        status.detail.as_ref().map(|detail| format!("seed {}", detail.seed)),
        status.owner.as_ref().map(|owner| format!("by {owner}")),
        Some(format!("submitted {}", status.created_at)),
        status.finished_at.as_ref().map(|time| format!("ended {time}")),
    ];
    lines.push(facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
    lines.extend(status.note.as_ref().map(|note| format!("note: {note}")));
    lines.iter().map(|line| format!("{line}\n")).collect()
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
        engine.network.as_ref().map(|network| format!("network {network}")),
        options,
    ];
    let facts: Vec<String> = facts.into_iter().flatten().collect();
    (!facts.is_empty()).then(|| format!("{}: {}", engine.name, facts.join(", ")))
}

/// `None` unless the run has dropped some pairs.
pub(super) fn replays(status: &Status) -> Option<String> {
    let workers = status.replayed_for.join(", ");
    (!workers.is_empty()).then(|| format!("the pairs of the quarantined {workers} were dropped, for others to play"))
}
