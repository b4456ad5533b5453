//! What an earlier run means for a new one that should be new evidence.

use opposition_proto::player::Engine;
use opposition_proto::{Player, Setting, Uci, uci};

use super::{Definition, LimitId};
use crate::SpecError;

impl Definition {
    /// Whether nobody chose its seed. It should then get openings that its players have not had.
    pub fn is_unseeded(&self) -> bool {
        self.spec.provenance.is_unseeded
    }

    pub fn with_fresh_seed(mut self) -> Result<Self, SpecError> {
        self.spec.draw_seed();
        Self::new(self.spec)
    }

    /// Whether the same two meet in both, whatever their names, their order, the limit and the options that they share.
    pub fn has_the_players_of(&self, other: &Self) -> bool {
        are_the_same_two(self.contestants(), other.contestants())
    }

    /// Whether an opening of `other` would give the very same games here.
    pub fn would_repeat_games_of(&self, other: &Self) -> bool {
        let in_play =
            |run: &Self| run.players.each_ref().map(|player| Player { limit: player.limit, ..nameless(player) });
        self.repeats_games_at(LimitId::OWN) && are_the_same_two(in_play(self), in_play(other))
    }

    fn contestants(&self) -> [Player; 2] {
        let is_shared = |setting: &Setting| self.players.iter().all(|player| player.settings.contains(setting));
        self.players.each_ref().map(|player| {
            let mut contestant = nameless(player);
            contestant.settings.retain(|setting| !is_shared(setting));
            contestant
        })
    }
}

fn are_the_same_two([first, second]: [Player; 2], others: [Player; 2]) -> bool {
    others == [first.clone(), second.clone()] || others == [second, first]
}

/// The player without its limit, and without what only says where it came from.
fn nameless(player: &Player) -> Player {
    let mut player = Player { name: String::new(), limit: None, ..player.clone() };
    player.settings.sort_by(|one, other| one.name.cmp(&other.name));
    if let Some(Engine::Uci(Uci { source, restart })) = &mut player.engine {
        *restart = false;
        match source {
            Some(uci::Source::Binary(binary)) => binary.path.clear(),
            Some(uci::Source::Git(git)) => (git.url, git.bench) = (String::new(), 0),
            None => {}
        }
    }
    player
}
