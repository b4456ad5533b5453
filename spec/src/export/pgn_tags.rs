//! What a run's games say of it in PGN.

use opposition_model::status::{EngineInfo, Status};
use opposition_play::PgnTags;

pub fn pgn_tags(run: &Status) -> PgnTags {
    let of_player = |player: usize| run.tested.engines.get(player).map(of_engine).unwrap_or_default();
    PgnTags {
        event: run.name.clone(),
        date: run.created_at.get(..10).map(|date| date.replace('-', ".")),
        of_run: present([
            ("RunLimit", Some(run.limit().to_owned())),
            ("Book", run.tested.book.clone()),
            ("Owner", run.owner.clone()),
        ]),
        of_players: [0, 1].map(of_player),
    }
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
