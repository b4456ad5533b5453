//! The draft that plays a stored run again.

use opposition_model::{Kind, Player, Run};

use super::{
    Draft, EngineDraft, EngineKind, KindDraft, PlaySettings, RangeParts, SelfPlayDraft, Sources, SprtDraft,
    StoredPlayer, StoredRun,
};

/// It has no seed. `number` is the run's, if it has been submitted.
pub(super) fn draft_of(run: &Run, number: Option<u64>) -> Draft {
    let mut engine = player_of(run, 0, number);
    let kind = match &run.kind {
        Kind::Match(_) | Kind::Parts(_) => KindDraft::Match { opponent: Box::new(player_of(run, 1, number)) },
        Kind::Tune(tune) => KindDraft::StoredTune(tune.clone()),
        Kind::SelfPlay(self_play) => {
            // Both sides are made from this one, and get their letters anew.
            engine.name = engine.name.map(|name| name.strip_suffix(" A").unwrap_or(&name).to_owned());
            KindDraft::SelfPlay(SelfPlayDraft { data_format: Some(self_play.data_format), genfens: None })
        }
    };
    let stored = StoredRun {
        number,
        book: run.book().cloned(),
        book_path: run.origin.book.clone(),
        limit: run.limit,
        chess960: run.rules.chess960,
        deterministic: run.deterministic,
        verify_at: run.origin.verify_at.clone(),
    };
    Draft {
        name: Some(run.name.clone()),
        seed: None,
        priority: Some(run.priority),
        games: Some(run.games),
        sprt: run.sprt().map(SprtDraft::from).unwrap_or_default(),
        limit: Some(run.limit),
        book: None,
        adjudication: Some(run.rules.adjudication),
        play: PlaySettings::of(run),
        skip_preflight: true,
        engine,
        kind,
        sources: Sources {
            fork: run.origin.fork.clone(),
            book_part: run.origin.book_part,
            range: run.parts().map(|parts| RangeParts { measured: parts.clone(), all: run.origin.parts.clone() }),
            stored: Some(stored),
            ..Sources::default()
        },
    }
}

/// `side` is 0 for the first player.
fn player_of(run: &Run, side: usize, number: Option<u64>) -> EngineDraft {
    let Player { name, engine, options, network, own_limit, nps } = run.players[side].clone();
    let network_path = run.origin.networks[side].clone();
    // A stage of a registered project has been given another commit, whose network may differ.
    let committed_network_hash = number.and(run.origin.committed_network_hashes[side].clone());
    let stored = StoredPlayer { engine, options, network, nps, network_path, committed_network_hash };
    EngineDraft {
        kind: EngineKind::Stored(Box::new(stored)),
        name: Some(name),
        limit: own_limit,
        subject: run.origin.subjects[side].clone(),
        ..EngineDraft::default()
    }
}
