//! What a test gives to one of its sides alone.

use std::path::PathBuf;

use opposition_model::Limit;

use super::{Draft, EngineDraft, KindDraft};

/// Each takes the place of what the project, the stage or the commit says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SideSettings {
    pub network: Option<PathBuf>,
    /// Names and values.
    pub options: Vec<(String, String)>,
    pub limit: Option<Limit>,
}

impl Draft {
    /// For a match, the first player's and the second's. Settings for both that come later leave these alone.
    pub fn set_sides(&mut self, sides: &[SideSettings; 2]) {
        for (player, side) in self.written_players_mut().zip(sides) {
            side.apply(player);
        }
        self.drop_idle_limit();
    }

    /// A limit for the run would be refused where each player has its own.
    pub(super) fn drop_idle_limit(&mut self) {
        if matches!(&self.kind, KindDraft::Match { opponent } if opponent.limit.and(self.engine.limit).is_some()) {
            self.limit = None;
        }
    }
}

impl SideSettings {
    fn apply(&self, player: &mut EngineDraft) {
        if self.network.is_some() {
            player.network.clone_from(&self.network);
            player.replaces_network = true;
        }
        for (name, value) in &self.options {
            player.set_own_option(name, value);
        }
        player.limit = self.limit.or(player.limit);
    }
}
