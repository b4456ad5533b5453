//! What a run's games say of it in PGN.

use opposition_play::PgnTags;

use crate::status::{Background, EngineInfo, Summary};

pub fn pgn_tags(run: &Summary) -> PgnTags {
    let Background { owner, created_at, tested, .. } = &run.background;
    let mut tags = PgnTags::default();
    tags.event.clone_from(&run.progress.name);
    tags.date = created_at.as_ref().and_then(|time| Some(time.get(..10)?.replace('-', ".")));
    tags.of_run = present([
        ("RunLimit", Some(run.findings.limit.clone())),
        ("Book", tested.book.clone()),
        ("Owner", owner.clone()),
    ]);
    for (of_player, engine) in tags.of_players.iter_mut().zip(&tested.engines) {
        *of_player = of_engine(engine);
    }
    tags
}

fn of_engine(engine: &EngineInfo) -> Vec<(&'static str, String)> {
    // The standard allows a tag 255 characters, and a tune's fixed values can take thousands.
    let options = Some(engine.options_in_words()).filter(|options| options.len() < 256);
    present([
        ("Commit", engine.commit.clone()),
        ("Subject", engine.subject.clone()),
        ("Bench", engine.bench.map(|bench| bench.to_string())),
        ("Options", options),
    ])
}

fn present<const N: usize>(tags: [(&'static str, Option<String>); N]) -> Vec<(&'static str, String)> {
    tags.into_iter().filter_map(|(name, value)| Some((name, value.filter(|value| !value.is_empty())?))).collect()
}
