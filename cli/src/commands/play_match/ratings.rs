//! The result of a round robin.

use anyhow::Result;
use opposition_model::stats::{Pentanomial, Rating};
use opposition_model::status::Status;
use serde_json::{Value, json};

use crate::globals::Globals;
use crate::output::emit;
use crate::render;

/// Prints its matches, and then the rating list.
pub(super) fn emit_ratings(globals: &Globals, statuses: &[Status]) -> Result<()> {
    let ratings = Rating::list(&statuses.iter().filter_map(players_and_results).collect::<Vec<_>>());
    let matches: Value = statuses.iter().map(Status::to_json).collect();
    let row = |Rating { name, elo, elo_error, games }: &Rating| {
        vec![name.clone(), render::signed(*elo, 1), format!("± {elo_error:.1}"), games.to_string()]
    };
    let list = render::table(&["player", "Elo", "95%", "games"], &ratings.iter().map(row).collect::<Vec<_>>());
    emit(globals, &json!({ "ratings": ratings, "matches": matches }), |_| {
        format!("{}\n{list}", render::gauntlet(statuses))
    })
}

fn players_and_results(status: &Status) -> Option<([&str; 2], Pentanomial)> {
    let [first, second] = &status.tested.engines[..] else { return None };
    Some(([&first.name, &second.name], status.result()?.pentanomial))
}
