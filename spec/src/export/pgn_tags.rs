//! What a run's games say of it in PGN.

use opposition_model::KindName;
use opposition_model::status::{EngineInfo, Status};
use opposition_play::PgnTags;

pub fn pgn_tags(run: &Status) -> PgnTags {
    // The players of a run of parts are merges onto one commit, and each game's own names say of what.
    let (engines, base) = match run.kind {
        KindName::Parts => (&[][..], run.tested.engines.first().and_then(|base| base.commit.clone())),
        _ => (&run.tested.engines[..], None),
    };
    let of_player = |player: usize| engines.get(player).map(of_engine).unwrap_or_default();
    PgnTags {
        event: run.name.clone(),
        date: run.created_at.get(..10).map(|date| date.replace('-', ".")),
        of_run: present([
            ("RunLimit", Some(run.limit().to_owned())),
            ("BaseCommit", base),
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
