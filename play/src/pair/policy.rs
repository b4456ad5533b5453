//! The move predictor as a player.

use opposition_core::Game;
use opposition_core::policy::{Network, Predictor};
use opposition_model::Refusal;

use super::seated::Reply;
use crate::PlayerFiles;

/// Plays the highest output, without searching, whatever its limit.
pub(super) struct PolicyPlayer {
    /// `None` is the built-in network.
    network: Option<Network>,
}

impl PolicyPlayer {
    pub(crate) fn new(files: &PlayerFiles) -> Result<Self, Refusal> {
        let network = files.network.as_deref().map(Network::load).transpose();
        Ok(Self { network: network.map_err(Refusal::of_run)? })
    }

    pub(crate) fn think(&self, game: &Game) -> Reply {
        let network = self.network.as_ref().unwrap_or_else(|| Network::built_in());
        Reply { best: Predictor::new(network).best(game.board()).expect("the game is not over"), score: None, depth: 0 }
    }
}
