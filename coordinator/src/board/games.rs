//! The games that a run has kept, for the board to replay.

use opposition_board::{GamesPage, KeptGame};
use opposition_model::{Game, PairResult, Run};

use crate::plan::PairKind;
use crate::scheduler::RunId;
use crate::store::{Store, StoreError};

const PAIRS_IN_A_PAGE: usize = 25;
/// A game's result by the half-points of the first player, when it has White and when it has Black.
const RESULTS_AS_WHITE: [&str; 3] = ["0-1", "1/2-1/2", "1-0"];
const RESULTS_AS_BLACK: [&str; 3] = ["1-0", "1/2-1/2", "0-1"];

pub(super) async fn read_page(store: &Store, id: RunId, from_pair: u64) -> Result<GamesPage, StoreError> {
    let run = store.definition(id).await?;
    let pairs = store.played_pairs(id, from_pair).await?;
    let numbers: Vec<_> = pairs.iter().take(PAIRS_IN_A_PAGE).map(|pair| pair.number).collect();
    let kinds = store.kinds_of_pairs(id, &numbers).await?;
    let mut games = Vec::new();
    for pair in pairs.iter().take(PAIRS_IN_A_PAGE) {
        // A pair may have been taken back since it was read.
        let Some(&kind) = kinds.get(&pair.number) else { continue };
        let names = player_names(&run, pair.number, kind);
        let [first, second] = names.each_ref().map(String::as_str);
        let [as_white, as_black] = &pair.games;
        games.extend(kept_game(pair, as_white, [first, second], RESULTS_AS_WHITE));
        games.extend(kept_game(pair, as_black, [second, first], RESULTS_AS_BLACK));
    }
    Ok(GamesPage::new(&run.name, games, pairs.get(PAIRS_IN_A_PAGE).map(|pair| pair.number)))
}

/// Both players of a tune are one engine, so they are named for their values.
fn player_names(run: &Run, pair: u64, kind: PairKind) -> [String; 2] {
    if let Some(parts) = run.parts() {
        return run.matchup(parts.matchup_of_pair(pair)).players.map(|player| player.name);
    }
    let names = match (run.tune(), kind) {
        (None, _) => run.players.each_ref().map(|player| player.name.as_str()),
        (Some(_), PairKind::Tune) => ["Trial A", "Trial B"],
        (Some(_), PairKind::Progress) => ["Values so far", "Start values"],
        (Some(_), PairKind::Verify) => ["Tuned values", "Start values"],
    };
    names.map(str::to_owned)
}

/// `None` for a game that breaks the rules, which only a faulty worker reports.
fn kept_game(pair: &PairResult, reported: &Game, names: [&str; 2], results: [&'static str; 3]) -> Option<KeptGame> {
    let game = opposition_play::replay(&pair.opening, reported).ok()?;
    let result = results.get(usize::from(reported.score))?;
    Some(KeptGame::new(pair.number, &game, names, result, reported.termination.describe()))
}
